package run

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/meter"
	"rein/internal/run/notify"
	"rein/internal/run/record"
	"rein/internal/sys/awake"
	"rein/internal/sys/proc"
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
	Idle    bool                       // the run goes on, and only waits
	Outages map[string]protocol.Outage // that running steps wait out, by their paths
	Waiting func() []record.Waiting    // valid only during the call
}

// Launched is a pass that has begun.
type Launched struct {
	Seq   int
	Path  string
	Round int
	Phase protocol.Phase
	Since time.Time // zero if it has only just begun
}

// Outcome is how a run stands when it stops.
type Outcome struct {
	*record.Report
	Warnings []string // about the record or the notification; the run itself is not affected
}

// Drive runs until the run ends, parks or is interrupted by ctx. It then gives the run up,
// and notifies. observer may be nil. After an error the run can be resumed.
func (s *Session) Drive(ctx context.Context, observer Observer) (*Outcome, error) {
	outcome, err := s.DriveQuietly(ctx, observer)
	if err == nil && s.ending != nil {
		s.Notify(ctx, outcome, s.ending(ctx, outcome)...)
	} else if err == nil {
		s.Notify(ctx, outcome)
	}
	return outcome, err
}

// DriveQuietly is Drive without the notification.
func (s *Session) DriveQuietly(ctx context.Context, observer Observer) (*Outcome, error) {
	defer s.Close()
	if !s.Remote() {
		defer awake.Hold(s.runner.Env)()
	}
	watcher := &watcher{Folder: s.folder, observer: observer, blobs: s.runner.Blobs, seen: len(s.run.Passes())}
	s.folder.CatchUp(s.run.Passes())
	s.runner.Watcher = watcher
	warning, err := s.prepared.host.Drive(proc.LedgerIn(s.runner.Home).Recording(ctx), s, watcher.observe)
	warning = errors.Join(warning, endServers(s.runner.Home, s.ID, s.run), s.runner.Copies.Close())
	if err != nil {
		return nil, err
	}

	outcome := &Outcome{}
	outcome.Warn(warning)
	// Any other run may be resumed, and then needs its dependencies as they first were.
	if s.run.Status() == engine.RunOK {
		outcome.Warn(s.runner.Tests.Release())
	}
	outcome.Report = report(context.WithoutCancel(ctx), s.Notice.About, s.run, differ{s.runner.Trees, s.texts})
	outcome.Warn(s.folder.Close(outcome.Report, s.run.Frame().Task))
	s.folder = nil
	return outcome, nil
}

// Notify tells the settings' command and webhook how a run stopped, even if ctx has ended.
// The command gets the given variables too. A failure becomes a warning of the outcome.
func (s *Session) Notify(ctx context.Context, outcome *Outcome, variables ...string) {
	if p := s.prepared; p.StandsFor == "" {
		env := slices.Concat(p.Settings.EnvWith(p.passEnv()), variables)
		outcome.Warn(notify.Send(context.WithoutCancel(ctx), p.Settings, outcome.Report, p.StartDir, env))
	}
}

// Forget removes the record of a run that has been driven. What it cost stays on the bill.
func (s *Session) Forget() error {
	log, _, err := s.store.Take(s.ID)
	if err != nil {
		return err
	}
	defer log.Close()
	return errors.Join(log.Remove(), os.RemoveAll(ProvidersDir(s.runner.Home, OfRuns, s.ID)))
}

// Warn adds an error, if there is one, to the warnings.
func (o *Outcome) Warn(err error) {
	if err != nil {
		o.Warnings = append(o.Warnings, err.Error())
	}
}

// Remote reports whether a fleet does the steps, so that the run does not depend on this process.
func (s *Session) Remote() bool { return s.prepared.host.Remote() }

// Steps is the state of the run's steps. Call it before or after Drive, not during it.
func (s *Session) Steps() []record.Step {
	return record.NewReport(s.Notice.About, s.run, s.runner.Blobs).Steps
}

// Passes is the run's history. Call it before or after Drive, not during it.
func (s *Session) Passes() []record.Pass { return record.Passes(s.run.Passes()) }
