package repo

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"rein/internal/git/objects"
	"rein/internal/git/provision"
	"rein/internal/sys/paths"
)

// Output is what was made in a worktree and is in no commit, because git ignores it.
// Names are relative to the worktree's top.
type Output struct {
	Files     []string // made or changed there
	Installed []string // new dependency and build folders, which would not work elsewhere
}

func givenPath(top string) string { return filepath.Join(provision.SideFolder(top), "given") }

// NoteGiven records the ignored files that a worktree has now, so that they are not taken for its output.
func (f *Folder) NoteGiven(ctx context.Context) error {
	r, err := f.loadRecord(f.top)
	if err != nil {
		return err
	}
	return f.noteGiven(ctx, f.top, r)
}

func (f *Folder) noteGiven(ctx context.Context, top string, r record) error {
	given, err := f.productsOf(ctx, top, provision.SetOf(r.Copied)) // its only folders are dependencies and caches
	if err != nil {
		return err
	}
	return provision.Jot(givenPath(top), given)
}

func (f *Folder) productsOf(ctx context.Context, top string, installed map[string]bool) (provision.Products, error) {
	visible, err := f.VisibleIn(ctx, top)
	if err != nil {
		return provision.Products{}, err
	}
	return provision.ListProducts(ctx, top, visible, installed)
}

// OutputOf lists the output of the worktree at path. One that is gone or unfinished has none.
func (f *Folder) OutputOf(ctx context.Context, path string) (out Output, err error) {
	w, err := f.findWorktree(ctx, path)
	if w == nil || err != nil || w.Unfinished || vacant(w.top) {
		return out, err
	}
	var given provision.Products
	var copied map[string]bool
	if !paths.Exists(givenPath(w.top)) || provision.Load(givenPath(w.top), &given) != nil {
		// With no note of the stamps, a file that was copied in cannot be told to have changed.
		copied = provision.SetOf(w.Copied)
		given.Installed = copied
	}
	now, err := f.productsOf(ctx, w.top, given.Installed)
	if err != nil {
		return out, err
	}
	out.Files = slices.DeleteFunc(slices.Sorted(maps.Keys(now.Files)), func(name string) bool {
		was, had := given.Files[name]
		return had && was == now.Files[name] || copied[name]
	})
	out.Installed = slices.DeleteFunc(slices.Sorted(maps.Keys(now.Installed)), func(name string) bool {
		return given.Installed[name]
	})
	return out, nil
}

// Rescued says where the output of a worktree went.
type Rescued struct {
	Moved []string // into the checkout, under the same names
	Kept  []string // apart, since the checkout has something else there
	Left  []string // Output.Installed
}

// Rescue gives this folder's checkout the output of a worktree that has been merged into it and is
// about to go. It replaces nothing: what finds its name taken goes under the folder apart.
// The worktree stays whole, so after a kill it can be done again. The files that are to arrive are given to receive,
// each with its source, and it calls bring.
func (f *Folder) Rescue(
	ctx context.Context, from *Folder, apart string, watched []string, receive func(sources map[string]string, bring func() error) error,
) (r Rescued, err error) {
	out, err := f.OutputOf(ctx, from.top)
	if err != nil {
		return r, err
	}
	r.Left = out.Installed
	merged, sources := provision.SetOf(from.watchedNames(watched)), map[string]string{}
	names := slices.DeleteFunc(out.Files, func(name string) bool { return merged[name] })
	for _, name := range names {
		if dest := filepath.Join(f.top, name); isFree(f.top, name) && (f.livesInState() || !paths.Within(f.private(), dest)) {
			sources[dest] = filepath.Join(from.top, name)
		}
	}
	err = receive(sources, func() error {
		for _, name := range names {
			source, dest := filepath.Join(from.top, name), filepath.Join(f.top, name)
			if objects.SameFile(source, dest) || sources[dest] != "" && provision.Duplicate(source, dest) == nil {
				r.Moved = append(r.Moved, name)
			} else if err := provision.Duplicate(source, filepath.Join(apart, name)); err != nil {
				return err
			} else {
				r.Kept = append(r.Kept, name)
			}
		}
		return nil
	})
	return r, err
}

// isFree reports whether nothing under top has the name, and only real folders lie on the way to it.
func isFree(top, name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if at := filepath.Join(top, dir); paths.Exists(at) && !isRealFolder(at) {
			return false
		}
	}
	return !paths.Exists(filepath.Join(top, name))
}
