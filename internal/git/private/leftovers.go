package private

import (
	"context"
	"maps"
	"slices"

	"rein/internal/git/provision"
)

// Leftovers lists the files that git does not ignore and that commands have added or
// rewritten since Checkout, relative to Dir. A file that was deleted counts as rewritten.
func (c *Copy) Leftovers(ctx context.Context) (added, rewritten []string, err error) {
	want := c.wanted()
	maps.Copy(want, c.brought)
	d, err := provision.Compare(ctx, c.about.Top, want)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range d.Missing {
		local, inside := c.local(name)
		if !inside || want[name].Blob == "" {
			continue
		}
		differs, err := c.trees.Differs(c.about.Top, name, want[name])
		if err != nil {
			return nil, nil, err
		}
		if differs {
			rewritten = append(rewritten, local)
		}
	}
	added, err = c.visibleAmong(ctx, d.Extra)
	return added, rewritten, err
}

// visibleAmong returns the files in Dir that git does not ignore, and that are among the
// extra ones or in such a folder.
func (c *Copy) visibleAmong(ctx context.Context, extra []string) (visible []string, err error) {
	names, err := c.trees.VisibleAmong(ctx, c.about.Top, extra)
	for _, name := range names {
		if local, inside := c.local(name); inside {
			visible = append(visible, local)
		}
	}
	slices.Sort(visible)
	return visible, err
}
