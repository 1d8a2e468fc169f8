package delivery

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"rein/internal/engine"
	"rein/internal/forge"
	"rein/internal/suite/evidence"
)

// mostPushes bounds how often a push is tried again because somebody else has pushed first.
const mostPushes = 3

// publish pushes a branch, and opens or updates its pull request. It can be repeated at any point.
func (t *trip) publish(ctx context.Context, of engine.Branch) (err error) {
	p := t.progress[of.Job]
	switch {
	case of.Why != nil && p.isOpen() && !p.Draft: // Work that failed does not replace work that was proven.
		t.remark("%s keeps its last commit, since the work that came after it is not done", p.URL)
		return t.answerFailure(ctx, p, of.Why)
	case of.Why != nil && of.Job != "" && p == nil:
		return nil
	}
	for range mostPushes {
		if err = t.publishOnce(ctx, of); !errors.Is(err, forge.ErrBehind) {
			break
		}
	}
	return err
}

func (t *trip) publishOnce(ctx context.Context, of engine.Branch) error {
	b, err := t.open(ctx, of)
	if err != nil {
		return err
	}
	if b.head == b.fork && t.progress[b.Job] == nil {
		t.remark("%s has nothing that %s lacks, so there is no pull request", b.name, t.Base)
		return nil
	}
	target, err := t.pushTarget(ctx)
	if err != nil {
		return err
	}
	pull, err := t.find(ctx, b)
	if err != nil {
		return err
	}
	if pull != nil && pull.State != forge.Opened {
		return t.ended(ctx, b, *pull)
	}
	if err := t.takeOthersCommits(ctx, b); err != nil {
		return err
	}
	if err := errors.Join(t.checkNothingElse(ctx, b), t.checkNoSecrets(ctx, b)); err != nil {
		return err
	}
	proof, err := t.prove(ctx, b)
	if err != nil {
		return err
	}
	if proof.refusal != "" && t.Follow && t.RoundsLeft > 0 && t.canRevise(b) {
		return t.revise(ctx, b.Branch, feedback{text: "With the commits that have joined it, the work is no longer proven: " + proof.refusal})
	}
	if b.pushed != b.head {
		t.Say("pushing " + b.name + " to " + target.Name)
		if err := t.site.Push(ctx, target, b.head, b.name); err != nil {
			return err
		}
	}
	return t.propose(ctx, b, pull, proof)
}

// find returns the branch's pull request, if it has one. A forge may forget the branch of one that was merged.
func (t *trip) find(ctx context.Context, b *branch) (*forge.PullRequest, error) {
	if p := t.progress[b.Job]; p != nil {
		pull, err := t.site.PullRequest(ctx, p.Number)
		return &pull, err
	}
	pull, err := t.site.Find(ctx, t.target, b.name)
	if errors.Is(err, forge.ErrNotFound) {
		return nil, nil
	}
	return &pull, err
}

// ended deals with a pull request that people have merged or closed. Their decision stands, so no other is opened.
func (t *trip) ended(ctx context.Context, b *branch, pull forge.PullRequest) error {
	p := t.progressOf(b)
	p.see(pull)
	if p.Commit == b.head || pull.Head == b.head {
		return nil
	}
	if merged, err := b.within(ctx, b.head, b.base); merged || err != nil {
		return err
	}
	if pull.State == forge.Closed {
		return fmt.Errorf("%s has been closed, so the newer work is not pushed; reopen it first", pull.URL)
	}
	return fmt.Errorf("%s has been merged, so the newer work is not pushed", pull.URL)
}

func (t *trip) progressOf(b *branch) *progress {
	if t.progress[b.Job] == nil {
		t.progress[b.Job] = &progress{}
	}
	p := t.progress[b.Job]
	p.Job, p.Branch = b.Job, b.name
	return p
}

// takeOthersCommits merges what people have pushed to the branch, which a push of rein's must keep.
func (t *trip) takeOthersCommits(ctx context.Context, b *branch) (err error) {
	if b.pushed, err = t.site.Fetch(ctx, t.target, b.name); errors.Is(err, forge.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	if has, err := b.has(ctx, b.pushed); has || err != nil {
		return err
	}
	if err := t.Folders.Absorb(ctx, b.Chain, b.pushed, "Merge the commits that were pushed to "+b.name); err != nil {
		return fmt.Errorf("merging what others have pushed, which is %s: %w", short(b.pushed), err)
	}
	t.remark("%s has gained the commits that others pushed to it", b.name)
	return b.look(ctx)
}

// proof is what the tests show of the commit that is pushed.
type proof struct {
	tests   *evidence.Summary // nil if none has judged it
	refusal string
}

func (t *trip) prove(ctx context.Context, b *branch) (p proof, err error) {
	base, err := t.rebase(ctx, b)
	if err != nil || b.Why != nil {
		return p, err
	}
	p.tests, err = t.Prove(ctx, b.Branch, base)
	if refusal, refused := errors.AsType[*evidence.Refusal](err); refused {
		p.refusal, err = strings.TrimSpace(refusal.Reason), nil
	}
	if p.tests != nil {
		t.Detail.Proofs[b.Job] = p.tests
	}
	return p, err
}

// rebase has the tests compare with the base that the branch now has, if that is not where the run began.
func (t *trip) rebase(ctx context.Context, b *branch) (tree string, err error) {
	if t.Origin.Commit == "" || b.fork == t.Origin.Commit {
		return "", nil
	}
	if tree, err = b.treeAt(ctx, b.fork, t.Watched()); err == nil {
		t.Outcome.Bases[b.Job] = tree
	}
	return tree, err
}
