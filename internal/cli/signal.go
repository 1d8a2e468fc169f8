package cli

import (
	"errors"

	"rein/internal/run"

	"github.com/spf13/cobra"
)

func (c *CLI) signalCommand() *cobra.Command {
	var signal run.Signal
	cmd := &cobra.Command{
		Use:               "signal RUN EVENT",
		Short:             "Raise an event that a run waits for",
		Long:              "Raise an event in a run, and carry the run on. An event that comes early is kept.",
		ValidArgsFunction: c.byPosition(c.runIDs, c.eventNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("data") && cmd.Flags().Changed("note") {
				return errors.New("--note is another name for --data; keep one")
			}
			signal.Run, signal.Event = args[0], args[1]
			delivery, err := c.app.Runs.Signal(cmd.Context(), signal)
			if err != nil {
				return err
			}
			return c.delivered(cmd.Context(), delivery, "Raised "+signal.Event)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&signal.Data, "data", "", "the waiting step passes on `TEXT`")
	flags.StringVar(&signal.Data, "note", "", "the same as --data `TEXT`")
	flags.BoolVar(&signal.NoResume, "no-resume", false, "record the event, and leave the run parked")
	return cmd
}
