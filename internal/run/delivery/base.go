package delivery

import (
	"context"
	"errors"
	"fmt"

	"rein/internal/git/repo"
	"rein/internal/text/plain"
)

// mostMerges bounds how often a base is merged in. In a busy repository it moves faster than checks can pass.
const mostMerges = 5

// mergeBase brings in a base that has moved. It reports whether that ends the launch, which it does not when the work
// is to be sent back anyway: the revision then starts from the merge.
func (t *trip) mergeBase(ctx context.Context, w *watch, needsWork bool) (ends bool, err error) {
	if w.Merges >= mostMerges {
		return false, nil
	}
	if tip, err := t.site.Tip(ctx, t.repository, t.Base); err != nil || tip == w.Fork {
		return false, err
	}
	b, err := t.open(ctx, w.Branch)
	if err != nil || b.fork == b.base {
		return false, err
	}
	message := fmt.Sprintf("Merge branch '%s' into %s", t.Base, b.name)
	err = t.Folders.Absorb(ctx, b.Chain, b.base, message)
	if conflict, clashes := errors.AsType[*repo.ConflictError](err); clashes {
		return true, t.settleConflict(ctx, w, b, message, plain.Some(conflict.Paths, 20))
	}
	if err != nil {
		return false, err
	}
	w.Merges++
	t.remark("%s had moved, and is merged into %s", t.Base, b.name)
	if err := b.look(ctx); err != nil {
		return false, err
	}
	_, err = t.rebase(ctx, b)
	t.Outcome.Again = true
	return !needsWork, err
}

// settleConflict leaves the conflict in the files, for the agents to settle.
func (t *trip) settleConflict(ctx context.Context, w *watch, b *branch, message, files string) error {
	if t.RoundsLeft <= 0 || !t.canRevise(b) {
		return fmt.Errorf("%s conflicts with %s in %s, and %w. Merge the two on the branch %s, and resume", w.URL, t.Base, files, errNotGreen, b.name)
	}
	b.fork = b.base
	if _, err := t.rebase(ctx, b); err != nil {
		return err
	}
	if _, err := t.Folders.AbsorbWithMarkers(ctx, b.Chain, b.base, message); err != nil {
		return err
	}
	w.Merges++
	return t.revise(ctx, b.Branch, feedback{text: fmt.Sprintf("The branch %s has moved, and is being merged into this work. "+
		"These files have conflicts, between git's markers: %s. Settle each so that what both sides meant still holds.", t.Base, files)})
}

// canRevise reports whether agents would work in the branch's own folder. Jobs that were merged into it start from
// a worktree of their own, and take what they find there for sound.
func (t *trip) canRevise(b *branch) bool { return b.Job != "" || len(t.Jobs) == 0 }
