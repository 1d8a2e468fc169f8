package run

import (
	"context"

	"rein/internal/engine"
	"rein/internal/journal"
	"rein/internal/text/diag"
)

// The names of the hosts, as --engine takes them.
const (
	EngineLocal    = "local"
	EngineTemporal = "temporal"
)

// Host is where a run's engine lives and its steps are done: this process, or the workers
// of a Temporal server. It is chosen when the run starts, and stored in its Options.
type Host interface {
	// Remote reports whether steps are done on other machines, whose programs and keys
	// cannot be checked from here.
	Remote() bool
	// Check lists what this host cannot do of a flow.
	Check(*Prepared) diag.List
	// Open makes ready the place where a session's steps will work.
	Open(ctx context.Context, s *Session, worktree bool) error
	// Start gives a new run its first event.
	Start(ctx context.Context, s *Session, start engine.Event) error
	// Resume sets a stopped run going.
	Resume(ctx context.Context, s *Session, r resumption) error
	// Drive returns when the run has stopped. A warning is about something that failed
	// afterwards, and does not affect the run.
	Drive(ctx context.Context, s *Session, observe observeFunc) (warning, err error)
	// Deliver gives a decision, a signal or a stop to a run, whoever is driving it.
	// With carryOn, a run that had stopped goes on.
	Deliver(ctx context.Context, head journal.Summary, e engine.Event, carryOn bool) (Delivery, error)
	// Refresh brings this machine's record of a run up to date.
	Refresh(ctx context.Context, head journal.Summary) error
}

// resumption is a request to resume, worked out as events.
type resumption struct {
	asked    Resume
	event    *engine.Resume
	decision *engine.Event // recorded first, if there is one
}

// observeFunc is told of the run after each write to the journal, with the commands that followed.
type observeFunc = func(*engine.Run, []engine.Command)

func (svc *Service) host(remote bool) Host {
	if remote {
		return svc.temporal
	}
	return localHost{svc}
}
