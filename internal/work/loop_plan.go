package work

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"rein/internal/sys/paths"
	"rein/internal/text/frontmatter"
	"rein/internal/work/contract"
)

// open checks the item's records, and reports whether the planner must run.
func (l *loop) open(ctx context.Context, _ []string) (fields, error) {
	planned := l.item.status == contract.Planned
	plan := planned && len(l.planFaults()) > 0 || l.ledger.Review.wants(contract.Planner)
	faults := l.disagreement()
	if !plan && !planned {
		faults = slices.Concat(faults, l.item.problems(), l.brokenPromises())
	}
	if err := cmp.Or(refusal(l.item.id+" is not sound, so no agent is asked:", faults), l.checkPosition(ctx)); err != nil {
		return nil, err
	}
	brief, err := l.plannerBrief(ctx)
	if err == nil && plan && l.ledger.Tasks == nil {
		err = l.note(func() { l.ledger.noteTasks(l.item.tasks.Tasks) })
	}
	return fields{"plan": plan, "brief": brief}, err
}

func (l *loop) checkPlan(context.Context, []string) (fields, error) {
	return nil, refusal("the plan is not valid:", l.planFaults())
}

func (l *loop) planFaults() []string {
	faults := slices.Concat(l.item.tasks.Errors, l.brokenPromises())
	for _, t := range l.item.unfinished() {
		for _, file := range t.Files {
			local, _ := l.local(file) // validated when the task was parsed
			if top, _, _ := strings.Cut(strings.ToLower(local), "/"); top == flowDir || top == ".git" {
				faults = append(faults, contract.At(t.File, 0, fmt.Sprintf("no task may change %s, which is in %s", file, top)))
			} else if strings.HasSuffix(file, "/") || paths.IsFolder(l.path(file)) {
				faults = append(faults, contract.At(t.File, 0, file+" is a folder: name each file"))
			}
		}
	}
	return faults
}

// brokenPromises reports tasks whose status an agent has changed, and started tasks that an agent has removed.
func (l *loop) brokenPromises() (faults []string) {
	before := l.ledger.Tasks
	for _, t := range l.item.tasks.Tasks {
		if was := cmp.Or(before[t.ID].Status, contract.Todo); before != nil && t.Status != was && t.Status != "" {
			faults = append(faults, contract.At(t.File, 0, fmt.Sprintf("its status must be %s: only rein changes a status", was)))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(before)) {
		if before[id].Status != contract.Todo && contract.Find(l.item.tasks.Tasks, id) == nil {
			faults = append(faults, fmt.Sprintf("%s.md: it is %s, and may not be removed", id, before[id].Status))
		}
	}
	return faults
}

// queue starts work on the item, and lists its open tasks in dependency order.
func (l *loop) queue(ctx context.Context, _ []string) (fields, error) {
	if err := cmp.Or(l.checkPosition(ctx), l.checkReady(ctx)); err != nil {
		return nil, err
	}
	if err := l.change(l.setGoing); err != nil {
		return nil, err
	}
	open := []string{}
	for _, t := range l.item.unfinished() {
		open = append(open, t.ID)
	}
	return fields{"open": open}, nil
}

func (l *loop) checkReady(ctx context.Context) error {
	faults := slices.Concat(l.disagreement(), l.planFaults())
	for _, t := range l.item.unfinished() {
		if t.Status == contract.Blocked {
			faults = append(faults, fmt.Sprintf("%s is blocked; once it need not be, run `rein work task transition --file %s --status todo --actor flow`",
				t.ID, taskFile(l.item.id, t)))
		}
	}
	if l.item.status == contract.Planned {
		dirty, err := l.uncommitted(ctx)
		if err != nil {
			return err
		}
		for _, name := range dirty {
			faults = append(faults, name+" has uncommitted changes, which a task's commit would take with it: stash them")
		}
	}
	return refusal("the tasks cannot begin:", faults)
}

// uncommitted lists the changed files that any task declares.
func (l *loop) uncommitted(ctx context.Context) (dirty []string, err error) {
	at := l.placeFiles(l.declared())
	for _, r := range at.repositories {
		changed, err := r.Changed(ctx)
		if err != nil {
			return nil, err
		}
		dirty = append(dirty, slices.DeleteFunc(changed, func(name string) bool { return !slices.Contains(at.files[r.Root], name) })...)
	}
	return dirty, nil
}

func (l *loop) declared() (files []string) {
	for _, t := range l.item.tasks.Tasks {
		for _, file := range t.Files {
			if file = path.Clean(file); !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	return files
}

func (l *loop) setGoing() (edits []edit, err error) {
	count, review := l.item.tasks.Count, l.ledger.Review
	if review.wants(contract.Executor) {
		if edits, err = l.fixTask(review); err != nil {
			return nil, err
		}
		count++
	}
	if l.ledger.Tasks = nil; review != nil {
		review.Answered = true
	}
	if l.item.status == contract.Planned {
		l.ledger.Base = new(l.expectation())
	}
	status := contract.InProgress
	if l.item.status == contract.InReview && len(edits)+len(l.item.unfinished()) == 0 {
		status = contract.InReview
	}
	var more []frontmatter.Field
	if l.item.counted() {
		more = append(more, field("task_count", count))
	}
	moved, err := l.moveTo(status, more...)
	return append(edits, moved...), err
}
