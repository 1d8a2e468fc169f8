package step

import (
	"cmp"
	"context"
	"slices"

	"rein/internal/git/repo"
)

// restore puts back the files that undone steps changed, and no others.
func (j *job) restore(ctx context.Context) error {
	folder, err := j.folder(ctx)
	if err != nil {
		return err
	}
	return j.tracking(ctx, folder, func() error {
		paths, err := j.toRestore(ctx)
		if err != nil {
			return err
		}
		if paths, err = j.spareIgnored(ctx, folder, paths); err != nil || len(paths) == 0 {
			return err
		}
		kept := j.Watcher.ReplacedDir(j.launch)
		if err := folder.Export(ctx, j.result.Before, kept, paths...); err != nil {
			return err
		}
		j.remark("put back %s; what they held is kept in %s", some(paths), kept)
		return folder.Restore(ctx, j.launch.Restore.Tree, paths)
	})
}

func (j *job) toRestore(ctx context.Context) ([]string, error) {
	theirs := map[string]bool{}
	for _, span := range j.launch.Restore.Spans {
		changed, err := j.changed(ctx, span.From, cmp.Or(span.To, j.result.Before))
		if err != nil {
			return nil, err
		}
		for _, path := range changed {
			theirs[path] = true
		}
	}
	differing, err := j.changed(ctx, j.launch.Restore.Tree, j.result.Before)
	return slices.DeleteFunc(differing, func(path string) bool { return !theirs[path] }), err
}

// spareIgnored leaves out the files that look new only because a step changed the ignore rules.
func (j *job) spareIgnored(ctx context.Context, folder *repo.Folder, paths []string) ([]string, error) {
	unseen, err := folder.Unseen(ctx, j.launch.Restore.Tree, paths, j.Flow.Watched()...)
	if err != nil || len(unseen) == 0 {
		return paths, err
	}
	slices.Sort(unseen)
	j.remark("left %s, which git ignored before the step", some(unseen))
	return slices.DeleteFunc(paths, func(path string) bool {
		_, spared := slices.BinarySearch(unseen, path)
		return spared
	}), nil
}
