package fleet

import (
	"context"
	"errors"

	"rein/internal/git/repo"
	"rein/internal/git/workspace"
	"rein/internal/host/temporal"
)

// This file has what a delivery asks of its Branch. There is only the run's own, so no chain is read.

// Run is the state of the whole run when the delivery was launched.
func (b *Branch) Run() *temporal.Record { return b.run }

// Folder is the work folder.
func (b *Branch) Folder() *repo.Folder { return b.folder }

// Start is the commit that the branch began at, and whether the run began with other files than that commit's.
func (b *Branch) Start() (commit string, differs bool) { return b.spec.Origin.Head, b.tip.Stripped }

// Unsigned says why signing a commit has failed, if it has.
func (b *Branch) Unsigned() string { return b.unsigned }

// BranchOf names the branch.
func (b *Branch) BranchOf([]string) string { return repo.BranchName(b.spec.RunID) }

// Open implements step.Folders.
func (b *Branch) Open(ctx context.Context, _ []string, _ ...string) (*repo.Folder, error) {
	return b.folder, b.takeUp(ctx)
}

// Commits implements step.Folders.
func (b *Branch) Commits([]string) bool { return true }

// Commit commits what is left, and returns when the branch would outlast this worker.
func (b *Branch) Commit(ctx context.Context, _ []string, message string) (string, error) {
	if err := b.takeUp(ctx); err != nil {
		return "", err
	}
	commit, err := b.commit(ctx, message)
	if err != nil {
		return "", err
	}
	if head, err := b.git.Find(ctx, "HEAD"); err != nil || head == b.tip.Commit {
		return commit, err
	}
	if _, err := b.keep(ctx); err != nil {
		return "", err
	}
	return commit, b.link.Note(ctx, tipNote, b.note())
}

// MergeBack implements step.Folders.
func (b *Branch) MergeBack(context.Context, []string, workspace.Landing) error {
	return errors.New("a delivery has no worktree to merge")
}

// Absorb merges a commit, as workspace.Set's does.
func (b *Branch) Absorb(ctx context.Context, _ []string, commit, message string) error {
	if err := b.takeUp(ctx); err != nil {
		return err
	}
	_, err := b.folder.Absorb(ctx, commit, message, false)
	return err
}

// AbsorbWithMarkers is Absorb, but leaves conflicts in the files that it returns.
func (b *Branch) AbsorbWithMarkers(ctx context.Context, _ []string, commit, message string) (conflicts []string, err error) {
	if err := errors.Join(b.takeUp(ctx), b.look(ctx)); err != nil {
		return nil, err
	}
	if conflicts, err = b.folder.Absorb(ctx, commit, message, true); len(conflicts) > 0 && b.tip.Merging == nil {
		b.tip.Merging = &openMerge{Commit: commit, Message: message, Into: b.tip.Files}
	}
	return conflicts, err
}

// Release leaves the branch, so that it can be moved. The files follow it when they are next used.
func (b *Branch) Release(ctx context.Context) error {
	b.released = true
	return b.git.Run(ctx, "switch", "--quiet", "--detach")
}

func (b *Branch) takeUp(ctx context.Context) error {
	if !b.released {
		return nil
	}
	b.released = false
	return b.git.Run(ctx, "switch", "--quiet", b.BranchOf(nil))
}
