package schedule

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"rein/internal/flow/timetable"
	"rein/internal/meter"
)

// longestSleep bounds how long the scheduler takes to notice an edit, another process's change or a clock jump.
const longestSleep = 15 * time.Second

// Clock tells the time. The zone of Now decides when the daily cap resets, and applies to cron lines that name no zone.
type Clock interface {
	Now() time.Time
	After(time.Duration) <-chan time.Time
}

// SystemClock is the real clock.
type SystemClock struct{}

// Now drops the monotonic reading, because that does not advance while the machine sleeps.
func (SystemClock) Now() time.Time { return time.Now().Round(0) }

// After is time.After.
func (SystemClock) After(d time.Duration) <-chan time.Time { return time.After(d) }

// Runner turns jobs into runs. If an error is a Skip, its reason is recorded on the slot.
type Runner interface {
	// Times returns a job's current times, read again from its source.
	Times(Job) []timetable.Line
	// Terms checks that a job could start at a slot.
	Terms(job Job, slot time.Time) (Terms, error)
	// Start records a run that may spend no more than limit. It spends nothing until it is driven.
	Start(ctx context.Context, job Job, limit meter.Money) (Run, error)
	Standing(run string) (Standing, error)
}

// Terms is the money that a run asks for, and the daily cap that it comes under.
type Terms struct {
	Wants    meter.Money // zero when no step costs anything
	DailyCap meter.Money
}

// Run is a run that has been recorded but not started. The caller must call either Drive or Close.
type Run struct {
	ID    string
	Drive func(context.Context)
	Close func()
}

// Scheduler fires the slots of a Store's jobs. Any number may share one.
type Scheduler struct {
	Store  Store
	Clock  Clock
	Runner Runner
	// Closed is called when a slot is skipped or its run starts. Failed is called with errors that do not stop the
	// scheduler. Both may be called concurrently.
	Closed func(Slot)
	Failed func(error)

	driving sync.WaitGroup
}

// Serve fires slots until ctx ends. That interrupts the runs in progress, and Serve waits for them to stop.
func (s *Scheduler) Serve(ctx context.Context) {
	defer s.Wait()
	for told := ""; ctx.Err() == nil; {
		began := s.Clock.Now()
		if err := s.Fire(ctx); err == nil {
			told = ""
		} else if err.Error() != told && ctx.Err() == nil {
			told = err.Error()
			s.Failed(err)
		}
		select {
		case <-s.Clock.After(s.wake(began).Sub(s.Clock.Now())):
		case <-ctx.Done():
		}
	}
}

func (s *Scheduler) wake(after time.Time) time.Time {
	wake := after.Add(longestSleep)
	state, err := s.Store.Read()
	if err != nil {
		return wake // Fire reports it
	}
	for _, job := range state.Jobs {
		if next, _ := job.Next(after, 1); job.Enabled && len(next) > 0 && next[0].Before(wake) {
			wake = next[0]
		}
	}
	return wake
}

// Fire deals with every slot that is due, and does not wait for their runs.
func (s *Scheduler) Fire(ctx context.Context) error {
	state, err := s.Store.Read()
	if err != nil || len(state.Ledger.Open) == 0 && !slices.ContainsFunc(state.Jobs, func(j *Job) bool { return j.Enabled }) {
		return err
	}
	var claims []claim
	err = s.Store.Update(ctx, func(state *State) (err error) {
		claims, err = s.claimDue(state)
		return err
	})
	for _, c := range claims {
		switch {
		case err == nil && c.lock == nil:
			s.Closed(c.slot)
		case err == nil:
			s.driving.Go(func() { s.run(ctx, c) })
		case c.lock != nil: // the claim was not stored
			c.lock.Close()
		}
	}
	return err
}

// Wait returns when the runs that Fire started have ended or parked.
func (s *Scheduler) Wait() { s.driving.Wait() }

func (s *Scheduler) run(ctx context.Context, c claim) {
	if run, err := s.begin(ctx, c); err == nil { // begin has reported an error
		run.Drive(ctx)
	}
}

// begin records a claim's run in the journal and the ledger. The claim's lock is held until that run stops.
func (s *Scheduler) begin(ctx context.Context, c claim) (Run, error) {
	run, failure := s.Runner.Start(ctx, *c.job, c.slot.Cap)
	c.slot.Run = run.ID
	lasting := context.WithoutCancel(ctx)
	err := s.Store.Update(lasting, func(state *State) error { return c.record(state, failure) })
	if err == nil {
		s.Closed(c.slot)
	} else if s.Failed(err); failure == nil {
		run.Close() // a run that is not in the ledger must not spend
	}
	if err := cmp.Or(failure, err); err != nil {
		c.lock.Close()
		return Run{}, err
	}
	drive := func(ctx context.Context) {
		defer c.lock.Close()
		run.Drive(ctx)
		err := s.Store.Update(lasting, func(state *State) error {
			_, err := state.Ledger.settle(s.Runner.Standing, s.Clock)
			return err
		})
		if err != nil {
			s.Failed(err)
		}
	}
	return Run{ID: run.ID, Drive: drive, Close: func() { run.Close(); c.lock.Close() }}, nil
}
