package app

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
	"rein/internal/schedule"
	"rein/internal/sys/proc"
)

// SchedulerNews hears what a scheduler does. Its functions are called from many goroutines.
type SchedulerNews struct {
	Closed  func(schedule.Slot) // a slot was skipped, or its run has started
	Stopped func(run string, outcome *Outcome, err error)
	Failed  func(error)
}

// Scheduler returns a scheduler of the enabled jobs. An agent gets none, since
// the runs would have its environment, and a daily cap of its choosing.
func (s *Scheduling) Scheduler(news SchedulerNews) (*schedule.Scheduler, error) {
	if err := s.app.refuseAgents(); err != nil {
		return nil, err
	}
	runner := &jobRunner{Scheduling: s, stopped: news.Stopped}
	return &schedule.Scheduler{Store: s.store, Clock: s.clock, Runner: runner, Closed: news.Closed, Failed: news.Failed}, nil
}

// jobRunner is the schedule.Runner that starts ordinary runs.
type jobRunner struct {
	*Scheduling
	stopped func(run string, outcome *Outcome, err error)
}

// jobStart is how one run of a job starts.
type jobStart struct {
	Start
	app  *App
	turn *turn // nil for a flow
}

// appOf is the App as it would be in the folder where a job was enabled. It shares
// the journal, so it is never closed.
func (r *jobRunner) appOf(job schedule.Job) (*App, error) {
	a, err := New(r.optionsOf(job.Launch))
	if err == nil {
		a.store, err = r.app.Journal()
	}
	return a, err
}

func (s *Scheduling) optionsOf(l schedule.Launch) Options {
	environ := s.app.Environ
	if l.Workspace != "" {
		environ = append(slices.Clone(environ), "OPENCLAW_WORKSPACE="+l.Workspace)
	}
	return Options{Environ: environ, StartDir: l.StartDir, Flows: l.Flows, NoProject: l.NoProject, Engine: EngineLocal}
}

func (r *jobRunner) startOf(job schedule.Job) (s jobStart, err error) {
	l := job.Launch
	if _, err := os.Stat(l.StartDir); err != nil {
		return s, fmt.Errorf("the folder whose settings it uses cannot be read (%w); enable it again from another", err)
	}
	s.Start = Start{
		Flow: job.Flow, Choices: Choices{Workdir: l.Workdir, Provider: l.Provider, Replies: l.Replies, ModelFor: l.ModelFor},
		Task: l.Task, Inputs: l.Inputs, MaxCost: l.MaxCost, Scheduled: true,
		Force: true, // Terms asks about the slot's day, which need not be today
	}
	if s.app, err = r.appOf(job); err != nil || job.Flow != "" {
		return s, err
	}
	if s.turn, err = s.app.turnOf(job); err != nil {
		return s, err
	}
	if err := s.turn.withinGrant(); err != nil {
		return s, err
	}
	return s, s.turn.fill(&s.Start, r.store.Dir)
}

// check finds what would keep a job from starting, short of asking its providers.
func (r *jobRunner) check(job schedule.Job) (*setup, Start, error) {
	start, err := r.startOf(job)
	if err != nil {
		return nil, start.Start, err
	}
	s, err := start.app.setUpStart(&start.Start)
	if err == nil {
		_, err = s.given(start.Start)
	}
	return s, start.Start, err
}

func (r *jobRunner) Times(job schedule.Job) []timetable.Line {
	if job.Flow == "" {
		return job.Times
	}
	finder := launch{StartDir: job.Launch.StartDir, Flows: job.Launch.Flows, NoProject: job.Launch.NoProject}.finder()
	at, err := finder.Locate(job.Flow)
	if err != nil {
		return job.Times // at the next of which Terms says what is wrong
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
	s, start, err := r.check(job)
	if err != nil {
		return terms, err
	}
	if day := s.flow.Day.Text; !isDue(day, slot) {
		return terms, schedule.Skipf(schedule.NotDue, "its schedule is %q", day)
	}
	own, problems := r.app.settings()
	if problems.HasErrors() {
		return terms, problems
	}
	here, there := own.DailyCap, s.settings.DailyCap
	terms.DailyCap = min(cmp.Or(here, there, schedule.DefaultDailyCap), cmp.Or(there, here, schedule.DefaultDailyCap))
	if anyStep(s.flow, (*flow.Step).Paid) {
		terms.Wants = capOf(s.flow, start.MaxCost)
	}
	return terms, nil
}

func (r *jobRunner) Start(ctx context.Context, job schedule.Job, limit meter.Money) (run schedule.Run, err error) {
	start, err := r.startOf(job)
	if err := cmp.Or(err, r.endSurvivors(job)); err != nil {
		return run, err
	}
	start.MaxCost = max(limit, 1) // zero would leave the flow's own
	session, err := start.app.Start(ctx, start.Start)
	if err != nil {
		return run, err
	}
	return schedule.Run{ID: session.ID, Close: session.Close, Drive: func(ctx context.Context) {
		outcome, err := start.drive(ctx, session)
		r.stopped(session.ID, outcome, err)
	}}, nil
}

func (s jobStart) drive(ctx context.Context, session *Session) (*Outcome, error) {
	if s.turn != nil {
		return s.turn.drive(ctx, session)
	}
	return session.Drive(ctx, nil)
}

// endSurvivors keeps what a killed scheduler left running from overlapping the job's next run.
func (r *jobRunner) endSurvivors(job schedule.Job) error {
	if job.LastRun == nil {
		return nil
	}
	last, err := r.Standing(job.LastRun.Run)
	if err == nil && last.Status == engine.RunInterrupted {
		_, err = proc.EndSurvivors(job.LastRun.Run)
	}
	return err
}

func (r *jobRunner) Standing(run string) (schedule.Standing, error) {
	store, err := r.app.Journal()
	if err != nil {
		return schedule.Standing{}, err
	}
	head, err := store.Find(run)
	if errors.Is(err, journal.ErrNoRun) {
		err = nil
	}
	return schedule.Standing{Status: head.Status, Spent: head.USD}, err
}
