package repo

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"rein/internal/git/provision"
	"rein/internal/sys/paths"
	"rein/internal/text/plain"
)

// makeReady gives the new worktree at top the checkout's ignored files, and notes in r
// which those are, so that they stay out of commits whatever its ignore rules come to say.
func (f *Folder) makeReady(ctx context.Context, top string, r *record, o WorktreeOptions) error {
	if err := os.MkdirAll(provision.SideFolder(top), 0o700); err != nil {
		return err
	}
	found, err := f.inventoryFor(ctx, top, r.Copied, o.Copy)
	if err != nil {
		return err
	}
	copier := provision.Copier{From: f.top, To: top, Linked: found.Linked}
	if err := provision.Spare(o.Spare).Take(ctx, copier, found); err != nil {
		return err
	}
	missing := slices.DeleteFunc(slices.Sorted(maps.Keys(found.Files)), func(name string) bool {
		return found.Files[name].Made != provision.Stamp{}
	})
	if _, err := copier.Copy(ctx, found.Files, missing); err != nil {
		return err
	}
	if _, err := copier.Seed(ctx, found.Caches); err != nil {
		return err
	}
	changed := func(name string) bool {
		return !bytes.Equal(provision.ReadSmall(filepath.Join(f.top, name)), provision.ReadSmall(filepath.Join(top, name)))
	}
	if _, err := provision.RenewInstalls(top, found.Dependencies, found.Files, changed); err != nil {
		return err
	}
	for _, name := range found.IgnoredRepositories {
		if gitDir := filepath.Join(top, name, ".git"); found.Files[name] != nil && !paths.Exists(gitDir) {
			if err := LendGit(ctx, filepath.Join(f.top, name), gitDir); err != nil {
				o.note("%s was copied without its git folder: %v", name, err)
			}
		}
	}
	for _, note := range found.Notes {
		o.note("%s", note)
	}
	r.Copied = append(r.Copied, copiedNames(found)...)
	return errors.Join(linkNeighbours(copier, found.Neighbours, o), copier.Record(found), f.shareCopied(top, *r))
}

// inventoryFor lists the checkout's files that the worktree at top needs and lacks. It has been lent some already.
func (f *Folder) inventoryFor(ctx context.Context, top string, lent, globs []string) (*provision.Inventory, error) {
	whole, prefix := f.Whole(ctx)
	named, err := whole.Named(prefix, globs)
	if err != nil {
		return nil, err
	}
	own, err := f.loadRecord(f.top)
	if err != nil {
		return nil, err
	}
	visible, err := f.VisibleIn(ctx, f.top)
	if err != nil {
		return nil, err
	}
	present, err := f.VisibleIn(ctx, top)
	if err != nil {
		return nil, err
	}
	// Files that the settings name, or that the checkout was given itself, are copied even if git does not ignore them.
	has, wanted := provision.SetOf(present), provision.SetOf(slices.Concat(named, own.Copied))
	visible = slices.DeleteFunc(visible, func(name string) bool { return !has[name] && provision.Covers(wanted, name) })
	found, err := whole.Inventory(ctx, visible, named)
	if err != nil {
		return nil, err
	}
	taken := provision.SetOf(slices.DeleteFunc(slices.Concat(present, lent), func(name string) bool {
		return found.Files[name] == nil || isRealFolder(filepath.Join(top, name))
	}))
	for _, name := range present {
		for dir := path.Dir(name); found.Files[dir] != nil && !found.Files[dir].Mode.IsDir(); dir = path.Dir(dir) {
			taken[dir] = true
		}
	}
	if len(taken) > 0 {
		maps.DeleteFunc(found.Files, func(name string, _ *provision.Entry) bool { return provision.Covers(taken, name) })
	}
	return found, nil
}

// copiedNames names dependency folders and caches as wholes. Any other folder is named
// file by file, since a step may add files to it that are to be committed.
func copiedNames(found *provision.Inventory) []string {
	names := slices.AppendSeq(slices.Clone(found.Dependencies), maps.Keys(found.Caches))
	wholes := provision.SetOf(names)
	for name, e := range found.Files {
		if !e.Mode.IsDir() && !provision.Covers(wholes, name) {
			names = append(names, name)
		}
	}
	return names
}

// linkNeighbours reaches one folder up, since those above belong to other runs too.
func linkNeighbours(copier provision.Copier, ways []string, o WorktreeOptions) error {
	return copier.LinkNeighbours(slices.DeleteFunc(ways, func(way string) bool {
		tooHigh := provision.Climb(way) > 1
		if tooHigh {
			o.note("a manifest names %s, which a worktree cannot reach: give its absolute path, or use `setup`", way)
		}
		return tooHigh
	}))
}

// noteUncommitted tells what a worktree of HEAD goes without.
func (f *Folder) noteUncommitted(ctx context.Context, o WorktreeOptions) error {
	if o.Note == nil {
		return nil
	}
	names, err := f.uncommitted(ctx, f.checkout)
	if err != nil || len(names) == 0 {
		return err
	}
	what := "change"
	if len(names) > 1 {
		what = "changes"
	}
	o.note("the worktree starts from HEAD, and leaves out %d uncommitted %s: %s", len(names), what, plain.Some(names, 3))
	return nil
}

// uncommitted looks into submodules itself, since git would run their filters there.
func (f *Folder) uncommitted(ctx context.Context, c checkout) (names []string, err error) {
	g, err := c.configured(ctx)
	if err != nil {
		return nil, err
	}
	lines, err := g.Fields(ctx,
		"status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty")
	if err != nil {
		return nil, err
	}
	for _, line := range lines {
		if name := line[len("XY "):]; !paths.Within(filepath.Join(c.top, name), f.private()) {
			names = append(names, name)
		}
	}
	submodules, err := c.submodules(ctx)
	for _, s := range submodules {
		inner, err := f.uncommitted(ctx, checkoutAt(filepath.Join(c.top, s)))
		if err != nil {
			return nil, err
		}
		for _, name := range inner {
			names = append(names, s+"/"+name)
		}
	}
	return names, err
}
