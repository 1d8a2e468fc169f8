// Package cli is rein's command line: a thin front over app, with a file for each command.
package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"rein/internal/run"

	"github.com/spf13/cobra"

	"rein/internal/app"
	"rein/internal/cli/view"
	"rein/internal/settings/trust"
	"rein/internal/sys/detach"
	"rein/internal/sys/environ"
)

// CLI is the world of one invocation. It uses no other stream, environment or directory.
type CLI struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Environ        []string
	Dir            string // absolute
	Version        string // empty leaves it to the build information

	options run.Config
	json    bool
	app     *app.App      // set before any command runs
	out     *view.Printer // for what was asked for
	log     *view.Printer // for progress and errors
	emitted bool          // the one JSON document has been written
	exiting bool          // the process ends with the command, which closes the journal faster

	args  []string     // the command line
	copy  *detach.Copy // set while this process is yet to leave the caller of --detach
	delay *time.Timer  // that explains a slow start to that caller
}

// Main runs the process's own command line, and returns its exit code.
func Main(version string) int {
	dir, err := os.Getwd()
	if err != nil {
		fmt.Fprintf(os.Stderr, "rein: the current folder cannot be read (%v); change to another\n", err)
		return exitNotStarted
	}
	self := detach.Self()
	environ.LeaveRepository()
	c := &CLI{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Environ: os.Environ(), Dir: dir, Version: version}
	c.exiting, c.copy = true, self
	_ = os.Unsetenv(trust.Variable) // It is for this command alone, and git and its hooks inherit from the process.
	return c.Run(untilInterrupted(self), os.Args[1:])
}

// untilInterrupted returns a context that the first signal ends. The second ends the process.
func untilInterrupted(detached *detach.Copy) context.Context {
	// Caught, a closed pipe is only a failed write. Ignored, it would be ignored by every child too.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	ctx, interrupt := context.WithCancel(context.Background())
	if detached != nil {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
		detached.OnStop(interrupt)
	} else if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		<-signals
		interrupt()
		for <-signals == syscall.SIGHUP { //nolint:revive // a terminal that closes may say so twice
		}
		os.Exit(exitInterrupted)
	}()
	return ctx
}

// Run runs one command line, and returns its exit code. Ending ctx interrupts it.
func (c *CLI) Run(ctx context.Context, args []string) int {
	c.out, c.log = view.NewPrinter(c.Stdout, c.Environ), view.NewPrinter(c.Stderr, c.Environ)
	c.args = args
	var help bytes.Buffer
	root := c.rootCommand()
	root.SetArgs(append([]string{}, args...)) // cobra reads the process's own in place of nil
	root.SetOut(&help)
	root.SetErr(c.Stderr)
	refuseUnknownWords(root)
	command, err := root.ExecuteContextC(ctx)
	if c.app != nil && !c.exiting {
		defer c.app.Close()
	} else if c.app != nil {
		if err := c.app.Runs.Checkpoint(); err != nil {
			c.log.Line("Warning: %s", err.Error())
		}
	}
	if err != nil && c.app == nil { // parsing may have stopped short of the flag
		c.json = c.json || slices.Contains(args, "--json")
	}
	if help.Len() > 0 {
		c.json = c.json && command.Name() != cobra.ShellCompRequestCmd
		err = c.printText("text", help.String())
	}
	return c.finish(ctx, err)
}

func (c *CLI) open(cmd *cobra.Command, _ []string) (err error) {
	if err := emptyFlag(cmd); err != nil {
		return err
	}
	c.options.Environ, c.options.StartDir = c.Environ, c.Dir
	c.app, err = app.New(c.options)
	return err
}

// print answers a command: with value under --json, and else by calling show.
func (c *CLI) print(value any, show func()) error {
	if !c.json {
		show()
		return nil
	}
	c.emitted = true
	return c.out.JSON(value)
}

// judge is print for a command that fails when what it found is not ok.
func (c *CLI) judge(ok bool, value any, show func()) error {
	if err := c.print(value, show); err != nil || ok {
		return err
	}
	return errShown
}

// printText answers with a text, which under --json is the value of key.
func (c *CLI) printText(key, text string) error {
	return c.print(map[string]string{key: text}, func() { c.out.Text(text) })
}
