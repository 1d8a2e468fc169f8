package flows

import (
	"cmp"
	"fmt"
	"os"

	"rein/internal/flow"
	"rein/internal/flow/timetable"
	"rein/internal/format"
	"rein/internal/format/phases"
)

// Listed is a flow in brief.
type Listed struct {
	format.Location
	Description string   `json:"description"`
	Steps       int      `json:"steps"`
	Roles       []string `json:"roles"`
	NeedsTask   bool     `json:"needs_task"`
	Inputs      []Input  `json:"inputs"`
	Schedule    []string `json:"schedule"`        // its day and its cron lines
	Error       string   `json:"error,omitempty"` // the first, if it cannot be read
}

// Input is a value that a flow takes.
type Input struct {
	Name        string  `json:"name"`
	Default     *string `json:"default"` // null makes it required
	Description string  `json:"description"`
}

// List describes every flow that has a name, also those that cannot be read.
func (svc *Service) List() ([]Listed, error) {
	if svc.Runs.Flows != "" {
		if _, err := os.ReadDir(svc.Runs.Flows); err != nil {
			return nil, fmt.Errorf("--flows must name a folder of flows: %w", err)
		}
	}
	finder, flows := svc.Runs.Finder(), []Listed{}
	for _, at := range finder.List() {
		f, problems := finder.Load(at)
		listed := listingOf(at, f)
		if at.Format == format.FLW {
			listed.Description = "A .flw file, which can be checked and drawn but not run"
		} else if problem, found := problems.FirstError(); found {
			listed.Error = fmt.Sprintf("%s: %s", problem.Pos, problem.Message)
		}
		flows = append(flows, listed)
	}
	return flows, nil
}

func listingOf(at format.Location, f *flow.Flow) Listed {
	l := Listed{
		Location: at, Description: cmp.Or(f.Description, f.Title), Steps: len(f.Steps), NeedsTask: f.UsesTask(),
		Roles: []string{}, Inputs: []Input{}, Schedule: []string{},
	}
	for _, step := range f.Steps {
		if step.Agent != nil && step.Agent.Role != "" {
			l.Roles = append(l.Roles, step.Agent.Role)
		}
	}
	if at.Format == format.Phases {
		l.Roles = append(l.Roles, phases.Roles(f)...)
	}
	for _, input := range f.Inputs {
		l.Inputs = append(l.Inputs, Input{input.Name, input.Default, input.Description})
	}
	if f.Day.Text != "" {
		l.Schedule = append(l.Schedule, f.Day.Text)
	}
	for _, trigger := range f.Triggers {
		if !trigger.Disabled {
			l.Schedule = append(l.Schedule, timetable.Line{Cron: trigger.Cron, Timezone: trigger.Timezone}.String())
		}
	}
	return l
}
