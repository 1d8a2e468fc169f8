package cli

import (
	"context"

	"rein/internal/run"
	"rein/internal/work/workrun"

	"github.com/spf13/cobra"

	"rein/internal/app"
)

// ticketChoice is the ticket that `work start` takes on, if any.
type ticketChoice struct{ teamID, ref string }

func (t *ticketChoice) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&t.teamID, "team-id", "", "the `TEAM` whose ticket it is")
	cmd.Flags().StringVar(&t.ref, "ticket", "", "do ticket `N`, and move it across the lanes as the work goes")
}

func (t ticketChoice) start(ctx context.Context, a *app.App, start workrun.Request) (*run.Session, error) {
	if t.ref == "" {
		return a.Work.Start(ctx, start)
	}
	return a.Work.StartTicket(ctx, start, t.teamID, t.ref)
}

// followCommand is what a ticket's work item runs after each change of its status.
func (w *workCommands) followCommand() *cobra.Command {
	return &cobra.Command{
		Use: "follow FOLDER TICKET ITEM STATUS", Hidden: true, Args: argumentsOfUse,
		RunE: func(cmd *cobra.Command, args []string) error {
			return w.app.Work.Follow(cmd.Context(), args[0], args[1], args[3])
		},
	}
}
