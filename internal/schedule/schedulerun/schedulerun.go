// Package schedulerun joins timed jobs to runs and teams: it enables jobs, keeps them in step
// with recipes, and starts a run for each slot.
package schedulerun

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"rein/internal/format"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/schedule"
	"rein/internal/settings"
	"rein/internal/team/teamrun"
	"rein/internal/text/diag"
)

// Schedule lists the timed jobs, and today's spending against the daily cap.
type Schedule struct {
	Jobs     []Job       `json:"jobs"`
	DailyCap meter.Money `json:"daily_cap"`
	Spent    meter.Money `json:"spent_today"`
	Held     meter.Money `json:"held"` // by runs in flight
}

// Job is a job with its next times, which are given for a disabled one too.
type Job struct {
	*schedule.Job
	Next  []time.Time `json:"next"`
	Error string      `json:"error,omitempty"` // why it has none
}

// Service manages the timed jobs of the state folder.
type Service struct {
	runs  *run.Service
	clock schedule.Clock
	store schedule.Store

	DryRun bool // Enable and Disable validate and report, but store nothing
}

// New returns a Service. It does not read or create any file.
func New(runs *run.Service, clock schedule.Clock) *Service {
	return &Service{runs: runs, clock: clock, store: schedule.Store{Dir: filepath.Join(runs.Home, "schedule")}}
}

// teamsOf returns a team service for reading only, since it has no Reconciler.
func teamsOf(runs *run.Service) *teamrun.Service { return &teamrun.Service{Runs: runs} }

// List describes the stored jobs, and the flows here that could be enabled.
func (s *Service) List() (*Schedule, error) {
	state, err := s.store.Read()
	if err != nil {
		return nil, err
	}
	state.Jobs = append(state.Jobs, s.candidates(state)...)
	return s.describe(state, state.Jobs)
}

func (s *Service) describe(state *schedule.State, jobs []*schedule.Job) (list *Schedule, err error) {
	const timesShown = 3
	runner, now := &jobRunner{Service: s}, s.clock.Now()
	list = &Schedule{Jobs: []Job{}}
	if list.Spent, list.Held, err = state.Today(runner, s.clock); err != nil {
		return nil, err
	}
	config, _ := s.runs.Settings() // bad settings stop a run, but need not stop a listing
	list.DailyCap = cmp.Or(config.DailyCap, settings.DefaultDailyCap)
	for _, job := range jobs {
		job.Times = runner.Times(*job)
		listed := Job{Job: job}
		if listed.Next, err = job.Next(now, timesShown); err != nil {
			listed.Error = err.Error()
		}
		if job.LastRun != nil {
			last, err := runner.Standing(job.LastRun.Run)
			if err != nil {
				return nil, err
			}
			job.LastRun.Status = cmp.Or(string(last.Status), "removed")
		}
		list.Jobs = append(list.Jobs, listed)
	}
	return list, nil
}

// candidates returns unsaved jobs for the project's and the teams' flows that have times but no job yet.
func (s *Service) candidates(state *schedule.State) []*schedule.Job {
	all, finder := &schedule.State{Jobs: slices.Clone(state.Jobs)}, s.runs.Finder()
	for _, at := range append(finder.List(), teamsOf(s.runs).Workflows()...) {
		if job := s.flowJob(at); len(job.Times) > 0 && jobOfFlow(all, at) == nil {
			all.Add(job)
		}
	}
	return all.Jobs[len(state.Jobs):]
}

func (s *Service) flowJob(at format.Location) *schedule.Job {
	f, _ := s.runs.Finder().Load(at)
	return &schedule.Job{ID: at.Name, Flow: at.Path, Times: timesOf(f), Launch: s.launchHere()}
}

func jobOfFlow(state *schedule.State, at format.Location) *schedule.Job {
	return state.Find(func(j *schedule.Job) bool { return j.Flow == at.Path })
}

func (s *Service) launchHere() schedule.Options {
	return schedule.Options{StartDir: s.runs.StartDir, Flows: s.runs.Flows, NoProject: s.runs.NoProject}
}

// Enable enables all of the named jobs, or none on error. Options that are set in how replace the stored ones, and
// apply to every later run.
func (s *Service) Enable(ctx context.Context, names []string, how run.Start) (*Schedule, error) {
	if err := s.runs.RefuseAgents(); err != nil {
		return nil, err
	}
	runner := &jobRunner{Service: s}
	return s.change(ctx, names, func(job *schedule.Job) error {
		if err := checkOptions(job, how); err != nil {
			return err
		}
		job.Orphaned = "" // the check below finds out whether its flow is back
		s.choose(job, how)
		if err := s.grant(job); err != nil {
			return fmt.Errorf("%s: %w", job.ID, err)
		}
		if _, _, err := runner.check(*job, filepath.Base(job.ID)); err != nil {
			return fmt.Errorf("%s: %w", job.ID, err)
		}
		if job.Retime(runner.Times(*job), s.clock.Now()); len(job.Times) == 0 {
			return fmt.Errorf("%s has no times; give the flow a cron line, such as cron: \"30 2 * * *\"", job.ID)
		}
		job.Enable(s.clock.Now())
		if _, err := job.Next(s.clock.Now(), 1); err != nil {
			return err
		}
		return runner.consent(*job)
	})
}

// checkOptions refuses what a recipe's job cannot do.
func checkOptions(job *schedule.Job, how run.Start) error {
	switch {
	case job.Flow == "" && job.Orphaned != "":
		return fmt.Errorf("%s cannot be enabled: %s", job.ID, job.Orphaned)
	case job.Flow == "" && (how.Task != nil || len(how.Inputs) > 0 || how.Workdir != ""):
		return fmt.Errorf("%s has its message and folder from its recipe; leave out --task, --input and --workdir", job.ID)
	}
	return nil
}

func (s *Service) choose(job *schedule.Job, how run.Start) {
	l := &job.Launch
	if _, err := run.ExistingFolder(l.StartDir); err != nil || job.Flow == "" { // a flow also works there
		l.StartDir, l.Flows = s.runs.StartDir, s.runs.Flows
	}
	l.NoProject = l.NoProject || s.runs.NoProject
	if how.Provider != "" || how.Replies != "" {
		l.Provider, l.Replies = how.Provider, s.runs.Abs(how.Replies)
	}
	l.Workdir, l.Task, l.MaxCost = cmp.Or(s.runs.Abs(how.Workdir), l.Workdir), cmp.Or(how.Task, l.Task), cmp.Or(how.MaxCost, l.MaxCost)
	if len(how.ModelFor) > 0 {
		l.ModelFor = how.ModelFor
	}
	if len(how.Inputs) > 0 {
		l.Inputs = maps.Clone(how.Inputs)
	}
}

// Disable stops jobs from starting. A run that has begun goes on.
func (s *Service) Disable(ctx context.Context, names []string) (*Schedule, error) {
	return s.change(ctx, names, func(job *schedule.Job) error {
		job.Enabled = false
		return nil
	})
}

func (s *Service) change(ctx context.Context, names []string, edit func(*schedule.Job) error) (*Schedule, error) {
	var changed *schedule.State
	var jobs []*schedule.Job
	err := s.update(ctx, func(state *schedule.State) error {
		for _, name := range names {
			named, err := s.named(state, name)
			if err != nil {
				return err
			}
			for _, job := range named {
				if err := edit(job); err != nil {
					return err
				}
				if job.Enabled && state.Job(job.ID) != job {
					state.Add(job)
				}
				if !slices.Contains(jobs, job) {
					jobs = append(jobs, job)
				}
			}
		}
		changed = state
		return nil
	})
	if err != nil {
		return nil, err
	}
	return s.describe(changed, jobs)
}

func (s *Service) update(ctx context.Context, edit func(*schedule.State) error) error {
	if !s.DryRun {
		return s.store.Update(ctx, edit)
	}
	state, err := s.store.Read()
	if err != nil {
		return err
	}
	return edit(state)
}

// named resolves a name to jobs. It may be a job's id, the id of a team or an agent, or a flow that has no job yet.
func (s *Service) named(state *schedule.State, name string) ([]*schedule.Job, error) {
	if job := state.Job(name); job != nil {
		return []*schedule.Job{job}, nil
	}
	var ids []string
	var owned []*schedule.Job
	for _, job := range slices.Concat(state.Jobs, s.candidates(state)) {
		if ids = append(ids, job.ID); job.ID == name {
			return []*schedule.Job{job}, nil
		}
		if job.Flow == "" && job.Turn.Owner.ID == name && job.Orphaned == "" {
			owned = append(owned, job)
		}
	}
	if len(owned) > 0 {
		return owned, nil
	}
	if at, err := s.runs.Finder().Locate(name); err == nil {
		return []*schedule.Job{cmp.Or(jobOfFlow(state, at), s.flowJob(at))}, nil
	}
	if near := diag.Suggest(name, ids); near != "" {
		return nil, fmt.Errorf("there is no job or flow %q; did you mean %q?", name, near)
	}
	return nil, fmt.Errorf("there is no job or flow %q; `rein schedule` lists the jobs", name)
}
