package repo

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"rein/internal/sys/proc"
)

// Release detaches a worktree of rein's, so that a person can switch to its branch. No file changes.
// AddWorktree takes it up again.
func (f *Folder) Release(ctx context.Context) error {
	if r, err := f.loadRecord(f.top); err != nil || r.Branch == "" || r.Unfinished || r.Released != "" {
		return err
	}
	e, err := f.edit(ctx)
	if err != nil {
		return err
	}
	defer e.close()
	err = e.inSubmodules(ctx, (*Folder).Release)
	if current, failed := e.g.Branch(ctx); failed != nil || current != e.record.Branch || e.head == "" {
		return errors.Join(err, failed)
	}
	if err := e.noteReleased(e.head); err != nil {
		return err
	}
	return errors.Join(err, e.changeRepository(ctx, e.locksOf(e.record.Branch), func() error { return e.detach(ctx, e.head) }))
}

// inSubmodules does the same in each submodule that is a worktree of rein's, though it fails in some.
func (e *editor) inSubmodules(ctx context.Context, do func(*Folder, context.Context) error) (err error) {
	for _, name := range e.record.Submodules {
		if inner := e.inner(name); inner.InGit() {
			err = errors.Join(err, do(inner, ctx))
		}
	}
	return err
}

func (e *editor) detach(ctx context.Context, commit string) error {
	return e.g.Run(ctx, "update-ref", "--no-deref", "-m", "detach: by rein", "HEAD", commit)
}

func (e *editor) noteReleased(commit string) error {
	if e.record.Released == commit {
		return nil
	}
	e.record.Released = commit
	return e.saveRecord(e.top, e.record)
}

// takeUp brings a worktree that was released to the tip of its branch.
func (f *Folder) takeUp(ctx context.Context) error {
	if r, err := f.loadRecord(f.top); err != nil || r.Released == "" {
		return err
	}
	e, err := f.edit(ctx)
	if err != nil {
		return err
	}
	defer e.close()
	if err := e.inSubmodules(ctx, (*Folder).takeUp); err != nil || e.refuseMidMerge() != nil { // The next commit refuses a person's unfinished merge.
		return err
	}
	return e.reclaim(ctx, pendingMessage)
}

// catchUp gives the files what a person has done to the branch since its release, whether they added commits or
// rewrote them. What was not committed stays so.
func (e *editor) catchUp(ctx context.Context, tip string) error {
	plan, err := e.planMove(ctx, tip)
	if conflict, ok := errors.AsType[*ConflictError](err); ok {
		return fmt.Errorf("the branch %[1]s has changed in the same places as the run's uncommitted work: %[2]s. Both are kept. "+
			"In %[3]s, run `git add -A && git stash && git switch --detach %[1]s && git stash pop`, settle the conflict, and resume",
			e.record.Branch, strings.Join(conflict.Paths, ", "), proc.Quote(e.top))
	} else if err != nil {
		return err
	}
	return e.store.apply(context.WithoutCancel(ctx), e.top, plan.After)
}
