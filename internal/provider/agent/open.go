package agent

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/term"

	"rein/internal/provider"
)

// Open implements provider.Interactive.
func (d familiar) Open(ctx context.Context, request *provider.Request) (json.RawMessage, error) {
	l, err := d.invocation(ctx, request, &provider.Reply{})
	if err == nil {
		err = d.agree(ctx, l)
	}
	if err != nil {
		return nil, err
	}
	l.Answered = func() {}
	if err = d.launch(ctx, l, d.driver.Open); l.Reached == nil {
		return nil, err
	}
	return l.Reached.encode(), err
}

// Interact gives the terminal to the program until it ends.
func (l *Invocation) Interact(ctx context.Context) error {
	if l.Gateway != nil {
		l.Env = l.Env.direct("127.0.0.1")
	}
	l.running.Store(NewProcess(ctx, l.Request, l.Argv, l.Env)) // The gateway tells it when a request is under way.
	terminal := l.Request.Terminal
	// A program that is killed cannot put the terminal's modes back.
	if modes, err := term.GetState(int(terminal.In.Fd())); err == nil {
		defer func() { _ = term.Restore(int(terminal.In.Fd()), modes) }()
	}
	// It stays in rein's process group, which is the one that may read the terminal.
	cmd := exec.CommandContext(ctx, l.Argv[0], l.Argv[1:]...)
	cmd.Dir, cmd.Env = l.Request.Dir, l.Env.With("PWD", l.Request.Dir)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = terminal.In, terminal.Out, terminal.Out
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, grace
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil && !leftByInterrupt(cmd.ProcessState):
		return provider.Errorf(provider.Fatal, "%s ended with %v", l.Name, err)
	default:
		return nil
	}
}

// leftByInterrupt reports whether Ctrl-C ended a program, which is a usual way to leave one.
func leftByInterrupt(state *os.ProcessState) bool {
	if state == nil {
		return false
	}
	status, known := state.Sys().(syscall.WaitStatus)
	return state.ExitCode() == 128+int(syscall.SIGINT) || known && status.Signal() == syscall.SIGINT
}

// CleanHome makes a home folder for the program that shares only the named folder with its steps' home. Steps can
// write to theirs, and settings that one has left there must not act outside the sandbox.
func (l *Invocation) CleanHome(shared string) (string, error) {
	home := filepath.Join(l.Private, "home")
	if err := os.MkdirAll(home, 0o700); err != nil {
		return "", l.Unprepared(err)
	}
	return home, l.Unprepared(os.Symlink(filepath.Join(l.Config.StateDir, shared), filepath.Join(home, shared)))
}
