package evidence

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"rein/internal/git/objects"
	"rein/internal/suite"
	"rein/internal/suite/testcode"
)

// Request asks whether a claim holds of a step's work.
type Request struct {
	Claim Claim
	Tree  string // the step's folder now
	Began string // the step's folder before its first attempt
	// Again is set when a person has the work judged again, and may have put right
	// something other than its files.
	Again bool
	// Allowed lists the objections to this tree that a person has overruled.
	Allowed []string
}

// trial is the judging of one claim.
type trial struct {
	*Evidence // as it is being made
	harness   *Harness
	setting   Setting
	earlier   Summary

	base, began, tree *objects.Tree
	start             *results // on base

	reported   []string // the files in which runners have found tests
	classifier testcode.Classifier
	supports   map[string]bool // of each file that was searched for: only tests name it
	outdated   []suite.Test    // old tests that were changed with the behaviour
	objections []objection
}

func (h *Harness) newTrial(in Setting, e *Evidence) *trial {
	return &trial{Evidence: e, harness: h, setting: in, supports: map[string]bool{}}
}

// objection is something that only a person can accept.
type objection struct {
	what   string // the same whenever it is raised, so that one yes covers it
	remedy string
}

func (t *trial) object(remedy, format string, args ...any) {
	if what := fmt.Sprintf(format, args...); !slices.Contains(t.Allowed, what) {
		t.objections = append(t.objections, objection{what, remedy})
	}
}

// Judge adds to the evidence so far, which it leaves as it is. The new evidence is also
// returned with a *Refusal.
func (h *Harness) Judge(ctx context.Context, in Setting, earlier Evidence, request Request) (*Evidence, error) {
	t := h.newTrial(in, &earlier)
	t.earlier = earlier.Summary
	t.Claim, t.Holds, t.Failing, t.Allowed = request.Claim, false, nil, add(t.Allowed, request.Allowed...)
	if err := t.prepare(ctx, request); err != nil {
		return nil, err
	}
	err := t.judge(ctx)
	if err == nil && len(t.objections) > 0 {
		err = t.refuseForObjections()
	}
	if err != nil && !errors.As(err, new(*Refusal)) {
		return nil, err
	}
	t.Holds = err == nil
	return t.Evidence, err
}

func (t *trial) judge(ctx context.Context) error {
	if err := t.checkDeliverable(ctx); err != nil {
		return err
	}
	switch t.Claim {
	case Start:
		t.describeStart()
		return nil
	case ShowsBug, ShowsGap:
		return t.judgeFailingTests(ctx)
	case Fixes:
		return t.judgeFix(ctx)
	default:
		_, err := t.judgeNothingBroke(ctx)
		return err
	}
}

func (t *trial) prepare(ctx context.Context, request Request) (err error) {
	// A second bug is measured from where the work on the first one ended.
	startsAnew := t.Claim != BreaksNothing && (t.earlier.Claim == Fixes || t.earlier.Claim == BreaksNothing)
	if startsAnew {
		t.Base, t.Fixed, t.Added = t.earlier.Tree, nil, nil
	}
	folder := t.setting.Folder
	if t.base, err = folder.Tree(ctx, t.Base); err != nil {
		return err
	}
	if t.began, err = folder.Tree(ctx, request.Began); err != nil {
		return err
	}
	if t.tree, err = t.deliverable(ctx, request.Tree); err != nil {
		return err
	}
	if t.Tree, err = t.tree.Save(); err != nil {
		return err
	}
	if request.Again && t.Tree != t.Base {
		if err := t.harness.forget(t.Tree); err != nil {
			return err
		}
	}
	if t.start, err = t.test(ctx, t.base, 0); err != nil {
		return err
	}
	return t.checkTestable()
}

func (t *trial) refuseForObjections() *Refusal {
	refusal, byRemedy := &Refusal{}, map[string][]string{}
	var remedies []string
	for _, o := range t.objections {
		if byRemedy[o.remedy] == nil {
			remedies = append(remedies, o.remedy)
		}
		refusal.Objections, byRemedy[o.remedy] = append(refusal.Objections, o.what), append(byRemedy[o.remedy], o.what)
	}
	var paragraphs []string
	for _, remedy := range remedies {
		paragraphs = append(paragraphs, strings.TrimPrefix(bulleted(byRemedy[remedy]), "\n")+"\n"+remedy)
	}
	refusal.Reason = "this needs a person's yes:\n" + strings.Join(paragraphs, "\n\n")
	return refusal
}

func refuse(format string, args ...any) error { return &Refusal{Reason: fmt.Sprintf(format, args...)} }
