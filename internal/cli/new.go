package cli

import (
	"context"
	"errors"

	"rein/internal/app/builder"
	"rein/internal/run"

	"github.com/spf13/cobra"

	"rein/internal/engine"
)

func (c *CLI) newCommand() *cobra.Command {
	var design builder.Design
	cmd := &cobra.Command{
		Use:   "new NAME",
		Short: "Start a flow of your own",
		Long: "Write a small flow to start from in ./flows/NAME, or under --flows. Nothing is overwritten.\n" +
			"With --describe, a model designs the flow, which is written only if it passes `rein check`.",
		Example:           `  rein new triage --describe "Label each open bug, and ask me before closing any"`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			design.Name = args[0]
			created, err := c.create(cmd.Context(), design, cmd.Flags().Changed("describe"))
			if err != nil {
				return err
			}
			return c.print(created, func() { c.out.Created(created) })
		},
	}
	cmd.Flags().StringVar(&design.Description, "describe", "", "have a model design a flow that does `THIS`")
	c.providerFlags(cmd, &design.Choices)
	maxCostFlag(cmd, &design.MaxCost)
	return cmd
}

func (c *CLI) create(ctx context.Context, design builder.Design, described bool) (*builder.Created, error) {
	if !described {
		if design.Provider+design.Replies != "" || len(design.ModelFor) > 0 || design.MaxCost > 0 {
			return nil, errors.New("those flags are for the model that --describe asks; add it, or leave them out")
		}
		return c.app.Builder.NewFlow(design.Name)
	}
	return c.app.Builder.DesignFlow(ctx, design, func(session *run.Session) (*run.Outcome, error) {
		outcome, err := c.follow(ctx, session)
		if err != nil || outcome.Status == engine.RunOK {
			return outcome, err
		}
		c.log.Line("No flow was written.")
		return nil, c.conclude(outcome.Report)
	})
}
