package agent

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"rein/internal/provider"
	"rein/internal/sys/awake"
	"rein/internal/sys/proc"
)

const (
	tailSize = 8 << 10
	// grace is how long a program that has given its result may take to save its state and exit.
	grace = 3 * time.Second
)

var (
	errLingering = errors.New("it did not exit after its result")
	errSilent    = errors.New("it printed nothing")
)

// Process is one run of a program for a request.
type Process struct {
	Command proc.Command // may be changed before Run

	idle    time.Duration
	silence *awake.Timer
	started func() // lets silence count
	ctx     context.Context
	stop    context.CancelCauseFunc
	finish  sync.Once
	stderr  *proc.Tail
}

// NewProcess prepares to run argv in the request's folder.
func NewProcess(ctx context.Context, request *provider.Request, argv []string, env Env) *Process {
	p := &Process{idle: request.Idle, stderr: proc.NewTail(tailSize)}
	p.ctx, p.stop = context.WithCancelCause(ctx)
	p.Command = proc.Command{Argv: argv, Dir: request.Dir, Env: env, Stderr: p.stderr, Mark: request.Mark}
	p.silence = awake.AfterFunc(p.idle, func() { p.stop(errSilent) })
	p.started = p.silence.Pause()
	context.AfterFunc(p.ctx, p.silence.Stop)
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
	return p.run(p.ctx, stdin, stdout)
}

// run ends the program when ctx ends, which may be a little after it has been told to stop.
func (p *Process) run(ctx context.Context, stdin io.Reader, stdout io.Writer) (exitCode int, err error) {
	defer p.stop(nil)
	c := p.Command
	c.Stdin, c.Stdout, c.Stderr = stdin, heard{stdout, p}, heard{c.Stderr, p}
	p.started()
	if exitCode, err = proc.Run(ctx, c); err == nil && ctx != p.ctx {
		err = context.Cause(p.ctx) // It has left because it was asked to.
	}
	name := filepath.Base(p.Command.Argv[0])
	switch {
	case err == nil, errors.Is(err, errLingering):
		return exitCode, nil
	case errors.Is(err, errSilent):
		return exitCode, provider.SilentFor(name, p.idle)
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

// Busy says that the program has good reason to print nothing, until done is called.
func (p *Process) Busy() (done func()) {
	p.silence.Reset()
	return p.silence.Pause()
}

// heard takes a program's output. A slow writer holds the program up, which is not the program's silence.
type heard struct {
	to      io.Writer
	process *Process
}

func (h heard) Write(p []byte) (int, error) {
	defer h.process.Busy()()
	return h.to.Write(p)
}

// Stderr is the end of what the program wrote there, fit for a message.
func (p *Process) Stderr() string { return p.Excerpt(p.stderr.String()) }

// Excerpt makes the program's words fit for a message.
func (p *Process) Excerpt(text string) string {
	return provider.Excerpt(text, Env(p.Command.Env).Secrets()...)
}
