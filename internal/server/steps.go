package server

import (
	"net/http"
	"slices"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/run"
	"rein/internal/run/record"
)

// mostPasses bounds the passes that come with a step.
const mostPasses = 100

// parentOf is the path of the step that this one is an item of, or in whose sub-flow it is.
func parentOf(step record.Step) string {
	if step.Item != nil {
		return step.ID
	}
	return scopeOf(step.Path)
}

// scopeOf is the path of the call of the sub-flow that holds a step, and empty at the top.
func scopeOf(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 0)] }

// branch is a step, with the states of the items or steps directly inside it. Its USD includes all that is inside.
type branch struct {
	record.Step
	Inside map[protocol.Status]int `json:"inside,omitempty"`
}

// branches returns the steps that keep accepts, in the run's order.
func branches(shown *run.Shown, keep func(record.Step) bool) []branch {
	list, index := []branch{}, map[string]int{}
	for _, step := range shown.Steps {
		if keep(step) {
			index[step.Path] = len(list)
			list = append(list, branch{Step: step})
		}
		if i, ok := index[parentOf(step)]; ok {
			if list[i].Inside == nil {
				list[i].Inside = map[protocol.Status]int{}
			}
			list[i].Inside[step.Status]++
		}
		for outer := range holders(step.Path) {
			if i, ok := index[outer]; ok {
				list[i].USD += step.USD
			}
		}
	}
	return list
}

// mustHave refuses a path that is given and names no step.
func mustHave(shown *run.Shown, path string) error {
	if path == "" || slices.ContainsFunc(shown.Steps, func(step record.Step) bool { return step.Path == path }) {
		return nil
	}
	return noStep(shown, path)
}

func noStep(shown *run.Shown, path string) error {
	return refuse(http.StatusNotFound, "run %s has no step %q", shown.ID, path)
}

type stepList struct {
	Steps []branch `json:"steps"`
	Total int      `json:"total"`
}

func listSteps(r *http.Request, shown *run.Shown) (*stepList, error) {
	parent := r.URL.Query().Get("parent")
	statuses, err := run.ParseStepStatuses(repeated(r, "status"))
	if err != nil {
		return nil, err
	}
	if err := mustHave(shown, parent); err != nil {
		return nil, err
	}
	steps := branches(shown, func(step record.Step) bool {
		return (parent == "" || parentOf(step) == parent) && (len(statuses) == 0 || slices.Contains(statuses, step.Status))
	})
	offset, limit, err := paging(r, 100)
	return &stepList{part(steps, offset, limit), len(steps)}, err
}

type stepDetail struct {
	Step    branch        `json:"step"`
	Parent  string        `json:"parent"`
	Waiting []waiting     `json:"waiting"`
	Passes  []record.Pass `json:"passes"` // the latest
}

func showStep(r *http.Request, shown *run.Shown) (*stepDetail, error) {
	path := r.URL.Query().Get("path")
	found := branches(shown, func(step record.Step) bool { return step.Path == path })
	if len(found) == 0 {
		return nil, noStep(shown, path)
	}
	passes := []record.Pass{}
	for _, p := range shown.Passes {
		if p.Path == path {
			passes = append(passes, p)
		}
	}
	waits, err := waitingOf(shown, slices.DeleteFunc(slices.Clone(shown.Waiting), func(w record.Waiting) bool { return w.Step != path }))
	return &stepDetail{
		Step: found[0], Parent: parentOf(found[0].Step), Waiting: waits,
		Passes: passes[max(len(passes)-mostPasses, 0):],
	}, err
}
