package delivery

import (
	"context"
	"errors"
	"fmt"

	"rein/internal/git/repo"
)

// mostMerges bounds how often one following merges a base that does not conflict. In a busy repository the base moves
// faster than checks can pass.
const mostMerges = 5

// mergeBase brings in a base that has moved, and reports whether it did.
func (t *trip) mergeBase(ctx context.Context, w *watch) (merged bool, err error) {
	if tip, err := t.site.Tip(ctx, t.repository, w.Base); err != nil || tip == w.Fork {
		return false, err
	}
	b, err := t.open(ctx, w.Branch, w.Base)
	if err != nil || b.fork == b.base {
		return false, err
	}
	if w.Merges >= mostMerges {
		if _, clashes, err := b.git.MergeCommits(ctx, [2]string{b.head, b.base}); err != nil || len(clashes) == 0 {
			t.remark("%s keeps moving, so its latest commits are not merged; they do not conflict", w.Base)
			return false, errors.Join(err, t.Folders.Release(ctx))
		}
	}
	m := merge{commit: b.base, what: "the branch " + w.Base, message: fmt.Sprintf("Merge branch '%s' into %s", w.Base, b.name)}
	err = t.Folders.Absorb(ctx, b.Chain, m.commit, m.message)
	if conflict, clashes := errors.AsType[*repo.ConflictError](err); clashes {
		if _, err := t.rebase(ctx, b, b.base); err != nil {
			return false, err
		}
		return false, t.settle(ctx, b, m, conflict.Paths)
	}
	if err != nil {
		return false, err
	}
	w.Merges++
	t.Outcome.Again = true
	t.remark("%s had moved, and is merged into %s", w.Base, b.name)
	if err := b.look(ctx); err != nil {
		return false, err
	}
	_, err = t.rebase(ctx, b, b.fork)
	return true, err
}

// rebase has the tests compare a branch with a commit of its base, if that is not where the run began.
func (t *trip) rebase(ctx context.Context, b *branch, commit string) (tree string, err error) {
	if commit == t.Origin.Commit && !t.Uncommitted {
		return "", nil
	}
	if tree, err = b.treeAt(ctx, commit, t.Watched()); err == nil {
		t.Outcome.Bases[b.Job] = tree
	}
	return tree, err
}
