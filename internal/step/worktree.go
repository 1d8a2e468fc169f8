package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"rein/internal/engine"
	"rein/internal/flow"
	"rein/internal/git/repo"
	"rein/internal/text/plain"
)

// launchFolders is the folders as one launch uses them.
type launchFolders struct {
	Folders
	watched  []string
	worktree string // the step's worktree that was last opened, if any
}

func (f *launchFolders) Open(ctx context.Context, chain []string) (*repo.Folder, error) {
	folder, err := f.Folders.Open(ctx, chain, f.watched...)
	if err == nil && len(chain) > 0 {
		f.worktree = folder.Dir
	}
	return folder, err
}

// remarkOnFolders records what the folders have to say. A launch that only lists items or
// enters a sub-flow is shown to nobody, so it leaves that to the next.
func (j *job) remarkOnFolders() {
	folders, speaks := j.folders.Folders.(interface{ TakeNotes(chain []string) []string })
	if speaks && j.result.Ending != engine.EndListed && j.result.Ending != engine.EndEntered {
		j.detail.Notes = append(j.detail.Notes, folders.TakeNotes(j.chain())...)
	}
}

func (j *job) commit(ctx context.Context) (err error) {
	j.detail.Commit, err = j.folders.Commit(ctx, j.chain(), j.commitMessage())
	return err
}

// commitJob puts a job that has no worktree on the run's branch, if there is one. Other jobs may be changing the same
// folder, so a commit that fails is left to the next.
func (j *job) commitJob(ctx context.Context) {
	mayHaveWritten := j.step.CanWrite() || j.step.Kind == flow.KindFlow
	if j.launch.Item == nil || !j.step.KeepGoing || len(j.launch.Workspace) > 0 || !mayHaveWritten {
		return
	}
	if err := j.commit(context.WithoutCancel(ctx)); err != nil {
		j.remark("its work is not committed yet: %v", err)
	}
}

// commitMessage names the work by its item or its task.
func (j *job) commitMessage() string {
	const longestSubject = 72
	subject, _ := j.Blobs.Head(j.launch.Frame.Task, 1000) // with no task to read, the flow's name serves
	if item, err := j.values.to(forPerson).item(); err == nil {
		subject = flow.Format(item)
	}
	subject, _, _ = strings.Cut(strings.TrimSpace(strings.ToValidUTF8(subject, "")), "\n")
	subject = plain.Clip(subject, longestSubject-1)
	origin := "rein run " + j.RunID
	if j.step != nil {
		origin = "step " + j.launch.Path + " of " + origin
	}
	return fmt.Sprintf("%s\n\nMade by %s.\n", cmp.Or(subject, j.launch.Path, j.Flow.Name), origin)
}

func (j *job) merge(ctx context.Context) error {
	into, err := j.folders.Open(ctx, j.launch.Workspace)
	if err != nil {
		return err
	}
	return j.tracking(ctx, into, func() error {
		err := j.folders.MergeBack(ctx, j.chain(), j.commitMessage(), j.folders.watched...)
		if errors.As(err, new(*repo.ConflictError)) {
			return failf(engine.CauseConflict, "%v", err)
		}
		return err
	})
}
