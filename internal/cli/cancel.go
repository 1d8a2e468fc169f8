package cli

import (
	"github.com/spf13/cobra"

	"rein/internal/run"
)

func (c *CLI) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "cancel RUN",
		Short:             "Stop a run, wherever it is running",
		Long:              "Stop a run, and wait until it has stopped. Its work is kept, and it can be resumed.",
		ValidArgsFunction: c.completing(c.runIDs),
		RunE: func(cmd *cobra.Command, args []string) error {
			id, err := c.app.Runs.Cancel(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return c.delivered(cmd.Context(), run.Delivery{ID: id}, "Stopped")
		},
	}
}
