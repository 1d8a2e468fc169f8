package app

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
	"rein/internal/schedule"
	"rein/internal/text/diag"
)

// Schedule is timed jobs, and today's account of the daily cap.
type Schedule struct {
	Jobs     []ScheduledJob `json:"jobs"`
	DailyCap meter.Money    `json:"daily_cap"`
	Spent    meter.Money    `json:"spent_today"`
	Held     meter.Money    `json:"held"` // by runs in flight
}

// ScheduledJob is a job with its next times, which are given for a disabled one too.
type ScheduledJob struct {
	*schedule.Job
	Next  []time.Time `json:"next"`
	Error string      `json:"error,omitempty"` // why it has none
}

// Scheduling is the timed jobs of the state folder, as a clock sees them.
type Scheduling struct {
	app   *App
	clock schedule.Clock
	store schedule.Store

	DryRun bool // Enable and Disable check and describe, and keep nothing
}

// Scheduling touches no file.
func (a *App) Scheduling(clock schedule.Clock) *Scheduling {
	return &Scheduling{app: a, clock: clock, store: schedule.Store{Dir: filepath.Join(a.Home, "schedule")}}
}

// List describes the stored jobs, and the flows here that could be enabled.
func (s *Scheduling) List() (*Schedule, error) {
	state, err := s.store.Read()
	if err != nil {
		return nil, err
	}
	state.Jobs = append(state.Jobs, s.candidates(state)...)
	return s.describe(state, state.Jobs)
}

func (s *Scheduling) describe(state *schedule.State, jobs []*schedule.Job) (list *Schedule, err error) {
	const timesShown = 3
	runner, now := &jobRunner{Scheduling: s}, s.clock.Now()
	list = &Schedule{Jobs: []ScheduledJob{}}
	if list.Spent, list.Held, err = state.Today(runner, s.clock); err != nil {
		return nil, err
	}
	config, _ := s.app.settings() // their problems stop a run, and need not stop a list
	list.DailyCap = cmp.Or(config.DailyCap, schedule.DefaultDailyCap)
	for _, job := range jobs {
		job.Times = runner.Times(*job)
		listed := ScheduledJob{Job: job}
		if listed.Next, err = job.Next(now, timesShown); err != nil {
			listed.Error = err.Error()
		}
		if job.LastRun != nil {
			run, err := runner.Standing(job.LastRun.Run)
			if err != nil {
				return nil, err
			}
			job.LastRun.Status = cmp.Or(string(run.Status), "removed")
		}
		list.Jobs = append(list.Jobs, listed)
	}
	return list, nil
}

// candidates is the flows of the project and of the teams that have times and are no job yet.
func (s *Scheduling) candidates(state *schedule.State) []*schedule.Job {
	all, finder := &schedule.State{Jobs: slices.Clone(state.Jobs)}, s.app.Finder()
	for _, at := range append(finder.List(), s.app.teamWorkflows()...) {
		if job := s.flowJob(at); len(job.Times) > 0 && jobOfFlow(all, at) == nil {
			all.Add(job)
		}
	}
	return all.Jobs[len(state.Jobs):]
}

func (s *Scheduling) flowJob(at format.Location) *schedule.Job {
	f, _ := s.app.Finder().Load(at)
	return &schedule.Job{ID: at.Name, Flow: at.Path, Times: timesOf(f), Launch: s.app.launchHere()}
}

func jobOfFlow(state *schedule.State, at format.Location) *schedule.Job {
	return state.Find(func(j *schedule.Job) bool { return j.Flow == at.Path })
}

func (a *App) launchHere() schedule.Launch {
	return schedule.Launch{StartDir: a.StartDir, Flows: a.Flows, NoProject: a.NoProject}
}

// Enable lets jobs run, all of them or none. What how gives is kept for every run of
// them, in place of what was given before.
func (s *Scheduling) Enable(ctx context.Context, names []string, how Start) (*Schedule, error) {
	if err := s.app.refuseAgents(); err != nil {
		return nil, err
	}
	runner := &jobRunner{Scheduling: s}
	return s.change(ctx, names, func(job *schedule.Job) error {
		if job.Flow != "" {
			job.Orphaned = "" // the check below finds out whether the flow is back
		} else if job.Orphaned != "" {
			return fmt.Errorf("%s cannot be enabled: %s", job.ID, job.Orphaned)
		}
		if job.Flow == "" && (how.Task != nil || len(how.Inputs) > 0 || how.Workdir != "") {
			return fmt.Errorf("%s has its message and folder from its recipe; leave out --task, --input and --workdir", job.ID)
		}
		s.choose(job, how)
		if err := s.grant(job); err != nil {
			return fmt.Errorf("%s: %w", job.ID, err)
		}
		if _, _, err := runner.check(*job); err != nil {
			return fmt.Errorf("%s: %w", job.ID, err)
		}
		if job.Retime(runner.Times(*job), s.clock.Now()); len(job.Times) == 0 {
			return fmt.Errorf("%s has no times; give the flow a cron line, such as cron: \"30 2 * * *\"", job.ID)
		}
		job.Enable(s.clock.Now())
		_, err := job.Next(s.clock.Now(), 1)
		return err
	})
}

func (s *Scheduling) choose(job *schedule.Job, how Start) {
	l := &job.Launch
	if _, err := existingFolder(l.StartDir); err != nil || job.Flow == "" { // a flow's is also where it works
		l.StartDir, l.Flows = s.app.StartDir, s.app.Flows
	}
	l.NoProject = l.NoProject || s.app.NoProject
	if how.Provider != "" || how.Replies != "" {
		l.Provider, l.Replies = how.Provider, s.app.Abs(how.Replies)
	}
	l.Workdir, l.Task, l.MaxCost = cmp.Or(s.app.Abs(how.Workdir), l.Workdir), cmp.Or(how.Task, l.Task), cmp.Or(how.MaxCost, l.MaxCost)
	if len(how.ModelFor) > 0 {
		l.ModelFor = how.ModelFor
	}
	if len(how.Inputs) > 0 {
		l.Inputs = maps.Clone(how.Inputs)
	}
}

// Disable stops jobs from starting. A run that has begun goes on.
func (s *Scheduling) Disable(ctx context.Context, names []string) (*Schedule, error) {
	return s.change(ctx, names, func(job *schedule.Job) error {
		job.Enabled = false
		return nil
	})
}

func (s *Scheduling) change(ctx context.Context, names []string, edit func(*schedule.Job) error) (*Schedule, error) {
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

func (s *Scheduling) update(ctx context.Context, edit func(*schedule.State) error) error {
	if !s.DryRun {
		return s.store.Update(ctx, edit)
	}
	state, err := s.store.Read()
	if err != nil {
		return err
	}
	return edit(state)
}

// named finds a job by its id, the jobs of a team or an agent, or a flow, which may be no job yet.
func (s *Scheduling) named(state *schedule.State, name string) ([]*schedule.Job, error) {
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
	if at, err := s.app.Finder().Locate(name); err == nil {
		return []*schedule.Job{cmp.Or(jobOfFlow(state, at), s.flowJob(at))}, nil
	}
	if near := diag.Suggest(name, ids); near != "" {
		return nil, fmt.Errorf("there is no job or flow %q; did you mean %q?", name, near)
	}
	return nil, fmt.Errorf("there is no job or flow %q; `rein schedule` lists the jobs", name)
}
