// Package proc runs child processes so that they can always be stopped, leave
// nothing running behind them and, where the system allows, stay inside a sandbox.
package proc

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"rein/internal/sys/sandbox"
)

// Command is a program to run.
type Command struct {
	Argv []string // Argv[0] is looked up in the PATH of Env, or from Dir when it has a slash
	Dir  string
	Env  []string // the whole environment; of two settings the later wins

	// Stdin is copied to the child, whose input is then closed. Run does not wait
	// for a Read that is still blocked when the command ends.
	Stdin io.Reader
	// Nil discards. One writer given for both gets the two streams in their true order.
	Stdout, Stderr io.Writer

	Mark      string // lets EndSurvivors find the command after a crash
	Interrupt bool   // stopping starts with SIGINT, for a program that tidies up on it
	Sandbox   *sandbox.Policy
	Outlived  func() // is called if the command ended by itself, and left processes that had to be ended

	kept []*os.File // the output of a command of RunAndKeep
}

// Run runs a command to its end, and then ends whatever it left running.
//
// A non-zero exit is not an error, and death by signal N is exit code 128+N. An
// error is a *StartError, or else the reason why the command was stopped:
// the cause of ctx, or the error of a stream.
func Run(ctx context.Context, c Command) (exitCode int, err error) {
	if ctx.Err() != nil {
		return -1, context.Cause(ctx)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	streams := &streams{fail: stop}
	defer streams.close()
	cmd, family, err := start(c, streams)
	if err != nil {
		return -1, err
	}
	ledger := ledgerOf(ctx)
	defer ledger.track(cmd.Process.Pid, c.Mark)()
	streams.pump(c)

	stopped := make(chan struct{})
	spare := context.AfterFunc(ctx, func() {
		defer close(stopped)
		family.end(c.Interrupt)
	})
	waitErr := cmd.Wait()
	switch {
	case !spare():
		<-stopped
		err = context.Cause(ctx)
	case c.kept != nil && waitErr == nil:
		left, _ := family.members() // without a list of them there is still the mark
		for _, pid := range left {
			ledger.note(pid, c.Mark)
		}
	case family.endLeftovers() && c.Outlived != nil:
		c.Outlived()
	}
	family.release()
	if streamErr := streams.finish(); err == nil {
		err = streamErr
	}
	if cmd.ProcessState == nil {
		return -1, fmt.Errorf("waiting for %s: %w", c.Argv[0], waitErr)
	}
	return exitStatus(cmd.ProcessState), err
}

func start(c Command, streams *streams) (*exec.Cmd, *family, error) {
	path, err := locate(c)
	if err != nil {
		return nil, nil, startError(c, err)
	}
	id := newCommandID()
	cmd := &exec.Cmd{Path: path, Args: c.Argv, Dir: c.Dir, Env: environment(c, id), SysProcAttr: ownSession()}
	if err := streams.attach(cmd, c); err != nil {
		return nil, nil, startError(c, err)
	}
	if c.kept != nil {
		cmd.Stdout, cmd.Stderr = c.kept[0], c.kept[1]
	}
	began := time.Now()
	if c.Sandbox != nil {
		err = c.Sandbox.Start(cmd)
	} else {
		err = cmd.Start()
	}
	if err != nil {
		return nil, nil, startError(c, err)
	}
	return cmd, newFamily(cmd.Process, id, began), nil
}
