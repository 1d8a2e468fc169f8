package schedulerun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/schedule"
)

// ErrNoJob is wrapped by the error for an id that List does not have.
var ErrNoJob = errors.New("there is no job")

// listed finds a job by its id alone. Unlike named, it takes no flow's path.
func (s *Service) listed(state *schedule.State, id string) (*schedule.Job, error) {
	if job := state.Job(id); job != nil {
		return job, nil
	}
	if job := (&schedule.State{Jobs: s.candidates(state)}).Job(id); job != nil {
		return job, nil
	}
	return nil, fmt.Errorf("%w %q; `rein schedule` lists the jobs", ErrNoJob, id)
}

// Job returns the job that List has under an id.
func (s *Service) Job(id string) (*schedule.Job, error) {
	state, err := s.store.Read()
	if err != nil {
		return nil, err
	}
	return s.listed(state, id)
}

// Outlook is what a job's next run would be given.
type Outlook struct {
	MaxCost meter.Money // zero if no step costs anything
	Workdir string
	Tools   []flow.Tool // of a recipe's agent
	Flow    *flow.Flow  // nil for a recipe's job
	Launch  schedule.Options
}

// Outlook describes a job for a person who is about to enable or start it. It stores nothing.
func (s *Service) Outlook(id string) (*Outlook, error) {
	job, err := s.Job(id)
	if err != nil {
		return nil, err
	}
	if job, err = s.asIfEnabled(*job, run.Start{}); err != nil {
		return nil, err
	}
	start, err := (&jobRunner{Service: s}).startOf(*job)
	if err != nil {
		return nil, err
	}
	prepared, err := start.runs.Prepare(start.runs.Finder(), start.Flow, start.Choices)
	if err != nil {
		return nil, err
	}
	outlook := &Outlook{Workdir: prepared.Workdir, Tools: job.Grant.Tools, Launch: job.Launch}
	if job.Flow != "" {
		outlook.Flow = prepared.Model
	}
	if prepared.Model.AnyStep((*flow.Step).Paid) {
		outlook.MaxCost = run.CapOf(prepared.Model, start.MaxCost)
	}
	return outlook, nil
}

// asIfEnabled returns a copy of a job with the options of how. An enabled job keeps its settings and its grant.
func (s *Service) asIfEnabled(job schedule.Job, how run.Start) (*schedule.Job, error) {
	if err := checkOptions(&job, how); err != nil {
		return nil, err
	}
	stored := job.Launch
	if s.choose(&job, how); !job.Enabled {
		return &job, s.grant(&job)
	}
	job.Launch.StartDir, job.Launch.Flows = stored.StartDir, stored.Flows
	return &job, nil
}

// Started is a run that has been recorded, and that the caller must drive.
type Started struct {
	ID    string
	Drive func(context.Context) (*run.Outcome, error)
}

// StartNow starts a job once, whatever its times and its day. The options of how are for this run alone.
func (s *Service) StartNow(ctx context.Context, id string, how run.Start) (*Started, error) {
	if err := s.runs.RefuseAgents(); err != nil {
		return nil, err
	}
	var outcome *run.Outcome
	var failure error
	runner := &jobRunner{Service: s, anyDay: true, stopped: func(_ string, o *run.Outcome, err error) { outcome, failure = o, err }}
	scheduler := &schedule.Scheduler{
		Store: s.store, Clock: s.clock, Runner: runner,
		Closed: func(schedule.Slot) {}, Failed: func(err error) { failure = cmp.Or(failure, err) },
	}
	started, err := scheduler.StartNow(ctx, func(state *schedule.State) (*schedule.Job, error) {
		job, err := s.listed(state, id)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(state.Jobs, job) {
			state.Add(job) // it stays disabled, and holds its last run
		}
		// An enabled job runs as its next slot would, so that a person sees the commands that have changed since.
		if !job.Enabled {
			runner.named = filepath.Base(job.ID)
		}
		return s.asIfEnabled(*job, how)
	})
	if err != nil {
		return nil, err
	}
	return &Started{started.ID, func(ctx context.Context) (*run.Outcome, error) {
		started.Drive(ctx)
		return outcome, failure
	}}, nil
}
