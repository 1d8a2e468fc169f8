package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"rein/internal/work/codemap"
	"rein/internal/work/contract"
)

// observations is the evidence that rein gathered itself before a review.
type observations struct {
	Failed []string // tasks whose Verify failed
	Memory string   // the digest of the memory that the reviewer is shown
}

// critic fails a review before any model is called if the item's records are invalid or its files are uncommitted.
// Otherwise it runs the Verify commands, and builds the reviewer's brief.
func (l *loop) critic(ctx context.Context, _ []string) (fields, error) {
	dirty, err := l.uncommitted(ctx)
	if err := cmp.Or(err, l.checkPosition(ctx)); err != nil {
		return nil, err
	}
	faults := l.unsound()
	for _, name := range dirty {
		faults = append(faults, name+" has changes that are not committed")
	}
	if err := refusal("Critic: fail. No reviewer is asked, because:", faults); err != nil {
		return nil, err
	}
	failed, account, err := l.verifyAll(ctx, l.item.tasks.Tasks)
	if err != nil {
		return nil, err
	}
	err = l.change(func() ([]edit, error) {
		l.ledger.noteTasks(l.item.tasks.Tasks)
		l.ledger.Evidence = &observations{failed, l.CheckMemory().Digest}
		return l.moveTo(contract.InReview)
	})
	var files []string
	for _, t := range l.item.tasks.Tasks {
		files = append(files, taskFile(l.item.id, t))
	}
	brief, briefErr := l.reviewerBrief(ctx, account)
	return fields{"brief": brief, "files": files}, cmp.Or(err, briefErr)
}

// unsound lists the faults that block acceptance of an item. Neither a reviewer nor a person can override them.
func (l *loop) unsound() []string {
	faults := slices.Concat(l.disagreement(), l.item.problems(), l.brokenPromises())
	if !l.isActive() {
		faults = append(faults, l.item.id+" is not the active work item")
	}
	if l.item.status == contract.Planned || l.item.status == contract.InProgress { // problems covers the others
		for _, t := range l.item.unfinished() {
			faults = append(faults, contract.At(t.File, 0, "it is not done"))
		}
	}
	return faults
}

// verifyAll runs the tasks' Verify commands on the work as it now stands.
func (l *loop) verifyAll(ctx context.Context, tasks []*contract.Task) (failed []string, account string, err error) {
	err = l.sealed(func() {
		for _, t := range tasks {
			v := l.verify(ctx, t)
			if !v.Passed {
				failed = append(failed, t.ID)
			}
			account += fmt.Sprintf("%s ran:\n%s\n%s\n", t.ID, strings.Join(t.Commands, "\n"), v)
			if !showsBehaviour(t) {
				account += "These commands only look at files, so they are no evidence of behaviour.\n"
			}
			account += "\n"
		}
	})
	return failed, account, cmp.Or(err, ctx.Err())
}

func showsBehaviour(t *contract.Task) bool {
	return slices.ContainsFunc(t.Commands, func(command string) bool { return !contract.OnlyLooks(command) })
}

// checkReport is the reviewer's gate. Its argument is a file with the reviewer's answer.
func (l *loop) checkReport(_ context.Context, args []string) (fields, error) {
	_, err := l.readReview(args[0])
	return nil, err
}

func (l *loop) readReview(file string) (*Review, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if l.ledger.Evidence == nil {
		return nil, fmt.Errorf("no review of %s has begun", l.item.id)
	}
	report, err := contract.ParseReport(string(text), l.item.id)
	if err := errors.Join(refusal("the task files must be put right:", append(l.unsound(), l.weakened()...)), err); err != nil {
		return nil, err
	}
	review := &Review{Report: *report, Text: string(text), Proposals: []Proposal{}, At: now()}
	for _, proposal := range report.Proposals {
		proposal.Digest = cmp.Or(proposal.Digest, l.ledger.Evidence.Memory)
		review.Proposals = append(review.Proposals, Proposal{Proposal: proposal})
	}
	return review, nil
}

// weakened reports the Verify commands that a reviewer has removed.
func (l *loop) weakened() (faults []string) {
	for _, id := range slices.Sorted(maps.Keys(l.ledger.Tasks)) {
		t := contract.Find(l.item.tasks.Tasks, id)
		for _, command := range l.ledger.Tasks[id].Commands {
			if t != nil && !slices.Contains(t.Commands, command) {
				faults = append(faults, contract.At(t.File, 0, "a reviewer may add to Verify, and may not take this out: "+command))
			}
		}
	}
	return faults
}

// report stores the reviewer's report, and returns the route that the work takes next.
func (l *loop) report(ctx context.Context, args []string) (fields, error) {
	review, err := l.readReview(args[0])
	if err != nil {
		return nil, err
	}
	repaired := slices.DeleteFunc(slices.Clone(l.item.tasks.Tasks), func(t *contract.Task) bool {
		return l.ledger.Tasks == nil || slices.Equal(t.Commands, l.ledger.Tasks[t.ID].Commands)
	})
	failed, _, err := l.verifyAll(ctx, repaired)
	if err != nil {
		return nil, err
	}
	l.overrule(review, slices.Compact(slices.Sorted(slices.Values(append(failed, l.ledger.Evidence.Failed...)))))
	err = l.note(func() {
		if l.ledger.Review, l.ledger.Tasks = review, nil; review.wants(contract.Planner) {
			l.ledger.noteTasks(l.item.tasks.Tasks)
		}
	})
	findings := review.Findings + "\n\nThe fix: " + review.fix()
	return fields{"route": review.Route, "findings": findings, "fix": review.fix(), "proposals": len(review.Proposals)}, err
}

// overrule changes an acceptance to revise if the rest of the report, or rein's own evidence, contradicts it.
func (l *loop) overrule(r *Review, failed []string) {
	revise := func(route, format string, args ...any) {
		r.Recommendation, r.Route, r.Overruled = contract.Revise, route, fmt.Sprintf(format, args...)
	}
	switch {
	case r.Lifecycle == contract.Blocked && r.Route != contract.Blocked:
		revise(contract.Blocked, "The reviewer found the lifecycle blocked: %s", r.Debugger)
	case r.Recommendation == contract.Revise:
	case r.Route != "none":
		revise(r.Route, "The report accepts the work, and yet routes it to %s: %s", r.Route, r.Debugger)
	case r.Critic != "pass":
		revise(contract.Planner, "The report accepts the work, and yet its critic failed. Mend the tasks.")
	case len(failed) > 0:
		revise(contract.Executor, "The Verify commands of %s fail on the finished work. Make them pass.", strings.Join(failed, ", "))
	case r.Gaps > 0:
		revise(contract.Planner, "The report accepts the work, and yet counts gaps in the evidence. Add a task that closes each.")
	case slices.ContainsFunc(l.declared(), codemap.IsProgram) && !slices.ContainsFunc(l.item.tasks.Tasks, showsBehaviour):
		revise(contract.Planner, "Code has changed, and every Verify command only looks at files. Add a task whose Verify runs it.")
	}
}

// complete marks the item complete, after a reviewer or a person has accepted it.
func (l *loop) complete(ctx context.Context, _ []string) (fields, error) {
	if err := l.checkPosition(ctx); err != nil {
		return nil, err
	}
	err := l.change(func() ([]edit, error) {
		faults, review := l.unsound(), l.ledger.Review
		switch {
		case review == nil || review.Answered || l.item.status != contract.InReview && l.item.status != contract.Complete:
			faults = append(faults, "the work as it stands has not been reviewed")
		case slices.ContainsFunc(review.Proposals, func(p Proposal) bool { return p.Decision == "" }):
			faults = append(faults, "a memory proposal has been neither applied nor declined")
		}
		if err := refusal(l.item.id+" cannot be completed:", faults); err != nil {
			return nil, err
		}
		l.ledger.Tasks = nil
		return l.moveTo(contract.Complete)
	})
	if err != nil {
		return nil, err
	}
	summary, err := l.summary(ctx)
	return fields{"summary": summary}, err
}
