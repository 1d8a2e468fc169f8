package repo

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"rein/internal/git"
)

// reclaim puts a worktree of rein's back on its own branch, if it was released, or a step has left that for another
// or for none. The branch gains the step's commits, and no other branch moves. While a person is using the branch,
// the worktree stays detached at its tip.
func (e *editor) reclaim(ctx context.Context, message string) error {
	own := e.record.Branch
	if own == "" {
		return nil
	}
	if current, err := e.g.Branch(ctx); err != nil {
		return err
	} else if current == own {
		return e.noteReleased("")
	}
	if err := e.refuseMidMerge(); err != nil {
		return err
	}
	tip, err := e.g.Find(ctx, "refs/heads/"+own)
	if err != nil {
		return err
	}
	if was := e.record.Released; was != "" && (tip != was || e.head != was) {
		e.record.Shared = true
	}
	commit := tip
	if tip != "" && tip != e.head && e.head == e.record.Released {
		err = e.catchUp(ctx, tip)
	} else {
		commit, err = e.including(ctx, tip, message)
	}
	if err != nil {
		return err
	}
	return e.returnTo(ctx, commit, tip)
}

// returnTo moves the branch from tip to commit, and HEAD last, so that all this is done again if it is cut off.
func (e *editor) returnTo(ctx context.Context, commit, tip string) error {
	own, released := e.record.Branch, ""
	err := e.changeRepository(ctx, e.locksOf(own), func() error {
		if commit != e.head {
			if err := e.g.Run(ctx, "reset", "--quiet", commit, "--", "."); err != nil {
				return err
			}
		}
		if err := e.g.MoveBranch(ctx, e.commonDir, own, commit, tip); err != nil {
			return err
		}
		if holder, err := e.g.HolderOf(ctx, e.commonDir, own); err != nil {
			return err
		} else if holder.Top != "" {
			released = commit
			return e.detach(ctx, commit)
		}
		return e.g.Run(ctx, "symbolic-ref", "HEAD", "refs/heads/"+own)
	})
	if err != nil {
		return err
	}
	e.head = commit
	return e.noteReleased(released)
}

// including returns HEAD if tip is in its history. Otherwise it merges tip into the
// files: to commit them as they are would undo the work that they lack.
func (e *editor) including(ctx context.Context, tip, message string) (commit string, err error) {
	if tip == "" {
		return e.head, nil
	}
	fork, err := e.forkFrom(ctx, tip)
	if err != nil || fork == tip {
		return e.head, err
	}
	present, err := e.presentTree(ctx, ".")
	if err != nil {
		return "", err
	}
	work, err := e.commitIfChanged(ctx, present, message, e.author)
	if err != nil {
		return "", err
	}
	merged, err := e.mergeIntoFiles(ctx, fork, present, tip)
	if conflict, ok := errors.AsType[*ConflictError](err); ok {
		return "", fmt.Errorf("a step left the branch %[1]s for an older or unrelated commit, and the two conflict in %[2]s: "+
			"commit in %[3]s, run `git merge --allow-unrelated-histories %[1]s` there and settle it, then resume",
			e.record.Branch, strings.Join(conflict.Paths, ", "), e.top)
	}
	if err != nil || work == "" || work == fork {
		return tip, err
	}
	return e.author(ctx, merged, message, tip, work)
}

// forkFrom returns the last commit that HEAD shares with other, or "" if there is none.
func (e *editor) forkFrom(ctx context.Context, other string) (string, error) {
	if e.head == "" {
		return "", nil
	}
	fork, err := e.g.Line(ctx, "merge-base", e.head, other)
	if git.SaidNo(err) {
		return "", nil
	}
	return fork, err
}

// mergeIntoFiles gives the files, whose tree is present, what changed from fork to tip.
func (e *editor) mergeIntoFiles(ctx context.Context, fork, present, tip string) (merged string, err error) {
	base := fork + "^{tree}"
	if fork == "" {
		if base, err = e.g.Line(ctx, "mktree"); err != nil {
			return "", err
		}
	}
	if merged, _, err = e.mergeTrees(ctx, base, present, tip+"^{tree}", false); err != nil {
		return "", err
	}
	plan, err := e.stage(ctx, present, merged)
	if err != nil {
		return "", err
	}
	return merged, e.store.apply(context.WithoutCancel(ctx), e.top, plan.After)
}
