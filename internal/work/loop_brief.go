package work

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"rein/internal/text/patch"
	"rein/internal/work/contract"
)

// These limit the bytes of the map and of a diff in a prompt. An agent can read the rest from the files.
const (
	mapInBrief  = 16 << 10
	diffInBrief = 96 << 10
)

// brief builds the prompt text that describes a work item to an agent. It records the first error.
type brief struct {
	*loop
	text strings.Builder
	err  error
}

func (b *brief) add(heading, text string) {
	if text = strings.TrimSpace(text); text != "" {
		fmt.Fprintf(&b.text, "--- %s ---\n%s\n\n", heading, text)
	}
}

func (l *loop) newBrief() *brief {
	b := &brief{loop: l}
	b.add("the work item, "+itemFile(l.item.id, "work-item.md"), l.item.Body)
	_, memory, err := l.readMemory()
	if b.err = err; err == nil {
		b.add("what a person has approved as true of this project, with the digest "+memory.Digest, memory.Text)
	}
	return b
}

func (b *brief) addPlan() {
	name := itemFile(b.item.id, "plan.md")
	if plan, err := b.read(name); err == nil { // there is none before the planner
		b.add("the plan, "+name, plan.Text)
	}
}

func (b *brief) addTasks(ctx context.Context, tasks ...*contract.Task) {
	for _, t := range tasks {
		b.add("the task "+taskFile(b.item.id, t), t.Brief())
		warnings, err := b.neverCommitted(ctx, t)
		b.err = cmp.Or(b.err, err)
		b.add("warnings about "+t.ID, strings.Join(slices.Concat(t.Warnings, warnings), "\n"))
	}
}

// addMap indexes the project again, so that neither the agent nor map.json is left with a stale map.
func (b *brief) addMap(ctx context.Context) {
	m, err := b.refreshMap(ctx)
	if b.err = cmp.Or(b.err, err); err == nil {
		b.add("the project's files and symbols", m.Outline(mapInBrief, b.declared()))
	}
}

func (b *brief) addChanges(ctx context.Context) {
	base := cmp.Or(b.ledger.Base, &b.item.baseline)
	for _, at := range base.Repositories {
		r, found := b.repositoryOf(*base, at)
		if !found {
			continue
		}
		diff, err := patch.Abridge(diffInBrief, func(w io.Writer) error { return r.Diff(ctx, string(at.Head), w) })
		if err != nil {
			diff = "It could not be made: " + err.Error()
		}
		b.add(fmt.Sprintf("the work, as `git diff %s HEAD` in %s", at.Head, at.Root), cmp.Or(diff, "Nothing has changed."))
		changed, err := r.Changed(ctx)
		var others []string
		for _, name := range changed {
			if !b.isRecord(r.Root+"/"+name) && len(others) < 100 {
				others = append(others, name)
			}
		}
		b.err = cmp.Or(b.err, err)
		b.add("uncommitted files, which are not part of the work", strings.Join(others, "\n"))
	}
}

func (l *loop) plannerBrief(ctx context.Context) (string, error) {
	b := l.newBrief()
	b.addMap(ctx)
	if l.item.tasks.Count > 0 {
		b.add("what is wrong with the tasks that are there", strings.Join(l.planFaults(), "\n"))
	}
	if review := l.ledger.Review; review.wants(contract.Planner) {
		b.add("the review that sent the work back", review.Findings+"\n"+review.Overruled)
	}
	return b.text.String(), b.err
}

func (l *loop) executorBrief(ctx context.Context, t *contract.Task) (string, error) {
	b := l.newBrief()
	b.addPlan()
	b.addTasks(ctx, t)
	return b.text.String(), b.err
}

func (l *loop) reviewerBrief(ctx context.Context, evidence string) (string, error) {
	b := l.newBrief()
	b.addPlan()
	b.addTasks(ctx, l.item.tasks.Tasks...)
	b.addChanges(ctx)
	b.add("what rein saw when it ran the Verify commands on the finished work", evidence)
	b.addMap(ctx)
	if review := l.ledger.Review; review != nil && review.Recommendation == contract.Revise {
		b.add("the last review's findings", review.Findings+"\n"+review.Overruled)
	}
	return b.text.String(), b.err
}
