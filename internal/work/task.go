package work

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"rein/internal/sys/paths"
	"rein/internal/work/contract"
)

// Judged is a result that passes or fails.
type Judged interface{ OK() bool }

// TaskSet is a work item's tasks, in the order of their names.
type TaskSet struct {
	Valid bool             `json:"valid"`
	Count int              `json:"task_count"`
	Tasks []*contract.Task `json:"tasks"`
	contract.Findings
}

// OK implements Judged.
func (s TaskSet) OK() bool { return s.Valid }

type judgedTask struct{ *contract.Task }

func (t judgedTask) OK() bool { return t.Valid }

type absentTask struct {
	Valid  bool     `json:"valid"`
	File   string   `json:"file"`
	Errors []string `json:"errors"`
}

func (absentTask) OK() bool { return false }

// ValidateTasks validates one task file, or all of a work item's tasks together with its plan.
func (p *Project) ValidateTasks(file, item string) (Judged, error) {
	if (file == "") == (item == "") {
		return nil, Refuse("INVALID_INPUT", "give either --file or --work-item")
	}
	if file == "" {
		id, err := itemID(item)
		if err != nil {
			return nil, err
		}
		return p.readTasks(id), nil
	}
	name := path.Base(strings.ReplaceAll(file, `\`, "/"))
	if !p.isSafe(file) || !paths.Exists(p.path(file)) {
		_, err := p.read(file)
		return absentTask{File: name, Errors: []string{explain(name, err)}}, nil
	}
	return judgedTask{p.readTask(file, "")}, nil
}

func (p *Project) readTask(name, item string) *contract.Task {
	base := path.Base(strings.ReplaceAll(name, `\`, "/"))
	file, err := p.read(name)
	if err != nil {
		return contract.Unreadable(base, err)
	}
	return contract.ParseTask(base, file.Text, item, p.isSafe)
}

func (p *Project) readTasks(item string) TaskSet {
	s := TaskSet{Tasks: []*contract.Task{}}
	s.Errors = []string{}
	entries, err := os.ReadDir(p.path(itemFile(item, "tasks")))
	for _, entry := range entries {
		switch name := entry.Name(); {
		case contract.IsTaskFile(name) && !entry.IsDir():
			s.add(p.readTask(itemFile(item, "tasks", name), item))
		case isLeftover(name):
			s.Warnings = append(s.Warnings, contract.At(name, 0, "it is left over from a write that was cut off, and can be deleted"))
		default:
			s.Errors = append(s.Errors, contract.At(name, 0, "tasks/ may hold only files named task-NN.md"))
		}
	}
	if err != nil {
		s.Errors = append(s.Errors, explain(itemFile(item, "tasks"), err))
	} else if s.Count == 0 {
		s.Errors = append(s.Errors, "tasks/ holds no task file")
	}
	_, disorder := contract.InOrder(s.Tasks)
	s.Errors = append(s.Errors, disorder...)
	if plan, err := p.read(itemFile(item, "plan.md")); err != nil {
		s.Errors = append(s.Errors, explain("plan.md", err))
	} else {
		s.Errors = append(s.Errors, contract.CheckPlan(plan.Text, s.Tasks)...)
	}
	s.Valid = len(s.Errors) == 0
	return s
}

func (s *TaskSet) add(t *contract.Task) {
	if twin := contract.Find(s.Tasks, t.ID); twin != nil {
		s.Errors = append(s.Errors, contract.At(t.File, 0, "it has the number of "+twin.File))
	}
	s.Tasks, s.Count = append(s.Tasks, t), s.Count+1
	s.Errors, s.Warnings = append(s.Errors, slices.Compact(slices.Clone(t.Errors))...), append(s.Warnings, t.Warnings...)
}

func isLeftover(name string) bool {
	task, isLock := strings.CutSuffix(name, ".lock")
	return isLock && contract.IsTaskFile(task) || strings.HasPrefix(name, ".saving-")
}

// Transitioned is the answer of TransitionTask.
type Transitioned struct {
	Transitioned bool   `json:"transitioned"`
	File         string `json:"file"`
	From         string `json:"from"`
	Status       string `json:"status"`
}

// TransitionTask changes a task's status. When a task starts, it also records the state that GateTask compares against.
func (p *Project) TransitionTask(ctx context.Context, file, status string) (*Transitioned, error) {
	if file == "" || status == "" {
		return nil, Refuse("INVALID_INPUT", "--file and --status are required")
	}
	name, err := p.writable(file)
	switch {
	case err != nil:
		return nil, err
	case !slices.Contains(contract.TaskStatuses, status):
		return nil, Refuse("INVALID_STATUS", "--status must be one of %s", strings.Join(contract.TaskStatuses, ", "))
	case paths.Exists(p.path(name)) && !contract.IsTaskFile(path.Base(name)):
		return nil, Refuse("INVALID_VALUE", "%s is not a task file: those are named task-NN.md", name)
	}
	done := &Transitioned{Transitioned: true, File: name, Status: status}
	err = p.locked(func() error {
		var change edit
		if change, done.From, err = p.transition(name, status); err != nil {
			return err
		}
		return p.save(change)
	})
	if err == nil && status == contract.InProgress {
		err = p.noteOutset(ctx, name)
	}
	return done, err
}

func (p *Project) transition(name, status string) (change edit, from string, err error) {
	d, err := p.frontMatterOf(name)
	if err != nil {
		return change, "", err
	}
	if err := taskLifecycle.check(name, d.Text("status"), status); err != nil {
		return change, "", err
	}
	change, err = d.with(field("status", status), stamp())
	return change, d.Text("status"), err
}

// waitingOn names the dependencies of a task that are not done.
func waitingOn(t *contract.Task, tasks []*contract.Task) (faults []string) {
	for _, id := range t.Dependencies {
		if dependency := contract.Find(tasks, id); dependency == nil || dependency.Status != contract.Done {
			faults = append(faults, contract.At(t.File, 0, fmt.Sprintf("it depends on %s, which is not done", id)))
		}
	}
	return faults
}
