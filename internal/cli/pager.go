package cli

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"

	"rein/internal/cli/view"
	"rein/internal/git"
)

// paged gives show a printer that leads to the user's pager, if the output is a terminal.
func (c *CLI) paged(ctx context.Context, show func(*view.Printer) error) error {
	if !c.out.IsTerminal() {
		return show(c.out)
	}
	command, err := git.Runner{Dir: c.Dir, Env: c.Environ, AsUser: true}.Line(ctx, "var", "GIT_PAGER")
	if err != nil || command == "" || command == "cat" {
		return show(c.out)
	}
	// The pager needs the terminal, so it stays in rein's process group. It outlasts a Ctrl-C, which is one of its keys.
	pager := exec.CommandContext(context.WithoutCancel(ctx), "/bin/sh", "-c", command)
	pager.Dir, pager.Stdout, pager.Stderr = c.Dir, c.Stdout, c.Stderr
	pager.Env = slices.Concat([]string{"LESS=FRX", "LV=-c"}, c.Environ) // These are git's defaults, and the later wins.
	input, err := pager.StdinPipe()
	if err == nil {
		err = pager.Start()
	}
	if err != nil {
		return fmt.Errorf("starting the pager %q: %w", command, err)
	}
	err = show(c.out.Into(input))
	input.Close()
	const notExecutable, notFound = 126, 127
	if exit, failed := errors.AsType[*exec.ExitError](pager.Wait()); failed && (exit.ExitCode() == notExecutable || exit.ExitCode() == notFound) {
		c.log.Line("Warning: the pager %s cannot be run.", command)
		return show(c.out)
	}
	return err
}
