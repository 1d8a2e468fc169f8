package agent

import (
	"context"
	"io"
	"sync"
	"time"
)

// farewell is how long a program that has been asked to stop may take to say that it has.
const farewell = 2 * time.Second

// Dialogue is the Stream of a program that is talked to while it runs.
type Dialogue interface {
	// Talk writes to the program's input until there is no more to say. The program is then expected to exit.
	Talk(input io.Writer)
	// Cancel asks the program to stop, before it is made to. It is called during Talk, or just after.
	Cancel()
	// HangUp says that the program has ended. Talk must then return.
	HangUp()
}

// converse is Run for a Dialogue, whose output goes to lines.
func (p *Process) converse(d Dialogue, lines *Lines) (exitCode int, err error) {
	stdin, input := io.Pipe()
	talked := make(chan struct{})
	var helpers sync.WaitGroup
	helpers.Go(func() {
		defer close(talked)
		d.Talk(input)
		_ = input.Close()
		p.Finished()
	})
	running, end := context.WithCancelCause(context.WithoutCancel(p.ctx))
	if p.ctx.Err() != nil {
		end(context.Cause(p.ctx))
	}
	helpers.Go(func() {
		<-p.ctx.Done()       // At the latest, that is when the program has ended.
		helpers.Go(d.Cancel) // It blocks if the program has stopped reading.
		select {
		case <-talked:
		case <-time.After(farewell):
		}
		end(context.Cause(p.ctx))
	})
	exitCode, err = p.run(running, stdin, lines)
	lines.Flush()
	_ = stdin.Close()
	d.HangUp()
	helpers.Wait()
	return exitCode, err
}
