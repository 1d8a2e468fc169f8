package repo

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"rein/internal/git/objects"
	"rein/internal/git/provision"
	"rein/internal/git/seen"
)

// Whole returns the top of the folder's checkout, and the way from there to the folder.
// A folder that is outside git, or that git ignores, is its own top.
func (f *Folder) Whole(ctx context.Context) (top *Folder, prefix string) {
	if !f.InGit() || f.ignoresFolder(ctx, f.Dir) {
		return f, "."
	}
	whole := *f
	whole.Dir = f.top
	return &whole, f.prefix()
}

// Project identifies the project of a top folder, which is the same for all its
// worktrees. The name is that of the folder in which the user keeps it.
func (f *Folder) Project() (id, name string) {
	if f.Dir != f.top {
		return shortHash(f.Dir)[:12], filepath.Base(f.Dir)
	}
	home := f.top
	if f.gitDir != f.commonDir && f.livesInState() {
		home = filepath.Clean(strings.TrimSuffix(f.commonDir, ".git"))
	}
	return shortHash(f.commonDir)[:12], filepath.Base(home)
}

// VisibleIn lists the files that git tracks or does not ignore in the top folder of a
// checkout or a copy, with those of nested repositories.
func (f *Folder) VisibleIn(ctx context.Context, top string) ([]string, error) {
	if err := f.store.Create(); err != nil {
		return nil, err
	}
	there := Folder{Dir: top, checkout: checkoutAt(top), state: f.state, store: f.store}
	return there.names(ctx, there.checkout, top)
}

// VisibleAmong is VisibleIn for the files at or under some names alone.
func (f *Folder) VisibleAmong(ctx context.Context, top string, among []string) ([]string, error) {
	const mostPathspecs = 200
	there := Folder{Dir: top, checkout: checkoutAt(top), state: f.state, store: f.store}
	nested := slices.ContainsFunc(among, func(name string) bool { return discover(filepath.Join(top, path.Dir(name))).top != top })
	if len(among) == 0 {
		return nil, nil
	} else if len(among) > mostPathspecs || nested {
		names, err := f.VisibleIn(ctx, top)
		set := provision.SetOf(among)
		return slices.DeleteFunc(names, func(name string) bool { return !provision.Covers(set, name) }), err
	}
	items, err := listFiles(ctx, there.git(), append([]string{"--"}, among...)...)
	if err != nil {
		return nil, err
	}
	return there.expand(ctx, top, items)
}

// VisibleInCopy is VisibleAmong for a copy of this folder's checkout, whose own git folder may be damaged.
func (f *Folder) VisibleInCopy(ctx context.Context, top string, among []string) ([]string, error) {
	whole, _ := f.Whole(ctx)
	names, err := f.VisibleAmong(ctx, top, among)
	if whole.Dir != whole.top || err == nil && checkoutAt(top).top != "" {
		return names, err
	}
	gitDir := filepath.Join(top, ".git")
	if err := errors.Join(provision.RemoveAll(gitDir), LendGit(ctx, whole.Dir, gitDir)); err != nil {
		return nil, err
	}
	return f.VisibleAmong(ctx, top, among)
}

// WatchedAmong lists the files of dir that are watched, and are at or under one of some names.
func WatchedAmong(dir string, watched, among []string) []string {
	set := provision.SetOf(among)
	return slices.DeleteFunc((&Folder{Dir: dir}).namesUnder(watched), func(name string) bool { return !provision.Covers(set, name) })
}

func checkGlobs(globs []string) error {
	for _, glob := range globs {
		if !doublestar.ValidatePattern(glob) || !filepath.IsLocal(glob) {
			return fmt.Errorf("cannot copy %q into a worktree: give a glob of paths inside the work folder", glob)
		}
	}
	return nil
}

// Named returns the files and folders of a top folder that the settings' copy globs
// match. The globs are relative to prefix.
func (f *Folder) Named(prefix string, globs []string) (names []string, err error) {
	if err := checkGlobs(globs); err != nil {
		return nil, err
	}
	for _, glob := range globs {
		matches, err := doublestar.Glob(os.DirFS(filepath.Join(f.Dir, prefix)), path.Clean(glob), doublestar.WithNoFollow())
		if err != nil {
			return nil, fmt.Errorf("finding %s in %s: %w", glob, f.Dir, err)
		}
		for _, match := range matches {
			names = append(names, path.Join(prefix, match))
		}
	}
	return names, nil
}

// Inventory lists what a copy of a top folder needs besides its visible files.
func (f *Folder) Inventory(ctx context.Context, visible, named []string) (*provision.Inventory, error) {
	return provision.TakeInventory(ctx, f.AsCheckout(visible, named))
}

// AsCheckout describes a top folder for provision.TakeInventory.
func (f *Folder) AsCheckout(visible, named []string) provision.Checkout {
	return provision.Checkout{Top: f.Dir, Visible: visible, Named: named, Foreign: f.foreign}
}

// foreign reports whether a folder in the checkout is rein's own, or another worktree of the same repository.
func (f *Folder) foreign(dir string, hasGit bool) bool {
	return dir == f.private() || hasGit && f.InGit() && checkoutAt(dir).commonDir == f.commonDir
}

// Ledger lists a snapshot's files, with prefix before each name.
func (f *Folder) Ledger(ctx context.Context, tree, prefix string) (provision.Ledger, error) {
	files, err := f.store.Files(ctx, tree)
	ledger := make(provision.Ledger, len(files))
	for _, e := range files {
		ledger.Add(path.Join(prefix, e.Name), inLedger(e))
	}
	return ledger, err
}

var ledgerModes = map[uint32]fs.FileMode{objects.ModeFile: 0o644, objects.ModeProgram: 0o755, objects.ModeLink: fs.ModeSymlink}

func inLedger(e objects.Entry) *provision.Entry {
	return &provision.Entry{Mode: ledgerModes[e.Mode], Blob: e.ID.String()}
}

// SnapshotLedger takes a Snapshot, and lists it as Ledger does, with the stamps of the folder's files.
func (f *Folder) SnapshotLedger(ctx context.Context, prefix string, watched ...string) (string, provision.Ledger, error) {
	now, err := f.snapshot(ctx, watched)
	ledger := make(provision.Ledger, len(now.Files))
	for _, file := range now.Files {
		e := inLedger(file.Entry)
		e.Source = file.Stamp
		ledger.Add(path.Join(prefix, file.Name), e)
	}
	return now.Tree.String(), ledger, err
}

// Store puts the named files of dir among the snapshots, and lists them with their stamps.
// The entry of a name that is no file or link is nil.
func (f *Folder) Store(ctx context.Context, dir string, names []string) (provision.Ledger, error) {
	entries, start := make([]*provision.Entry, len(names)), time.Now()
	reach := newReach(dir)
	direct := make([]bool, len(names))
	for i, name := range names {
		direct[i] = reach.direct(name)
	}
	err := inParallel(ctx, len(names), func(i int) error {
		if !direct[i] {
			return nil
		}
		_, stamp, _ := provision.Lstat(filepath.Join(dir, names[i]))
		file, err := f.store.PutFile(dir, names[i])
		if file.Mode != 0 {
			entries[i] = inLedger(file)
			if entries[i].Made = stamp; seen.Settled(stamp, start) {
				entries[i].Source = stamp
			}
		}
		return err
	})
	stored := make(provision.Ledger, len(names))
	for i, name := range names {
		stored[name] = entries[i]
	}
	return stored, err
}

// EditsOf turns entries that Store gave into edits. A nil entry deletes its file.
func EditsOf(files provision.Ledger) (edits objects.Edits, err error) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		e := objects.Entry{Name: name}
		if file := files[name]; file != nil {
			for mode, inLedger := range ledgerModes {
				if file.Mode == inLedger {
					e.Mode = mode
				}
			}
			if _, err := hex.Decode(e.ID[:], []byte(file.Blob)); err != nil {
				return nil, err
			}
		}
		edits = append(edits, e)
	}
	return edits, nil
}

// WriteLedger writes the named files of a Ledger into dir.
func (f *Folder) WriteLedger(ctx context.Context, dir string, ledger provision.Ledger, names []string) error {
	chosen := make(provision.Ledger, len(names))
	for _, name := range names {
		chosen[name] = ledger[name]
	}
	files, err := EditsOf(chosen)
	if err != nil || len(files) == 0 {
		return err
	}
	return f.store.apply(ctx, dir, files)
}

// Differs reports whether the file name in dir is other than a Ledger's entry from a snapshot says.
func (f *Folder) Differs(dir, name string, e *provision.Entry) (bool, error) {
	now, err := f.store.PutFile(dir, name)
	return now.ID.String() != e.Blob || (now.Mode == objects.ModeProgram) != (e.Mode&0o100 != 0), err
}
