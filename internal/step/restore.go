package step

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"rein/internal/git/objects"
	"rein/internal/git/repo"
	"rein/internal/sys/proc"
)

// restore puts back the files that undone steps changed, and no others. They may have a person's edits too, so it keeps
// what they held. An edit that is saved meanwhile is merged.
func (j *job) restore(ctx context.Context) error {
	folder, err := j.folder(ctx)
	if err != nil {
		return err
	}
	return j.tracking(ctx, folder, func() error {
		back, err := j.toRestore(ctx, folder)
		if err != nil || len(back.New) == 0 {
			return err
		}
		kept := j.replacedDir()
		if err := folder.Write(ctx, kept, back.Old); err != nil {
			return err
		}
		done, err := folder.Carry(ctx, back, repo.CarryOptions{Planned: refuseConflicts})
		if len(done.New) > 0 {
			j.remark("put back %s; what they held, with any edits of yours, is kept in %s%s",
				some(done.New.Names()), kept, j.howToGetOneBack(folder, kept, done.Old))
		}
		return cmp.Or(err, refuseConflicts(done))
	})
}

func refuseConflicts(plan repo.Carried) error {
	if len(plan.Conflicts) == 0 {
		return nil
	}
	return fmt.Errorf("to put back %s would destroy a file that is in the way, or has just been saved: move that away, and resume", some(plan.Conflicts))
}

func (j *job) howToGetOneBack(folder *repo.Folder, kept string, files objects.Edits) string {
	i := slices.IndexFunc(files, func(e objects.Entry) bool { return e.Mode != 0 })
	if i < 0 || j.Roaming {
		return ""
	}
	name := files[i].Name
	return fmt.Sprintf(". This gets one back: cp %s %s", proc.Quote(filepath.Join(kept, name)), proc.Quote(filepath.Join(folder.Dir, name)))
}

func (j *job) toRestore(ctx context.Context, folder *repo.Folder) (back objects.Change, err error) {
	if j.result.Before == "" {
		return back, nil
	}
	theirs := map[string]bool{}
	for _, span := range j.launch.Restore.Spans {
		changed, err := j.changed(ctx, span.From, cmp.Or(span.To, j.result.Before))
		if err != nil {
			return back, err
		}
		for _, path := range changed {
			theirs[path] = true
		}
	}
	back, ignored, lost, err := folder.WayBack(ctx, j.result.Before, j.launch.Restore.Tree, j.Flow.Watched()...)
	untouched := func(path string) bool { return !theirs[path] }
	if ignored = slices.DeleteFunc(ignored, untouched); len(ignored) > 0 {
		j.remark("left %s, which git ignored before the step", some(ignored))
	}
	if lost = slices.DeleteFunc(lost, untouched); len(lost) > 0 {
		j.remark("%s", repo.LostNote(lost))
	}
	return back.Where(func(path string) bool { return theirs[path] }), err
}
