package step

import (
	"context"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/git/repo"
	"rein/internal/git/workspace"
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
	folders, local := j.folders.Folders.(*workspace.Set)
	if !local || j.result.Ending == protocol.EndListed || j.result.Ending == protocol.EndEntered {
		return
	}
	j.detail.Notes = append(j.detail.Notes, folders.TakeNotes(j.chain())...)
	if why := folders.TakeUnsigned(); why != "" {
		j.detail.Unsigned = "the work is committed without a signature, since signing failed: " + why
	}
}

func (j *job) commit(ctx context.Context) (err error) {
	if !j.folders.Commits(j.chain()) {
		return nil
	}
	message := j.commitMessage(ctx)
	if j.launch.Worktree != "" {
		j.notes[noteMessage] = message
	}
	j.detail.Commit, err = j.folders.Commit(ctx, j.chain(), message)
	return err
}

// IsJobInRunsFolder reports whether a launch is of a job that has no worktree.
func (r *Runner) IsJobInRunsFolder(l *protocol.Launch) bool {
	return l.Item != nil && len(l.Workspace) == 0 && l.Worktree == "" && r.flowAt(l.Flow).Steps[l.Step].KeepGoing
}

// commitJob puts a job that has no worktree on the run's branch, if there is one. Other jobs may be changing the same
// folder, so a commit that fails is left to the next.
func (j *job) commitJob(ctx context.Context) {
	mayHaveWritten := j.step.CanWrite() || j.step.Kind == flow.KindFlow
	// A fleet commits after every step, so each agent there describes its own.
	if !mayHaveWritten || !j.IsJobInRunsFolder(j.launch) && (!j.Roaming || j.step.Agent == nil) {
		return
	}
	if err := j.commit(context.WithoutCancel(ctx)); err != nil {
		j.remark("its work is not committed yet: %v", err)
	}
}
