package repo

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"rein/internal/git/objects"
	"rein/internal/sys/paths"
)

// Git carries no ignored file into a worktree or out of it, so the watched ones go by
// way of the store. Their names here are relative to the top of the checkout.

func (f *Folder) watchedNames(watched []string) []string {
	eligible := f.eligible(f.Dir)
	names := slices.DeleteFunc(f.namesUnder(watched), func(name string) bool { return !eligible(name) })
	for i, name := range names {
		names[i] = path.Join(f.prefix(), name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// lendWatched gives the worktree at top the watched files that it lacks, and notes in r how they all stood.
func (f *Folder) lendWatched(ctx context.Context, top string, r *record, watched []string) (err error) {
	if r.Watched = nil; len(watched) == 0 {
		return nil
	}
	if err := f.store.Create(); err != nil {
		return err
	}
	if r.Watched, err = f.store.putFiles(f.top, f.watchedNames(watched)); err != nil {
		return err
	}
	var lacking []objects.Entry
	for _, file := range r.Watched {
		if !paths.Exists(filepath.Join(top, file.Name)) {
			lacking, r.Copied = append(lacking, file), append(r.Copied, file.Name)
		}
	}
	return f.store.apply(ctx, top, lacking)
}

// stageWatched adds to plan the watched files that from has changed and that are in no
// commit. One that has changed here too is a conflict.
func (e *editor) stageWatched(ctx context.Context, from *editor, watched []string, plan *mergePlan) error {
	if len(watched) == 0 {
		return nil
	}
	base := map[string]objects.Entry{}
	for _, name := range from.watchedNames(watched) {
		base[name] = objects.Entry{Name: name}
	}
	for _, file := range from.record.Watched {
		base[file.Name] = file
	}
	committed, _, err := from.presentFiles(ctx)
	if err != nil {
		return err
	}
	for _, name := range slices.Concat(committed, plan.Names) {
		delete(base, name)
	}
	theirs, err := e.store.putFiles(from.top, slices.Sorted(maps.Keys(base)))
	if err != nil {
		return err
	}
	var clashes []string
	for _, file := range theirs {
		if file == base[file.Name] {
			continue
		}
		ours, err := e.store.putFiles(e.top, []string{file.Name})
		switch {
		case err != nil:
			return err
		case ours[0] == base[file.Name]:
			plan.Names, plan.Before, plan.After = append(plan.Names, file.Name), append(plan.Before, ours[0]), append(plan.After, file)
		case ours[0] != file:
			clashes = append(clashes, file.Name)
		}
	}
	if clashes = append(clashes, obstacles(e.top, plan.After)...); len(clashes) > 0 {
		return e.conflict(clashes)
	}
	return nil
}
