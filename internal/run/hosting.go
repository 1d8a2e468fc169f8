package run

import (
	"cmp"
	"context"
	"path/filepath"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/journal"
	"rein/internal/step"
)

// This file has what a Host in another package needs of a session and of the service.

// Hosted is the inside of a session.
type Hosted struct {
	Prepared *Prepared
	Runner   *step.Runner
	Store    *journal.Store
	Log      *journal.Log       // nil until the run is on record
	Run      *engine.Run        // likewise
	Commands []protocol.Command // that the events so far have called for
}

// Hosted is for the session's Host.
func (s *Session) Hosted() Hosted {
	return Hosted{Prepared: s.prepared, Runner: s.runner, Store: s.store, Log: s.log, Run: s.run, Commands: s.commands}
}

// Take keeps every other process from a stored run until its log is closed. The error is
// journal.ErrLive if one has it already.
func (svc *Service) Take(id string) (*journal.Log, *engine.Run, error) {
	store, err := svc.Journal()
	if err != nil {
		return nil, nil, err
	}
	h, err := take(store, id)
	return h.log, h.run, err
}

// Follow makes a session of a taken run that is going on elsewhere. The session then owns the log.
func (svc *Service) Follow(ctx context.Context, log *journal.Log, run *engine.Run) (*Session, error) {
	return svc.takeUp(ctx, held{log: log, run: run}, false, func(*Session) error { return nil })
}

// WriteRecord brings the plain files of a taken run up to date.
func (svc *Service) WriteRecord(ctx context.Context, log *journal.Log, run *engine.Run) error {
	return svc.refreshFolder(ctx, held{log: log, run: run})
}

// WorkerRunner does the steps of a run that was started on another machine, with this
// machine's own settings and keys. All that it keeps goes in dir.
func (svc *Service) WorkerRunner(ctx context.Context, runID, dir string, o Options, f *flow.Flow) (*step.Runner, error) {
	s := &Session{ID: runID, prepared: &Prepared{Options: o, Model: f, host: localHost{svc}}}
	s.prepared.StartDir, s.prepared.Workdir, s.prepared.NoProject = svc.StartDir, svc.StartDir, svc.NoProject
	s.prepared.RepliesFile, s.prepared.Fleet = "", nil
	svc.configure(s.prepared)
	s.prepared.Roster = s.prepared.Roster.KeepingIn(filepath.Join(dir, "providers"))
	if err := cmp.Or(s.prepared.Invalid(), s.equip(ctx, svc.Home, dir, filepath.Join(dir, "secrets"), true)); err != nil {
		return nil, err
	}
	s.runner.Roaming, s.runner.Guard.OnWorker = true, true
	s.runner.Tests.Home, s.runner.Copies.Home = dir, dir // so that the copies go when the run's checkouts do
	return s.runner, nil
}
