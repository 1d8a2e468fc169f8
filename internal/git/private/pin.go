package private

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"rein/internal/git/provision"
)

// Pin makes the ignored files that are in the copy now part of what Checkout keeps.
// Those that a command made or changed are saved, so that they can be put back.
func (c *Copy) Pin(ctx context.Context) error {
	visible, err := c.trees.VisibleIn(ctx, c.about.Top)
	if err != nil {
		return err
	}
	now, err := provision.Present(ctx, c.about.Top, slices.Concat(visible, filesOf(c.tracked)))
	if err != nil {
		return err
	}
	var changed []string
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if old := c.ignored[name]; old != nil && !old.Mode.IsDir() && old.Made == now[name].Source {
			now[name] = old
		} else {
			changed = append(changed, name)
		}
	}
	if err := c.keep(ctx, now, changed); err != nil {
		return err
	}
	c.ignored, c.about.Pinned, c.Pinned = now, true, true
	c.about.Dependencies = provision.DependencyFolders(now)
	return errors.Join(c.slot.save("ignored", c.ignored), c.slot.save("about", c.about), provision.Settle(string(c.slot)))
}

// keep saves files of the copy as they are, and makes the saved ones their originals.
func (c *Copy) keep(ctx context.Context, files provision.Ledger, names []string) error {
	dir, err := os.MkdirTemp(c.slot.path("kept"), ".pinned")
	if err != nil {
		return err
	}
	lost, err := provision.Copier{From: c.about.Top, To: dir, Verbatim: true}.Copy(ctx, files, names)
	for _, name := range names {
		if e := files[name]; !e.Mode.IsDir() {
			e.Origin, e.Source, e.Made = filepath.Join(dir, name), e.Made, e.Source
		}
	}
	for _, name := range lost {
		delete(files, name)
	}
	return err
}
