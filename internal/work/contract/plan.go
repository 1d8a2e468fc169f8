package contract

import (
	"fmt"
	"slices"
	"strings"
)

var mention = lazy(`(?im)\btask-(\d\d)\b|^#{2,4}[ \t]+task[ \t]+(\d\d)\b`)

// CheckPlan holds a plan to its tasks: it mentions each of them, and no other.
func CheckPlan(plan string, tasks []*Task) []string {
	f := findingsOf("plan.md")
	if strings.TrimSpace(plan) == "" {
		f.fail(0, "it is blank")
		return f.Errors
	}
	mentioned := map[string]bool{}
	for _, l := range linesOf(plan, 1) {
		for _, match := range mention().FindAllStringSubmatch(l.text, -1) {
			id := "task-" + match[1] + match[2]
			if !mentioned[id] && Find(tasks, id) == nil {
				f.fail(l.number, "it mentions %s, which does not exist", id)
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

// InOrder puts each task after those that it depends on, and says what prevents that.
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

// Terms are what a work item is to achieve.
type Terms struct {
	Goal          string `json:"goal"`
	Constraints   string `json:"constraints"`
	DoneCondition string `json:"done_condition"`
}

// ParseTerms reads the body of work-item.md, which starts on the given line.
func ParseTerms(body string, line int) (terms Terms, errors []string) {
	f := findingsOf("work-item.md")
	sections, _ := sectionsOf(linesOf(body, line))
	read := func(title string) string {
		s := sections[title]
		text := join(s.content(), " ")
		switch {
		case s == nil:
			f.fail(0, "the section ## %s is missing", title)
		case text == "":
			f.fail(s.line, "## %s is empty", title)
		case title == "Done Condition" && !IsBinary(text):
			f.fail(s.line, "## Done Condition is not binary: %s", BinaryHint)
		}
		return text
	}
	terms = Terms{Goal: read("Goal"), Constraints: read("Constraints"), DoneCondition: read("Done Condition")}
	return terms, f.Errors
}

// Faults is what keeps the terms from making a work item.
func (t Terms) Faults() (faults []string) {
	for _, term := range [][2]string{{"goal", t.Goal}, {"constraints", t.Constraints}, {"done_condition", t.DoneCondition}} {
		switch name, text := term[0], strings.TrimSpace(term[1]); {
		case IsPlaceholder(text):
			faults = append(faults, name+" is required, and cannot be a placeholder")
		case strings.ContainsAny(text, "\r\n\x00"):
			faults = append(faults, name+" must be a single line")
		case !isContent(text) || hasPrefix(text, "## ", "##\t"):
			faults = append(faults, name+" cannot start with >, <!-- or ##")
		case name == "done_condition" && !IsBinary(text):
			faults = append(faults, name+" is not binary: "+BinaryHint)
		}
	}
	return faults
}

// Markdown is the body of a new work-item.md.
func (t Terms) Markdown(number string) string {
	return fmt.Sprintf("# Work Item %s — %s\n\n## Goal\n%[2]s\n\n## Constraints\n%s\n\n## Done Condition\n%s\n",
		number, strings.TrimSpace(t.Goal), strings.TrimSpace(t.Constraints), strings.TrimSpace(t.DoneCondition))
}
