package agent

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"rein/internal/provider"
	"rein/internal/sys/proc"
)

const (
	tailSize = 8 << 10
	// grace is how long a program that has given its result may take to save its state and exit.
	grace = 3 * time.Second
)

var errLingering = errors.New("it did not exit after its result")

// Process is one run of a program for a request.
type Process struct {
	Command proc.Command // may be changed before Run
	// Heard, if set, says when the program last had good reason to print nothing.
	Heard func() time.Time

	ctx    context.Context
	stop   context.CancelCauseFunc
	finish sync.Once
	stderr *proc.Tail
}

// NewProcess prepares to run argv in the request's folder.
func NewProcess(ctx context.Context, request *provider.Request, argv []string, env Env) *Process {
	p := &Process{stderr: proc.NewTail(tailSize)}
	p.ctx, p.stop = context.WithCancelCause(ctx)
	p.Command = proc.Command{Argv: argv, Dir: request.Dir, Env: env, Stderr: p.stderr, Mark: request.Mark, Idle: request.Idle}
	return p
}

// Stop ends the program, and makes Run return cause.
func (p *Process) Stop(cause error) { p.stop(cause) }

// Finished notes that the result has come. A program that then hangs is stopped,
// which is no error.
func (p *Process) Finished() {
	p.finish.Do(func() {
		timer := time.AfterFunc(grace, func() { p.stop(errLingering) })
		context.AfterFunc(p.ctx, func() { timer.Stop() })
	})
}

// Run runs the program to its end. An error is fit for Provider.Ask to return.
func (p *Process) Run(stdin io.Reader, stdout io.Writer) (exitCode int, err error) {
	defer p.stop(nil)
	p.Command.Stdin, p.Command.Stdout = stdin, stdout
	exitCode, err = proc.Run(p.ctx, p.patient())
	name := filepath.Base(p.Command.Argv[0])
	switch {
	case err == nil, errors.Is(err, errLingering):
		return exitCode, nil
	case errors.Is(err, proc.ErrIdle):
		return exitCode, provider.SilentFor(name, p.Command.Idle)
	case p.ctx.Err() != nil:
		return exitCode, context.Cause(p.ctx)
	case errors.Is(err, provider.ErrTooLarge):
		return exitCode, provider.ErrTooLarge
	case errors.Is(err, syscall.E2BIG):
		return exitCode, provider.Errorf(provider.Fatal,
			"the arguments of %s are longer than the system allows; for a long prompt use the command provider, which sends it on stdin", name)
	default:
		return exitCode, provider.Errorf(provider.Fatal, "running %s: %v", name, err)
	}
}

// patient is the command with a limit on silence that takes Heard into account.
func (p *Process) patient() proc.Command {
	c, idle := p.Command, p.Command.Idle
	if p.Heard == nil || idle == 0 {
		return c
	}
	printed := new(lastWrite)
	c.Idle, c.Stdout, c.Stderr = 0, io.MultiWriter(c.Stdout, printed), io.MultiWriter(c.Stderr, printed)
	go func() { // Run's end cancels ctx
		for left := idle; left > 0; left = idle - min(time.Since(p.Heard()), time.Since(time.Unix(0, printed.Load()))) {
			select {
			case <-p.ctx.Done():
				return
			case <-time.After(left):
			}
		}
		p.stop(proc.ErrIdle)
	}()
	return c
}

type lastWrite struct{ atomic.Int64 }

func (l *lastWrite) Write(p []byte) (int, error) {
	l.Store(time.Now().UnixNano())
	return len(p), nil
}

// Stderr is the end of what the program wrote there, fit for a message.
func (p *Process) Stderr() string { return p.Excerpt(p.stderr.String()) }

// Excerpt makes the program's words fit for a message.
func (p *Process) Excerpt(text string) string {
	return provider.Excerpt(text, Env(p.Command.Env).Secrets()...)
}
