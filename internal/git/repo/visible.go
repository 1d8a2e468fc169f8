package repo

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"

	"rein/internal/git/provision"
)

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
