package run

import (
	"context"
	"sync"
)

// Background drives runs for a process that outlives the request which started them.
type Background struct {
	ctx       context.Context
	interrupt context.CancelFunc
	driving   sync.WaitGroup
	stopped   func(id string, outcome *Outcome, err error)
}

// NewBackground returns a Background that calls stopped as each of its runs stops.
func NewBackground(ctx context.Context, stopped func(id string, outcome *Outcome, err error)) *Background {
	b := &Background{stopped: stopped}
	b.ctx, b.interrupt = context.WithCancel(ctx)
	return b
}

// Drive takes a session over.
func (b *Background) Drive(session *Session) {
	b.DriveWith(session.ID, func(ctx context.Context) (*Outcome, error) { return session.Drive(ctx, nil) })
}

// DriveWith takes over a run that has more to do around its session, as a timed job's has.
func (b *Background) DriveWith(id string, drive func(context.Context) (*Outcome, error)) {
	b.driving.Go(func() {
		outcome, err := drive(b.ctx)
		b.stopped(id, outcome, err)
	})
}

// Closing reports whether the runs have been told to stop.
func (b *Background) Closing() bool { return b.ctx.Err() != nil }

// Close interrupts the runs, so that each can be resumed, and waits for them.
func (b *Background) Close() {
	b.interrupt()
	b.driving.Wait()
}
