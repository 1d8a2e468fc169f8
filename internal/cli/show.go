package cli

import (
	"context"
	"errors"
	"fmt"

	"rein/internal/run"

	"github.com/spf13/cobra"

	"rein/internal/format"
	"rein/internal/journal"
)

func (c *CLI) showCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show RUN|FLOW",
		Short: "Show all that a run did, or what a flow does",
		Long: `Show a run's outcome, and each attempt with its gates, cost, permissions and diff.
Past 1 MiB of diff, generated files are only named, and the longest others are cut.
For a flow, show its plan. A flow's name wins over a run's prefix.`,
		ValidArgsFunction: c.completing(c.runIDs, c.flowNames),
		RunE:              func(cmd *cobra.Command, args []string) error { return c.show(cmd.Context(), args[0]) },
	}
}

// show tries the flows first, since a flow's name begins the id of each of its runs.
func (c *CLI) show(ctx context.Context, name string) error {
	_, noFlow := c.app.Runs.Finder().Locate(name)
	if name != "last" && !errors.As(noFlow, new(format.NotFound)) {
		return c.plan(run.Start{Flow: name, Choices: run.Choices{Named: name}})
	}
	run, err := c.app.Runs.Account(ctx, name)
	if name != "last" && errors.Is(err, journal.ErrNoRun) {
		return fmt.Errorf("%w\n%w", err, noFlow)
	} else if err != nil {
		return err
	}
	return c.print(run, func() { c.out.Run(run) })
}

func (c *CLI) plan(start run.Start) error {
	plan, err := c.app.Flows.Plan(start)
	if err != nil {
		return err
	}
	c.log.Problems(plan.Problems, c.app.Runs.Finder().Source)
	return c.print(plan, func() { c.out.Plan(plan) })
}
