package contract

import (
	"fmt"
	"slices"
	"strings"

	"rein/internal/text/plain"
)

var mention = plain.Pattern(`(?im)\btask-(\d\d)\b|^#{2,4}[ \t]+task[ \t]+(\d\d)\b`)

// CheckPlan checks that a plan mentions each of its tasks, and no other.
func CheckPlan(plan string, tasks []*Task) []string {
	f := findingsOf("plan.md")
	if strings.TrimSpace(plan) == "" {
		f.fail(0, "it is blank")
		return f.Errors
	}
	mentioned := map[string]bool{}
	for i, text := range strings.Split(plan, "\n") {
		for _, match := range mention().FindAllStringSubmatch(text, -1) {
			id := "task-" + match[1] + match[2]
			if !mentioned[id] && Find(tasks, id) == nil {
				f.fail(i+1, "it mentions %s, which does not exist", id)
			}
			mentioned[id] = true
		}
	}
	for _, t := range tasks {
		if !mentioned[t.ID] {
			f.fail(0, "it does not mention %s", t.ID)
		}
	}
	return f.Errors
}

// Find returns the task that has an id, or nil.
func Find(tasks []*Task, id string) *Task {
	if i := slices.IndexFunc(tasks, func(t *Task) bool { return t.ID == id }); i >= 0 {
		return tasks[i]
	}
	return nil
}

// InOrder sorts tasks so that each follows its dependencies, and reports cycles and missing dependencies.
func InOrder(tasks []*Task) (ordered []*Task, errors []string) {
	var visit func(t *Task, trail []string)
	visit = func(t *Task, trail []string) {
		if i := slices.Index(trail, t.ID); i >= 0 {
			errors = append(errors, At(t.File, 0, "the dependencies form a cycle: "+strings.Join(trail[i:], " -> ")+" -> "+t.ID))
			return
		}
		if slices.Contains(ordered, t) {
			return
		}
		for _, id := range t.Dependencies {
			if dependency := Find(tasks, id); dependency != nil {
				visit(dependency, append(trail, t.ID))
			} else {
				errors = append(errors, At(t.File, 0, fmt.Sprintf("it depends on %s, which does not exist", id)))
			}
		}
		ordered = append(ordered, t)
	}
	for _, t := range tasks {
		visit(t, nil)
	}
	return ordered, errors
}
