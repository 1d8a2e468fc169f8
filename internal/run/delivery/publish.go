package delivery

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/forge"
	"rein/internal/suite/evidence"
)

// mostPushes bounds how often a push is tried again because somebody else has pushed first.
const mostPushes = 3

// publish pushes a branch, and opens or updates its pull request. It can be repeated at any point.
func (t *trip) publish(ctx context.Context, of protocol.Branch) (err error) {
	if of.Why != nil && of.Job != "" && t.progress[of.Job] == nil {
		return nil
	}
	if err := t.resumeConflict(ctx, of); err != nil {
		return err
	}
	for range mostPushes {
		if err = t.publishOnce(ctx, of); !errors.Is(err, forge.ErrBehind) {
			break
		}
	}
	return err
}

func (t *trip) publishOnce(ctx context.Context, of protocol.Branch) error {
	var pull *forge.PullRequest
	base, p := t.Base, t.progress[of.Job]
	if p != nil {
		known, err := t.site.PullRequest(ctx, p.Number)
		if err != nil {
			return err
		}
		pull = &known
		p.see(known)
		replaceable := pull.Draft && slices.Contains(p.Unfinished, p.Commit)
		if of.Why != nil && p.isOpen() && !replaceable {
			t.remark("%s keeps its last commit, since the work that came after it is not done", p.URL)
			return t.answerFailure(ctx, p, known, of.Why.Cause)
		}
		base = pull.Base // People may have changed it.
	}
	b, err := t.open(ctx, of, base)
	if err != nil {
		return err
	}
	if b.head == b.fork && p == nil {
		t.remark("%s has nothing that %s lacks, so there is no pull request", b.name, base)
		return nil
	}
	if _, err := t.pushTarget(ctx); err != nil {
		return err
	}
	if pull == nil {
		if pull, err = t.find(ctx, b); err != nil {
			return err
		}
	}
	if hasEnded(pull) {
		return t.ended(ctx, b, *pull)
	}
	proof, err := t.prepare(ctx, b)
	if err != nil {
		return err
	}
	return t.propose(ctx, b, proof)
}

// prepare makes a branch fit to be pushed, and proves it.
func (t *trip) prepare(ctx context.Context, b *branch) (p proof, err error) {
	if err := t.takeOthersCommits(ctx, b); err != nil {
		return p, err
	}
	if err := errors.Join(t.checkNothingElse(ctx, b), t.checkNoSecrets(ctx, b)); err != nil {
		return p, err
	}
	base, err := t.rebase(ctx, b, b.fork)
	if err != nil || b.Why != nil {
		return p, err
	}
	p.tests, err = t.Prove(ctx, b.Branch, base)
	if p.tests != nil {
		t.Detail.Proofs[b.Job] = p.tests
	}
	refusal, refused := errors.AsType[*evidence.Refusal](err)
	if !refused {
		return p, err
	}
	p.refusal = strings.TrimSpace(refusal.Reason)
	// What only a person can allow may be a person's own doing, which no agent is to undo.
	if len(refusal.Objections) == 0 && t.mayRevise(b) {
		return p, t.revise(ctx, b.Branch, feedback{text: "With the commits that have joined it, the work is no longer proven: " + p.refusal})
	}
	return p, nil
}

// proof is what the tests show of the commit that is pushed.
type proof struct {
	tests   *evidence.Summary // nil if none has judged it
	refusal string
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

func hasEnded(pull *forge.PullRequest) bool { return pull != nil && pull.State != forge.Opened }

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
