package repo

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"rein/internal/git/objects"
	"rein/internal/git/provision"
	"rein/internal/git/seen"
	"rein/internal/sys/paths"
)

// Needs is what must stay among the snapshots.
type Needs struct {
	IDs       []string // any that is not an object here is passed over
	Worktrees []string // the tops of those that stay
	Fleet     bool     // all that came from a remote.Store, or went to one
}

// Prune removes every object that is not needed, and what the caches say of it. It asks
// for the needs only when nobody can add to them. A kill at any point loses nothing that is needed.
func (f *Folder) Prune(ctx context.Context, dryRun bool, ask func() (Needs, error)) (freed objects.Freed, err error) {
	if !paths.Exists(f.store.Path()) {
		return freed, nil
	}
	release, err := objects.ExcludeHolders(f.state)
	if err != nil {
		return freed, err
	}
	defer release()
	needs, err := ask()
	if err != nil {
		return freed, err
	}
	needs.IDs = append(f.references(len(needs.IDs) > 0, dryRun), needs.IDs...)
	keep, err := f.needed(ctx, needs)
	if err != nil {
		return freed, err
	}
	// Whatever takes an object's presence for granted goes before the object does.
	if !dryRun {
		if err := f.pruneCaches(keep, needs.Fleet); err != nil {
			return freed, err
		}
	}
	return f.store.Own().Sweep(ctx, keep, dryRun)
}

// needed returns the ids of all that the needs lead to.
func (f *Folder) needed(ctx context.Context, needs Needs) (map[string]bool, error) {
	files, err := f.filesInUse(needs.Worktrees)
	if err != nil {
		return nil, err
	}
	roots := slices.Clone(needs.IDs)
	for _, file := range files {
		roots = append(roots, file.ID.String())
	}
	ids, err := f.store.Own().Reachable(ctx, roots, needs.Fleet)
	return provision.SetOf(ids), err
}

// filesInUse lists the stored files that the worktrees, and the merges that were cut off, refer to.
func (f *Folder) filesInUse(worktrees []string) (files []objects.Entry, err error) {
	for _, top := range worktrees {
		r, err := f.loadRecord(paths.Resolve(top))
		if err != nil {
			return nil, err
		}
		files = append(files, r.Watched...)
	}
	for _, work := range paths.Entries(f.state, "trees", "work") {
		var plan mergePlan
		if err := provision.Load(filepath.Join(work, "merge"), &plan); err != nil {
			return nil, err
		}
		files = append(append(files, plan.Before...), plan.After...)
	}
	return files, nil
}

func (f *Folder) pruneCaches(keep map[string]bool, fleet bool) (err error) {
	for _, path := range paths.Entries(f.state, "trees", "seen") {
		err = errors.Join(err, seen.Prune(path, keep))
	}
	for _, work := range paths.Entries(f.state, "trees", "work") { // a kill leaves copies of files there
		err = errors.Join(err, provision.RemoveAll(filepath.Join(work, "temp")))
	}
	if !fleet {
		for _, path := range append(paths.Entries(f.store.Path(), "refs"), paths.Entries(f.state, "fleet")...) {
			err = errors.Join(err, provision.RemoveAll(path))
		}
	}
	return err
}
