package builder

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rein/internal/run/record"
	"rein/internal/sys/proc"
	"rein/internal/text/textfile"
)

const starterFlow = `# ` + "`rein catalog`" + ` lists every key that a flow can have.
description: Do a task, and have the work reviewed
max_cost: 2   # US dollars, for the whole run
send_backs: 2 # how often the reviewer may return the work

steps:
  - role: worker # its prompt is worker.md
    model: mid
    # A gate holds the step to a program's judgement, and repair lets it try again:
    # gates:
    #   - {gate: command, command: make test}
    # repair: 1

  - role: reviewer
    model: high
    tools: [read, grep]
    on_redo: worker
`

const starterWorker = `Do this task in the current folder:

{{ task }}

Read the code around what you change, follow its conventions, and change no more than the task needs. Run the
project's tests if it has any. Then say what you changed, in which files, and how you know that it works.
`

const starterReviewer = `Review the work that was done on this task:

{{ task }}

Read the files themselves, and do not take the report's word for them. Name only what must change: a defect, or a
part of the task that is not done, each with its file and line.

Begin your answer with the line "VERDICT: ok" if nothing must change, and "VERDICT: redo" if something must.
`

// Created is a flow that has just been written.
type Created struct {
	Name  string              `json:"name"`
	Dir   string              `json:"dir"`
	Files []string            `json:"files"`
	Next  []record.Suggestion `json:"next"`
}

// NewFlow writes a starter flow in the folder of flows. It overwrites nothing.
func (svc *Service) NewFlow(name string) (*Created, error) {
	files := map[string]string{"flow.yaml": starterFlow, "worker.md": starterWorker, "reviewer.md": starterReviewer}
	created, err := svc.create(name, files, record.Suggestion{To: "rehearse it at no cost", Command: "--provider fake --task 'Say hello'"})
	if err != nil {
		return nil, err
	}
	return created, svc.trustEdit(created.Dir, nil)
}

// create writes a flow, and suggests a check and then a run with the flags in try.
func (svc *Service) create(name string, files map[string]string, try record.Suggestion) (*Created, error) {
	created, err := svc.writeFlow(name, files)
	if err != nil {
		return nil, err
	}
	if svc.Runs.Flows != "" || svc.Runs.NoProject { // its name alone would not find it
		name = proc.Quote(created.Dir)
	}
	created.Next = []record.Suggestion{
		{To: "check it after an edit", Command: "rein check " + name},
		{To: try.To, Command: "rein run " + name + " " + try.Command},
	}
	return created, nil
}

// placeFor returns the folder for a new flow, which does not exist yet.
func (svc *Service) placeFor(name string) (string, error) {
	if !regexp.MustCompile(`^[\pL\pN][\pL\pM\pN_-]*$`).MatchString(name) {
		return "", fmt.Errorf("%q cannot name a flow; use letters, digits, - and _, and start with a letter or digit", name)
	}
	dir := filepath.Join(cmp.Or(svc.Runs.Flows, svc.Runs.Abs("flows")), name)
	if _, err := os.Lstat(dir); err == nil {
		return "", fmt.Errorf("%s already exists, and is left as it is; choose another name", svc.Runs.Relative(dir))
	}
	return dir, svc.hidesNone(name, false)
}

// hidesNone refuses a name that leads to a flow of the project, or to a built-in one, in any format or letter case.
func (svc *Service) hidesNone(name string, builtin bool) error {
	for _, at := range svc.Runs.Finder().All() {
		if at.Builtin != builtin || !strings.EqualFold(at.Name, name) {
			continue
		}
		if builtin {
			return fmt.Errorf("a new flow would hide the built-in flow %s; choose another name, or make a copy of that one",
				at.Name)
		}
		return fmt.Errorf("%s already has the name %s, and one of the two would be hidden; choose another name",
			svc.Runs.Relative(at.Path), at.Name)
	}
	return nil
}

// writeFlow makes a flow's folder with all its files, or leaves nothing.
func (svc *Service) writeFlow(name string, files map[string]string) (*Created, error) {
	dir, err := svc.placeFor(name)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return nil, fmt.Errorf("making the folder of flows: %w", err)
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return nil, fmt.Errorf("making the flow's folder: %w", err)
	}
	created := &Created{Name: name, Dir: dir}
	for _, file := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(dir, file)
		if err := textfile.Replace(path, []byte(files[file])); err != nil {
			return nil, errors.Join(err, os.RemoveAll(dir))
		}
		created.Files = append(created.Files, svc.Runs.Relative(path))
	}
	return created, nil
}
