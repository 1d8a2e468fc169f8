package cli

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"

	"rein/internal/cli/view"
	"rein/internal/git"
	"rein/internal/sys/environ"
)

// paged gives show a printer that leads to the user's pager, if the output is a terminal.
func (c *CLI) paged(ctx context.Context, show func(*view.Printer) error) error {
	if !c.out.IsTerminal() {
		return show(c.out)
	}
	command := c.pager(ctx)
	if command == "" || command == "cat" {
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
	err = show(c.out.Through(input))
	input.Close()
	const notExecutable, notFound = 126, 127
	if exit, failed := errors.AsType[*exec.ExitError](pager.Wait()); failed && (exit.ExitCode() == notExecutable || exit.ExitCode() == notFound) {
		c.log.Line("Warning: the pager %s cannot be run.", command)
		return show(c.out)
	}
	return err
}

// pager chooses as git does. A repository's own core.pager is passed over, since an agent may have written it.
func (c *CLI) pager(ctx context.Context) string {
	if command, set := environ.Lookup(c.Environ, "GIT_PAGER"); set {
		return command
	}
	user := git.Runner{Dir: c.Dir, Env: c.Environ, AsUser: true}
	fields, _ := user.Fields(ctx, "config", "-z", "--show-scope", "--get-all", "core.pager") // It fails if there is none.
	for i := len(fields) - 2 + len(fields)%2; i >= 0; i -= 2 {
		if scope := fields[i]; scope != "local" && scope != "worktree" {
			return append(fields, "")[i+1]
		}
	}
	if command, set := environ.Lookup(c.Environ, "PAGER"); set {
		return command
	}
	if _, err := exec.LookPath("less"); err != nil {
		return ""
	}
	return "less"
}
