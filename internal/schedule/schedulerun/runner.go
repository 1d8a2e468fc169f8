package schedulerun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"rein/internal/engine"
	"rein/internal/flow"
	"rein/internal/flow/timetable"
	"rein/internal/journal"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/schedule"
	"rein/internal/settings"
	"rein/internal/sys/proc"
)

// News holds callbacks for a scheduler's events. They may be called concurrently.
type News struct {
	Closed  func(schedule.Slot) // a slot was skipped, or its run has started
	Stopped func(id string, outcome *run.Outcome, err error)
	Failed  func(error)
}

// Scheduler returns a scheduler for the enabled jobs. It fails if an agent is the caller, because the runs would
// inherit the agent's environment and it could choose their daily cap.
func (s *Service) Scheduler(news News) (*schedule.Scheduler, error) {
	if err := s.runs.RefuseAgents(); err != nil {
		return nil, err
	}
	runner := &jobRunner{Service: s, stopped: news.Stopped}
	return &schedule.Scheduler{Store: s.store, Clock: s.clock, Runner: runner, Closed: news.Closed, Failed: news.Failed}, nil
}

// jobRunner is the schedule.Runner that starts ordinary runs.
type jobRunner struct {
	*Service
	stopped func(id string, outcome *run.Outcome, err error)

	// These are for a run that a person starts.
	anyDay bool
	named  string // as run.Choices.Named
}

// jobStart is how one run of a job starts.
type jobStart struct {
	run.Start
	runs *run.Service
	turn *turn // nil for a flow
}

// configOf returns the run configuration for the folder in which a job was enabled.
func (s *Service) configOf(l schedule.Options) run.Config {
	environ := s.runs.Environ
	if l.Workspace != "" {
		environ = append(slices.Clone(environ), "OPENCLAW_WORKSPACE="+l.Workspace)
	}
	return run.Config{Environ: environ, StartDir: l.StartDir, Flows: l.Flows, NoProject: l.NoProject, HostName: run.HostLocal}
}

func (r *jobRunner) startOf(job schedule.Job) (s jobStart, err error) {
	l := job.Launch
	if _, err := os.Stat(l.StartDir); err != nil {
		return s, fmt.Errorf("the folder whose settings it uses cannot be read (%w); enable it again from another", err)
	}
	s.Start = run.Start{
		Flow: job.Flow, Choices: run.Choices{Workdir: l.Workdir, Provider: l.Provider, Replies: l.Replies, ModelFor: l.ModelFor},
		Task: l.Task, Inputs: l.Inputs, MaxCost: l.MaxCost, Scheduled: true,
		Force: true, // Terms checks the slot's day, which may not be today
	}
	if s.runs, err = r.runs.With(r.configOf(job.Launch)); err != nil || job.Flow != "" {
		return s, err
	}
	if s.turn, err = turnOf(s.runs, job); err != nil {
		return s, err
	}
	if err := s.turn.withinGrant(); err != nil {
		return s, err
	}
	return s, s.turn.fill(&s.Start, r.store.Dir)
}

// check finds what would keep a job from starting, short of asking its providers. named is run.Choices.Named.
func (r *jobRunner) check(job schedule.Job, named string) (*run.Prepared, run.Start, error) {
	start, err := r.startOf(job)
	if err != nil {
		return nil, start.Start, err
	}
	start.Named = named
	s, err := start.runs.PrepareStart(&start.Start)
	if err == nil {
		_, err = s.Inputs(start.Start)
	}
	return s, start.Start, err
}

// consent takes the enabling of a flow for a yes to its run steps as they are now.
func (r *jobRunner) consent(job schedule.Job) error {
	if r.DryRun || job.Flow == "" {
		return nil
	}
	start, err := r.startOf(job)
	if err != nil {
		return err
	}
	return start.runs.ConsentToRunSteps(start.Start)
}

func (r *jobRunner) Times(job schedule.Job) []timetable.Line {
	if job.Flow == "" {
		return job.Times
	}
	finder := run.Options{StartDir: job.Launch.StartDir, Flows: job.Launch.Flows, NoProject: job.Launch.NoProject}.Finder()
	at, err := finder.Locate(job.Flow)
	if err != nil {
		return job.Times // Terms reports the error at the next slot
	}
	f, problems := finder.Load(at)
	if _, err := timetable.New(timesOf(f), time.UTC); err != nil || problems.HasErrors() {
		return job.Times
	}
	return timesOf(f)
}

func timesOf(f *flow.Flow) []timetable.Line {
	times := []timetable.Line{}
	for _, trigger := range f.Triggers {
		if !trigger.Disabled {
			times = append(times, timetable.Line{Cron: trigger.Cron, Timezone: trigger.Timezone})
		}
	}
	return times
}

func (r *jobRunner) Terms(job schedule.Job, slot time.Time) (terms schedule.Terms, err error) {
	s, start, err := r.check(job, r.named)
	if err != nil {
		return terms, err
	}
	if !r.anyDay && !s.DueOn(slot) {
		return terms, schedule.Skipf(schedule.NotDue, "its schedule is %q", s.Model.Day.Text)
	}
	own, problems := r.runs.Settings()
	if problems.HasErrors() {
		return terms, problems
	}
	terms.DailyCap = lowerDailyCap(own.DailyCap, s.Settings.DailyCap)
	if s.Model.AnyStep((*flow.Step).Paid) {
		terms.Wants = run.CapOf(s.Model, start.MaxCost)
	}
	return terms, nil
}

// lowerDailyCap chooses between two settings, either of which may be unset.
func lowerDailyCap(here, there meter.Money) meter.Money {
	return min(cmp.Or(here, there, settings.DefaultDailyCap), cmp.Or(there, here, settings.DefaultDailyCap))
}

func (r *jobRunner) Start(ctx context.Context, job schedule.Job, limit meter.Money) (schedule.Run, error) {
	start, err := r.startOf(job)
	if err := cmp.Or(err, r.endSurvivors(job)); err != nil {
		return schedule.Run{}, err
	}
	start.Named = r.named
	start.MaxCost = max(limit, 1) // zero would select the flow's own cap
	session, err := start.runs.Start(ctx, start.Start)
	if err != nil {
		return schedule.Run{}, err
	}
	return schedule.Run{ID: session.ID, Close: session.Close, Drive: func(ctx context.Context) {
		outcome, err := start.drive(ctx, session)
		r.stopped(session.ID, outcome, err)
	}}, nil
}

func (s jobStart) drive(ctx context.Context, session *run.Session) (*run.Outcome, error) {
	if s.turn != nil {
		return s.turn.drive(ctx, session)
	}
	return session.Drive(ctx, nil)
}

// endSurvivors ends the processes that a killed scheduler left behind, so that they do not overlap the job's next run.
func (r *jobRunner) endSurvivors(job schedule.Job) error {
	if job.LastRun == nil {
		return nil
	}
	last, err := r.Standing(job.LastRun.Run)
	if err == nil && last.Status == engine.RunInterrupted {
		_, err = proc.LedgerIn(r.runs.Home).EndSurvivors(job.LastRun.Run)
	}
	return err
}

func (r *jobRunner) Standing(id string) (schedule.Standing, error) {
	store, err := r.runs.Journal()
	if err != nil {
		return schedule.Standing{}, err
	}
	head, err := store.Find(id)
	if errors.Is(err, journal.ErrNoRun) {
		err = nil
	}
	return schedule.Standing{Status: head.Status, Spent: head.USD}, err
}
