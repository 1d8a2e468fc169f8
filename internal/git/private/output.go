package private

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/git/objects"
	"rein/internal/git/provision"
	"rein/internal/sys/paths"
)

// Output is what commands have done to the files that are in no snapshot. Its names are relative to the top.
type Output struct {
	Made    provision.Ledger // the files that are new or rewritten, and new folders that are empty
	Deleted []string
	Builds  []string // build folders, which stay in the copy
}

func (w *Workspace) output(names []string, visible map[string]bool) (o Output, err error) {
	o.Made = provision.Ledger{}
	top := w.copy.about.Top
	for _, name := range names {
		// Nothing is read through a link that has taken a folder's place.
		if dir := filepath.Join(top, path.Dir(name)); !paths.Exists(filepath.Join(top, name)) || paths.Resolve(dir) != dir {
			o.Deleted = append(o.Deleted, name)
			continue
		}
		if _, seeded := w.copy.about.Seeded[name]; seeded {
			continue
		}
		builds, addErr := o.Made.AddOutput(top, name)
		o.Builds, err = append(o.Builds, builds...), errors.Join(err, addErr)
	}
	maps.DeleteFunc(o.Made, func(name string, _ *provision.Entry) bool { return visible[name] })
	o.Deleted = slices.DeleteFunc(o.Deleted, provision.IsToolCache)
	return o, err
}

// Delivery says which of a workspace's Output may reach the folder. Its functions take names relative to Dir.
type Delivery struct {
	Allowed func(name string) bool // the step may make this file
	Named   func(name string) bool // the step was told by name that it may change it
	// Installs is set when the step has changed a manifest, so that the dependencies follow it.
	Installs bool
	Receipts *Receipts
	Kept     string // a folder for what may not arrive
	Replaced string // a folder for the files that are replaced
}

// Delivered is what became of an Output. Its names are relative to the top, and a folder stands for what it holds.
type Delivered struct {
	Arrived  []string
	Replaced []string // the folder's own files, which are now in Delivery.Replaced
	Kept     []string // these are in Delivery.Kept
	Spared   []string // these were deleted in the copy alone
}

// Deliver brings ignored output into the folder. A file that is there already is the user's, and
// stays, unless this run made it, the step names it, or it is part of an install.
func (w *Workspace) Deliver(ctx context.Context, o Output, d Delivery) (done Delivered, err error) {
	if len(o.Made)+len(o.Deleted) == 0 {
		return done, nil
	}
	about := w.copy.about
	unlock, err := d.Receipts.lock()
	if err != nil {
		return done, err
	}
	defer unlock()
	mayReplace := w.replaceable(o, d)
	arriving, kept := provision.Ledger{}, provision.Ledger{}
	var replaced, spared []string
	for name, e := range o.Made {
		local, inside := w.copy.local(name)
		present, landing := paths.Exists(filepath.Join(about.From, name)), filepath.Join(about.From, path.Dir(name))
		switch {
		case present && (e.Mode.IsDir() || d.Receipts.has(filepath.Join(about.From, name), e.Source)):
		case present && objects.SameFile(filepath.Join(about.From, name), filepath.Join(about.Top, name)):
		case !inside || !d.Allowed(local) || paths.Resolve(landing) != landing || !mayReplace(name, present):
			kept.Add(name, e)
		default:
			if arriving.Add(name, e); present {
				replaced = append(replaced, name)
			}
		}
	}
	for _, name := range o.Deleted {
		if !paths.Exists(filepath.Join(about.From, name)) {
			continue
		}
		local, inside := w.copy.local(name)
		if landing := filepath.Join(about.From, path.Dir(name)); inside && d.Allowed(local) && paths.Resolve(landing) == landing && mayReplace(name, true) {
			replaced = append(replaced, name)
		} else {
			spared = append(spared, name)
		}
	}
	if err := copyAll(ctx, provision.Copier{From: about.Top, To: d.Kept, Verbatim: true}, kept); err != nil {
		return done, err
	}
	if done.Replaced, err = d.Receipts.setAside(ctx, about.From, replaced, d.Replaced); err != nil {
		return done, err
	}
	if err := w.from.WhileLocked(ctx, func() error {
		return d.Receipts.deliver(ctx, provision.Copier{From: about.Top, To: about.From}, arriving)
	}); err != nil {
		return done, err
	}
	done.Arrived, done.Kept, done.Spared = w.outermost(filesOf(arriving)), w.outermost(filesOf(kept)), w.outermost(spared)
	done.Replaced = w.outermost(done.Replaced)
	return done, w.putBack(ctx, append(filesOf(kept), spared...))
}

// putBack makes ignored files of the copy as the folder has them, so that no gate passes on what the user does not get.
func (w *Workspace) putBack(ctx context.Context, names []string) error {
	top, originals := w.copy.about.Top, provision.Ledger{}
	for _, name := range names {
		holder := filepath.Join(top, path.Dir(name))
		for !paths.Exists(holder) {
			holder = filepath.Dir(holder)
		}
		if paths.Resolve(holder) != holder || !paths.IsFolder(holder) { // Something else has taken a folder's place.
			continue
		}
		if err := provision.RemoveAll(filepath.Join(top, name)); err != nil {
			return err
		}
		if e := w.want[name]; e != nil && !e.Mode.IsDir() {
			originals.Add(name, e)
		}
	}
	_, err := w.copy.copier().Copy(ctx, originals, slices.Sorted(maps.Keys(originals)))
	return err
}

// replaceable returns the test of whether an ignored file may be put in the checkout, or taken out.
func (w *Workspace) replaceable(o Output, d Delivery) func(name string, present bool) bool {
	about := w.copy.about
	// Half of an install would break the user's own, so a dependency folder changes wholly or not at all.
	installed := map[string]bool{}
	for _, folder := range about.Dependencies {
		installed[folder] = paths.IsFolder(filepath.Join(about.Top, folder)) && (d.Installs || w.onlyAdds(o, folder))
	}
	return func(name string, present bool) bool {
		_, now, _ := provision.Lstat(filepath.Join(about.From, name))
		copied := w.want[name]
		if present && (copied == nil || copied.Source != now) {
			return false // The step never saw this file, or somebody has changed it since.
		}
		for folder, follows := range installed {
			if strings.HasPrefix(name, folder+"/") {
				return follows
			}
		}
		local, _ := w.copy.local(name)
		return !present || d.Named(local) || d.Receipts.made(filepath.Join(about.From, name), now)
	}
}

// onlyAdds reports whether packages were added to a dependency folder and none was changed.
// A package manager's own records, at the folder's top, change with every install.
func (w *Workspace) onlyAdds(o Output, folder string) bool {
	adds := false
	for _, name := range slices.AppendSeq(slices.Clone(o.Deleted), maps.Keys(o.Made)) {
		rest, inside := strings.CutPrefix(name, folder+"/")
		isRecord := strings.HasPrefix(rest, ".") && !strings.Contains(rest, "/")
		if inside && w.want[name] != nil && !isRecord {
			return false
		}
		adds = adds || inside && w.want[name] == nil
	}
	return adds
}

// outermost shortens names to their first part that holds no visible file, which is how a person knows them.
func (w *Workspace) outermost(names []string) []string {
	short := map[string]bool{}
	for _, name := range names {
		shown := name
		for dir := path.Dir(name); dir != "." && w.copy.tracked[dir] == nil; dir = path.Dir(dir) {
			shown = dir + "/"
		}
		short[shown] = true
	}
	const few = 5
	if len(names) <= few {
		return slices.Sorted(slices.Values(names))
	}
	return slices.Sorted(maps.Keys(short))
}

// Keep saves a copy of a file in dir, under the given name.
func Keep(ctx context.Context, file, dir, name string) error {
	files := provision.Ledger{}
	if err := files.AddAll(file, name); err != nil {
		return err
	}
	return copyAll(ctx, provision.Copier{From: filepath.Dir(file), To: dir, Verbatim: true}, files)
}

func copyAll(ctx context.Context, copier provision.Copier, files provision.Ledger) error {
	if len(files) == 0 {
		return nil
	}
	if err := os.MkdirAll(copier.To, 0o700); err != nil {
		return err
	}
	copier.Whole = true
	lost, err := copier.Copy(ctx, files, slices.Sorted(maps.Keys(files)))
	if err == nil && len(lost) > 0 {
		err = fmt.Errorf("%s in %s cannot be read", lost[0], copier.From)
	}
	return err
}
