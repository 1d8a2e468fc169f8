package cli

import (
	"context"

	"github.com/spf13/cobra"

	"rein/internal/app"
)

func (c *CLI) showCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "show RUN|FLOW",
		Short:             "Show all that a run did, or what a flow does",
		ValidArgsFunction: c.completing(c.runIDs, c.flowNames),
		RunE:              func(cmd *cobra.Command, args []string) error { return c.show(cmd.Context(), args[0]) },
	}
}

func (c *CLI) show(ctx context.Context, name string) error {
	run, err := c.app.Account(ctx, name)
	if err != nil {
		return err
	}
	return c.print(run, func() { c.out.Run(run) })
}

var _ app.Start
