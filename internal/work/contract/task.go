package contract

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"rein/internal/text/frontmatter"
	"rein/internal/text/plain"
)

// The statuses of the state, of work items and of tasks.
const (
	Ready      = "ready"
	Planned    = "planned"
	InProgress = "in-progress"
	InReview   = "in-review"
	Complete   = "complete"
	Todo       = "todo"
	Done       = "done"
	Blocked    = "blocked"
)

// TaskStatuses are those that a task can have.
var TaskStatuses = []string{Todo, InProgress, Done, Blocked}

const dependsLabel = "**Depends on:**"

var (
	taskName      = plain.Pattern(`(?i)^task-(\d\d)\.md$`)
	step          = plain.Pattern(`(?i)^(### step|\d+[.)]\s)`)
	drivePath     = plain.Pattern(`^[A-Za-z]:[/\\]`)
	commitSubject = plain.Pattern(`^[A-Za-z][A-Za-z0-9-]*\((work-item-\d{3}-task-\d\d)\): +\S`)
)

// Task is a task file. Its JSON is that of `task validate`.
type Task struct {
	Valid         bool     `json:"valid"`
	File          string   `json:"file"`
	Status        Optional `json:"status"`
	Number        *int     `json:"task_number"`
	Confidence    Optional `json:"confidence"`
	Complexity    Optional `json:"complexity"`
	VerifyCommand Optional `json:"verifyCommand"`
	VerifyText    Optional `json:"verify_text"`
	DoneCondition Optional `json:"done_condition"`
	Files         []string `json:"files"`
	Dependencies  []string `json:"dependencies"`
	CommitMessage Optional `json:"commitMessage"`
	Findings

	ID       string   `json:"-"` // such as task-01
	Title    string   `json:"-"`
	Text     string   `json:"-"`
	Commands []string `json:"-"` // all that Verify runs, in order

	plannersReturn *section
}

// IsTaskFile reports whether a file has a task's name.
func IsTaskFile(name string) bool { return taskName().MatchString(name) }

// Unreadable is the task of a file that could not be read.
func Unreadable(name string, err error) *Task {
	t := newTask(name)
	t.Errors = append(t.Errors, Explain(name, err))
	return t
}

func newTask(name string) *Task {
	t := &Task{File: name, Files: []string{}, Dependencies: []string{}, Findings: findingsOf(name)}
	if match := taskName().FindStringSubmatch(name); match != nil {
		number, _ := strconv.Atoi(match[1]) // it is two digits
		t.Number, t.ID = &number, "task-"+match[1]
	} else {
		t.fail(0, "the name must be task-NN.md")
	}
	return t
}

// ParseTask reads a task of a work item, which may be "". safe tells whether a path stays in the project.
func ParseTask(name, text, item string, safe func(path string) bool) *Task {
	t := newTask(name)
	t.Text = text
	document, err := frontmatter.Parse(name, text)
	if t.Status = Optional(document.Text("status")); err != nil {
		t.Errors = append(t.Errors, Explain(name, err))
	} else if !slices.Contains(TaskStatuses, string(t.Status)) {
		t.fail(document.Line("status"), "status must be one of %s", strings.Join(TaskStatuses, ", "))
	}
	lines := t.linesOf(document.Body, document.BodyLine)
	sections := t.readSections(lines)
	t.plannersReturn = sections["Return"]
	t.readLabels(sections["Context"])
	t.readFiles(sections["Files"], safe)
	t.readVerify(sections["Verify"])
	t.readDoneCondition(sections["Done Condition"])
	t.readDependencies(lines)
	t.readCommitMessage(sections["Commit Message"], item)
	if i := slices.IndexFunc(lines, func(l line) bool { level, _ := l.heading(); return level == 1 }); i >= 0 {
		t.Title = titleOf(lines[i].text)
	}
	t.Valid = len(t.Errors) == 0
	return t
}

// Brief returns the task's text for a prompt. It omits the planner's Return section, which holds unapproved proposals.
func (t *Task) Brief() string {
	lines := strings.Split(t.Text, "\n")
	if s := t.plannersReturn; s != nil {
		lines = slices.Delete(lines, s.line-1, s.line+len(s.lines))
	}
	return strings.Join(lines, "\n")
}

var titleLead = plain.Pattern(`(?i)^#\s+(work item \d+\s*\S\s*)?(task \d+\s*[:—-]\s*)?`)

func titleOf(heading string) string {
	return strings.TrimSpace(titleLead().ReplaceAllString(heading, ""))
}

func (t *Task) readSections(lines []line) map[string]*section {
	sections, repeated := sectionsOf(lines)
	for _, s := range repeated {
		t.fail(s.line, "the section ## %s is repeated", s.title)
	}
	for _, title := range []string{"Context", "Implementation Steps", "Files", "Verify", "Done Condition"} {
		if sections[title] == nil {
			t.fail(0, "the section ## %s is missing", title)
		}
	}
	for _, title := range []string{"Context", "Read First", "Scope"} {
		if s := sections[title]; s != nil && len(s.content()) == 0 {
			t.fail(s.line, "## %s is empty", title)
		}
	}
	isStep := func(l line) bool { return step().MatchString(l.text) }
	if s := sections["Implementation Steps"]; s != nil && !slices.ContainsFunc(s.content(), isStep) {
		t.fail(s.line, `## Implementation Steps has no step: start a line with "1. " or "### Step"`)
	}
	return sections
}

func (t *Task) readLabels(context *section) {
	var at int
	t.Confidence, at = t.label(context, "Confidence", "HIGH", "MEDIUM", "LOW")
	t.Complexity, _ = t.label(context, "Complexity", "simple", "moderate", "complex")
	reasoned := slices.ContainsFunc(context.content(), func(l line) bool {
		reason, found := cutLabel(l.text, "**Reason:**")
		return found && !isPlaceholder(reason)
	})
	if t.Confidence != "" && t.Confidence != "HIGH" && !reasoned {
		t.fail(at, "a confidence of %s needs a **Reason:** line", t.Confidence)
	}
}

func (t *Task) label(context *section, name string, values ...string) (value Optional, line int) {
	label := "**" + name + ":**"
	for _, l := range context.content() {
		if !strings.Contains(strings.ToLower(l.text), strings.ToLower(label)) {
			continue
		}
		given, _ := cutLabel(l.text, label)
		if i := slices.IndexFunc(values, func(v string) bool { return strings.EqualFold(v, given) }); i >= 0 {
			return Optional(values[i]), l.number
		}
		t.fail(l.number, "%s must be alone on its line, with one of %s", label, strings.Join(values, ", "))
	}
	return "", 0
}

func (t *Task) readFiles(s *section, safe func(string) bool) {
	seen := map[string]bool{}
	for _, l := range s.content() {
		if l.looksLikeFence() || hasPrefix(l.text, "##", "**") { // The format skips these, whether or not they are headings.
			continue
		}
		file := strings.ReplaceAll(bare(l.text), `\`, "/")
		folded := strings.ToLower(path.Clean(file))
		switch {
		case isPlaceholder(file):
			t.fail(l.number, "the file %q is a placeholder", file)
		case path.IsAbs(file) || drivePath().MatchString(file) || slices.Contains(strings.Split(file, "/"), ".."):
			t.fail(l.number, "the file %q must be relative to the project, with no ..", file)
		case !safe(file):
			t.fail(l.number, "the file %q leads outside the project", file)
		case folded == ".flow/state.md" || folded == ".flow/memory.md":
			t.fail(l.number, "the file %q is protected: only rein writes it", file)
		case seen[folded]:
			t.fail(l.number, "the file %q is repeated", file)
		default:
			seen[folded] = true
			t.Files = append(t.Files, file)
		}
	}
	if s != nil && len(t.Files) == 0 {
		t.fail(s.line, "## Files names no file")
	}
}

func (t *Task) readDoneCondition(s *section) {
	if s == nil {
		return
	}
	lines := s.content()
	t.DoneCondition = Optional(join(lines, " "))
	own := slices.DeleteFunc(lines, func(l line) bool { _, depends := cutLabel(l.text, dependsLabel); return depends })
	if !IsBinary(string(t.DoneCondition)) {
		t.fail(s.line, "## Done Condition is not binary: %s", BinaryHint)
	} else if !isWorded(join(own, " "), trulyBinary()) {
		t.warn(s.line, "## Done Condition only looks binary: %s", BinaryHint)
	}
}

func (t *Task) readDependencies(lines []line) {
	var declared []line
	for _, l := range lines {
		if value, found := cutLabel(strings.TrimSpace(l.text), dependsLabel); found {
			declared = append(declared, line{number: l.number, text: strings.ToLower(value)})
		}
	}
	if len(declared) == 0 {
		t.fail(0, "the line %s is missing: give none, or tasks such as task-01", dependsLabel)
		return
	}
	for _, l := range declared[1:] {
		t.fail(l.number, "%s is repeated", dependsLabel)
	}
	first := declared[0]
	if first.text == "" || first.text == "none" {
		return
	}
	for id := range strings.SplitSeq(first.text, ",") {
		switch id = strings.TrimSpace(id); {
		case !IsTaskFile(id + ".md"):
			t.fail(first.number, "the dependency %q is not of the form task-NN", id)
		case slices.Contains(t.Dependencies, id):
			t.fail(first.number, "the dependency %s is repeated", id)
		default:
			t.Dependencies = append(t.Dependencies, id)
		}
	}
}

func (t *Task) readCommitMessage(s *section, item string) {
	scope := item + "-" + t.ID
	if item != "" && t.ID != "" {
		t.CommitMessage = Optional(fmt.Sprintf("chore(%s): complete task", scope))
	}
	for _, l := range s.content() {
		message := bare(l.text)
		if isPlaceholder(message) || l.looksLikeFence() {
			continue
		}
		t.CommitMessage = Optional(message)
		if match := commitSubject().FindStringSubmatch(message); match == nil {
			t.fail(l.number, "the commit message must read type(work-item-NNN-task-NN): text")
		} else if item != "" && match[1] != scope {
			t.fail(l.number, "the commit message names %s, and this is %s", match[1], scope)
		}
		return
	}
}
