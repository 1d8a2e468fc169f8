package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"rein/internal/cli/view"
	"rein/internal/engine"
	"rein/internal/run"
	"rein/internal/run/attach"
	"rein/internal/run/record"
	"rein/internal/sys/detach"
)

// slowStart is how long a start may take before the wait for it is explained.
const slowStart = 2 * time.Second

// relayed ends a command whose work a copy of the process has done, and shown. It is that copy's exit code.
type relayed int

func (r relayed) Error() string { return fmt.Sprintf("exit code %d", int(r)) }

// detachable gives --detach to a command that ends in drive. With the flag, the whole command is done by a copy of
// this process, in view as ever, until that has a session to drive.
func (c *CLI) detachable(cmd *cobra.Command) *cobra.Command {
	wanted := cmd.Flags().Bool("detach", false, "print the run's id, and let it go on without this terminal")
	inView := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case !*wanted:
			return inView(cmd, args)
		case c.copy != nil:
			return c.explainingDelay(cmd, func() error { return inView(cmd, args) })
		case !c.exiting:
			return errors.New("--detach needs a process of its own")
		}
		code, err := detach.Start(detach.Command{Args: c.args, Env: c.Environ, Dir: c.Dir})
		if err != nil {
			return fmt.Errorf("--detach: %w", err)
		}
		return relayed(code)
	}
	return cmd
}

// explainingDelay says why a start is waited for: an id is printed only for a run that exists.
func (c *CLI) explainingDelay(cmd *cobra.Command, start func() error) error {
	if dry, _ := cmd.Flags().GetBool("dry-run"); dry {
		return errors.New("--dry-run runs nothing and --detach leaves a run going; keep one")
	}
	log := c.log
	c.delay = time.AfterFunc(slowStart, func() {
		log.Line("Still starting. This waits in order to show any error; the start goes on if the terminal closes.")
	})
	defer c.delay.Stop()
	return start()
}

// driveDetached answers the caller with the run's id, leaves it, and drives the run with its progress in a file.
func (c *CLI) driveDetached(ctx context.Context, session *run.Session) error {
	c.delay.Stop()
	c.log.Notice(session.Notice)
	path := filepath.Join(session.Notice.Dir, attach.LogFile)
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		defer log.Close()
		err = c.copy.Leave(log, func() { c.announce(session.Notice.About, path) })
	}
	if err != nil {
		session.Close()
		return brokenOff{fmt.Errorf("--detach: %w\n`rein resume %s` carries the run on", err, session.ID)}
	}
	c.copy, c.out, c.log = nil, view.NewPrinter(c.Stdout, c.Environ), view.NewPrinter(c.Stderr, c.Environ)
	if session.Remote() {
		// This process only follows the fleet, in order to deliver and notify. A shutdown here must not stop the run.
		defer context.AfterFunc(ctx, func() { os.Exit(exitInterrupted) })()
		ctx = context.WithoutCancel(ctx)
	}
	return c.drive(ctx, session)
}

func (c *CLI) announce(about record.About, log string) {
	answer := struct {
		record.About
		Status engine.RunStatus `json:"status"`
		PID    int              `json:"pid"`
		Log    string           `json:"log"`
	}{about, engine.RunRunning, os.Getpid(), log}
	c.log.Line("\nIt goes on without this terminal. `rein attach %s` follows it.", about.ID)
	_ = c.print(answer, func() { c.out.Line("%s", about.ID) }) // Texts and numbers always encode.
}

// printStanding answers with a run that this process does not drive. With --detach, stdout has its id all the same.
func (c *CLI) printStanding(report *record.Report) error {
	return c.print(report, func() {
		if c.copy != nil {
			c.out.Line("%s", report.ID)
		}
	})
}
