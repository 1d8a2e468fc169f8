package app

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

// Drive takes a session over. The channel is closed when its run has stopped.
func (b *Background) Drive(session *Session) <-chan struct{} {
	done := make(chan struct{})
	b.driving.Go(func() {
		defer close(done)
		outcome, err := session.Drive(b.ctx, nil)
		b.stopped(session.ID, outcome, err)
	})
	return done
}

// Close interrupts the runs, so that each can be resumed, and waits for them.
func (b *Background) Close() {
	b.interrupt()
	b.driving.Wait()
}
