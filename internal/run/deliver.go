package run

import (
	"context"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/journal"
)

// Delivery is what came of giving a run a decision or a signal.
type Delivery struct {
	ID string
	// Session is set when the run had stopped and is now to be driven by this process.
	Session *Session
	// Live says that the run was going on in another process, which has taken it.
	Live bool
	// Queued says that the run is on a fleet with no worker up, and will take it when one is.
	Queued bool
	// Held says why a run that took it was not carried on here, as when its project is not trusted.
	Held error
}

func (svc *Service) deliver(ctx context.Context, head journal.Summary, e protocol.Event, carryOn bool) (Delivery, error) {
	e.At = svc.Stage.now()
	return svc.hostOf(head).Deliver(ctx, head, e, carryOn)
}

// refusal is the answer of another process, which holds the run and would not take an event.
type refusal struct {
	message  string
	decision bool
}

// RefusalOf is the error for an event that the run's holder would not take.
func RefusalOf(e protocol.Event, message string) error { return refusal{message, e.Decide != nil} }

func (r refusal) Error() string { return r.message }

// Is takes a refused decision for a late one, since its choice was checked before it was sent.
func (r refusal) Is(target error) bool { return r.decision && target == engine.ErrNotWaiting }

// Pause waits between two looks at a run that another process holds.
func Pause(ctx context.Context) error {
	select {
	case <-time.After(25 * time.Millisecond):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
