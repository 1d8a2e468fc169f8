package app

import (
	"context"
	"fmt"

	"rein/internal/engine"
	"rein/internal/host/local"
	"rein/internal/meter"
	"rein/internal/run/record"
)

// Observer follows a run as it goes. Its methods must return quickly.
type Observer interface {
	// Changed is called from one goroutine, after each write to the journal.
	Changed(Update)
	// Said is called from many, with what running steps say and print.
	Said(path, text string)
}

// Update is what has happened since the last one.
type Update struct {
	Landed  []int         // the Seq of every pass that has ended
	Ended   []record.Pass // those of them that are more than bookkeeping
	Began   []Launched
	Spent   meter.Amount
	Waiting func() []record.Waiting // valid only during the call
}

// Launched is a pass that has begun.
type Launched struct {
	Seq   int
	Path  string
	Round int
	Phase engine.Phase
}

// Outcome is how a run stands when it stops.
type Outcome struct {
	*record.Report
	Warnings []string // about the record or the notification; the run itself is not affected
}

// Drive runs until the run ends, parks or is interrupted by ctx, and then gives
// it up. observer may be nil. After an error the run can be resumed.
func (s *Session) Drive(ctx context.Context, observer Observer) (*Outcome, error) {
	defer s.Close()
	watcher := &watcher{Folder: s.folder, observer: observer, blobs: s.runner.Blobs, seen: len(s.run.Passes())}
	s.folder.CatchUp(s.run.Passes())
	s.runner.Watcher = watcher
	if err := s.host(ctx, watcher.observe); err != nil && s.remote != nil {
		return nil, fmt.Errorf("%w\nThe run stays with the fleet, and `rein resume %s` takes it up again", err, s.ID)
	} else if err != nil {
		return nil, fmt.Errorf("%w\nThe run has stopped, and `rein resume %s` carries it on", err, s.ID)
	}

	ctx = context.WithoutCancel(ctx)
	outcome := &Outcome{}
	outcome.warn(s.noteTree(ctx))
	if s.remote != nil {
		outcome.warn(s.remote.undelivered)
	}
	if s.run.Status() == engine.RunOK { // any other may be resumed, and then needs the dependencies as they first were
		outcome.warn(s.runner.Tests.Release())
	}
	outcome.Report = report(ctx, s.Notice.About, s.run, differ{s.runner.Trees, s.setup.secrets})
	outcome.warn(s.folder.Close(outcome.Report, s.run.Frame().Task))
	s.folder = nil
	s.Close() // before notifying, so that whoever is told can act at once
	outcome.warn(s.setup.notify(ctx, outcome.Report))
	return outcome, nil
}

func (s *Session) host(ctx context.Context, observe func(*engine.Run, []engine.Command)) error {
	if s.remote != nil {
		return s.follow(ctx, observe)
	}
	host := &local.Host{Run: s.run, Log: s.log, Steps: s.runner, Observe: observe}
	return host.Drive(ctx, s.commands)
}

func (o *Outcome) warn(err error) {
	if err != nil {
		o.Warnings = append(o.Warnings, err.Error())
	}
}

// Steps is the state of the run's steps. Call it before or after Drive, not during it.
func (s *Session) Steps() []record.Step {
	return record.NewReport(s.Notice.About, s.run, s.runner.Blobs).Steps
}

// Passes is the run's history. Call it before or after Drive, not during it.
func (s *Session) Passes() []record.Pass { return record.Passes(s.run.Passes()) }
