package cli

import (
	"github.com/spf13/cobra"

	"rein/internal/run"
)

func (c *CLI) approveCommand() *cobra.Command {
	decision := &run.Decision{Approve: true}
	cmd := c.decisionCommand("approve", "Approve a waiting step, and carry the run on", "Approved", decision)
	cmd.Flags().StringVar(&decision.Choice, "choice", "", "pick `NAME` from the step's choices")
	completeFlag(cmd, "choice", c.completing(c.choiceNames))
	return cmd
}

func (c *CLI) rejectCommand() *cobra.Command {
	return c.decisionCommand("reject", "Reject a waiting step, which fails it or sends the work back", "Rejected", &run.Decision{})
}

func (c *CLI) decisionCommand(verb, short, done string, decision *run.Decision) *cobra.Command {
	cmd := &cobra.Command{
		Use:               verb + " RUN [STEP]",
		Short:             short,
		Long:              short + ".\nSTEP may be left out when only one step waits.",
		ValidArgsFunction: c.byPosition(c.waitingRuns, c.waitingSteps),
		RunE: func(cmd *cobra.Command, args []string) error {
			if decision.Run = args[0]; len(args) > 1 {
				decision.Step = args[1]
			}
			delivery, err := c.app.Runs.Decide(cmd.Context(), *decision)
			if err != nil {
				return err
			}
			return c.delivered(cmd.Context(), delivery, done)
		},
	}
	cmd.Flags().StringVar(&decision.Note, "note", "", "record `TEXT` with the decision; work that is sent back gets it")
	cmd.Flags().BoolVar(&decision.NoResume, "no-resume", false, "record the decision, and leave the run parked")
	// attach gives this, so that a late answer cannot settle a later question.
	cmd.Flags().IntVar(&decision.Asking, "asking", 0, "")
	cmd.Flags().Lookup("asking").Hidden = true
	return cmd
}
