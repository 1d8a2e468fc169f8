package private

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"rein/internal/git/provision"
)

// Checkout makes Dir hold exactly a snapshot, and the ignored files as they were first
// copied. All that commands have made since is removed, except build caches that their
// tools check against the sources.
func (c *Copy) Checkout(ctx context.Context, tree string) error {
	if err := c.trackTree(ctx, tree); err != nil {
		return err
	}
	if err := c.reconcile(ctx, nil); err != nil {
		return fmt.Errorf("checking out %s in %s: %w", tree, c.Dir, err)
	}
	return nil
}

// trackTree makes a snapshot what Dir should hold.
func (c *Copy) trackTree(ctx context.Context, tree string) error {
	if tree == c.tree {
		return nil
	}
	files, err := c.trees.Ledger(ctx, tree, c.about.Prefix)
	if err != nil {
		return err
	}
	for name, e := range c.tracked {
		if _, inside := c.local(name); !inside {
			files[name] = e
		}
	}
	c.track(files)
	c.tree = tree
	return nil
}

// wanted returns all that the copy should hold.
func (c *Copy) wanted() provision.Ledger {
	want := maps.Clone(c.ignored)
	replaced := map[string]bool{}
	for name, e := range c.tracked {
		if hidden := want[name]; hidden != nil && hidden.Mode.IsDir() && !e.Mode.IsDir() {
			replaced[name] = true
		}
		want[name] = e
	}
	if len(replaced) > 0 {
		maps.DeleteFunc(
			want,
			func(name string, _ *provision.Entry) bool { return provision.Covers(replaced, path.Dir(name)) },
		)
	}
	return want
}

// reconcile makes the copy agree with its ledgers. found is nil unless the copy is being filled.
func (c *Copy) reconcile(ctx context.Context, found *provision.Inventory) error {
	c.brought = nil
	want := c.wanted()
	missing, caches, err := provision.Sweep(ctx, c.about.Top, want)
	if err == nil && found != nil {
		// An environment that the checkout lacks is another run's, and would pass for this one's.
		caches, err = provision.RemoveEnvironments(c.about.Top, caches)
	}
	if err != nil {
		return err
	}
	var sources, others []string
	for _, name := range missing {
		if want[name].Blob != "" {
			sources = append(sources, name)
		} else {
			others = append(others, name)
		}
	}
	outputsArrived, err := c.writeIgnored(ctx, want, others, found)
	if err != nil {
		return err
	}
	// The checkout's build output may be newer than sources that a warm copy already had, and yet be stale.
	if len(sources) > 0 || outputsArrived {
		if err := c.writeSources(ctx, want, sources, caches, outputsArrived); err != nil {
			return err
		}
	}
	renewed, err := provision.RenewInstalls(c.about.Top, c.about.Dependencies, c.ignored, c.manifestChanged)
	if err != nil {
		return err
	}
	if len(others) > 0 || found != nil || renewed {
		err = c.slot.save("ignored", c.ignored)
	}
	return errors.Join(err, c.slot.save("tracked", c.tracked), provision.Settle(string(c.slot)))
}

func (c *Copy) copier() provision.Copier {
	return provision.Copier{From: c.about.From, To: c.about.Top, Linked: c.about.Linked}
}

// writeSources clones the files that the checkout still has as its snapshot saw them, which is several times as fast as
// reading the snapshot, and takes no room where the disk can share blocks. The rest come from the snapshot. They are
// all dated after the caches, and so are the sources that the copy had already if dateAll is set.
func (c *Copy) writeSources(ctx context.Context, want provision.Ledger, names, caches []string, dateAll bool) error {
	now, err := timeAfter(ctx, caches)
	if err != nil {
		return err
	}
	var cloned, rest []string
	for _, name := range names {
		if e := want[name]; e.Mode.IsRegular() && e.Source.Changed != 0 {
			cloned = append(cloned, name)
		} else {
			rest = append(rest, name)
		}
	}
	lost, err := provision.Copier{From: c.about.From, To: c.about.Top, Verbatim: true, Unchanged: true, Date: now}.Copy(ctx, want, cloned)
	if err != nil {
		return err
	}
	rest = append(rest, lost...)
	if err := c.trees.WriteLedger(ctx, c.about.Top, want, rest); err != nil {
		return err
	}
	if dateAll {
		written := provision.SetOf(names)
		rest = append(rest, slices.DeleteFunc(filesOf(c.tracked), func(name string) bool { return written[name] })...)
	}
	return c.date(rest, now)
}

// writeIgnored reports whether it took from the checkout anything that may be build output.
func (c *Copy) writeIgnored(
	ctx context.Context, want provision.Ledger, names []string, found *provision.Inventory,
) (bool, error) {
	copier := c.copier()
	copier.Unchanged = found == nil
	lost, err := copier.Copy(ctx, want, names)
	if err != nil {
		return false, err
	}
	for _, name := range lost {
		delete(c.ignored, name)
	}
	if found == nil {
		c.noteLost(lost)
		return false, nil
	}
	seeded, err := copier.Seed(ctx, found.Caches)
	return seeded || slices.ContainsFunc(names, func(name string) bool {
		return !want[name].Mode.IsDir() && want[name].Origin == ""
	}), err
}

func (c *Copy) noteLost(lost []string) {
	if len(lost) > 0 {
		c.Notes = append(c.Notes, fmt.Sprintf("%d ignored files, such as %s, changed both in the checkout and in its copy, "+
			"so the copy now goes without them", len(lost), lost[0]))
	}
}

// timeAfter returns the present, once that is later than any build output in the caches.
func timeAfter(ctx context.Context, caches []string) (time.Time, error) {
	newest, err := provision.NewestOutput(ctx, caches)
	// The make that comes with macOS compares whole seconds, as do some file systems.
	if runtime.GOOS == "darwin" || newest.Nanosecond() == 0 {
		time.Sleep(time.Until(newest.Truncate(time.Second).Add(time.Second)))
	}
	return time.Now(), err
}

// date gives sources one modification time, so that make does not try to make one from another.
func (c *Copy) date(sources []string, now time.Time) (err error) {
	for _, name := range sources {
		e, file := c.tracked[name], filepath.Join(c.about.Top, name)
		if e.Mode.IsRegular() {
			if err := os.Chtimes(file, now, now); err != nil {
				return err
			}
		}
		if _, e.Made, err = provision.Lstat(file); err != nil {
			return err
		}
	}
	return nil
}
