package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"rein/internal/team"
	"rein/internal/team/ticket"
)

func (c *CLI) ticketsCommand() *cobra.Command {
	var teamID string
	return teamFlag(c.reading("tickets", "List a team's tickets by lane", func(w *team.Workspace, _ []string) error {
		board, err := w.Board(teamID)
		if err != nil {
			return err
		}
		listing, err := board.Listing()
		if err != nil {
			return err
		}
		return c.print(listing, func() {
			for _, lane := range ticket.Lanes {
				c.out.Line("%s (%d)", string(lane), len(listing.In(lane)))
				for _, t := range listing.In(lane) {
					c.out.Line("  %s", t.ID)
				}
			}
		})
	}), &teamID)
}

func (c *CLI) dispatchCommand() *cobra.Command {
	var teamID, request, owner string
	cmd := c.asking("dispatch", "Turn a request into a ticket in the backlog", func(ctx context.Context, w *team.Workspace, _ []string) (outcome, error) {
		board, err := w.Board(teamID)
		if err != nil {
			return nil, err
		}
		if ask := c.questioner(ctx); request == "" && ask == nil {
			return nil, errors.New("the request is missing; add --request TEXT")
		} else if request == "" {
			request = ask("Request:")
		}
		return board.Dispatch(ctx, request, owner)
	})
	cmd.Flags().StringVar(&request, "request", "", "what is wanted, as `TEXT`")
	cmd.Flags().StringVar(&owner, "owner", "", "the `ROLE` that gets it (default: dev, else lead)")
	return teamFlag(cmd, &teamID)
}

// ticketCommand changes one ticket. build is c.asking or c.writing.
func ticketCommand(build func(use, short string, run operation) *cobra.Command, use, short string,
	run func(ctx context.Context, board *ticket.Board, ref string) (*ticket.Updated, error),
) *cobra.Command {
	var teamID, ref string
	cmd := build(use, short, func(ctx context.Context, w *team.Workspace, _ []string) (outcome, error) {
		board, err := w.Board(teamID)
		if err != nil {
			return nil, err
		}
		updated, err := run(ctx, board, ref)
		if err != nil {
			return nil, err
		}
		return ticketAnswer{updated, planOf(use, updated)}, nil
	})
	requiredFlag(cmd, &ref, "ticket", "the ticket's `NUMBER` or name")
	return teamFlag(cmd, &teamID)
}

// ticketAnswer is a changed ticket, with the plan that ClawRecipes gives for it.
type ticketAnswer struct {
	*ticket.Updated
	Plan map[string]string `json:"plan,omitempty"`
}

func planOf(command string, t *ticket.Updated) map[string]string {
	return map[string]map[string]string{
		"assign":  {"ticketPath": t.Ticket.File, "owner": t.Owner},
		"take":    {"from": t.Moved.From, "to": t.Moved.To, "owner": t.Owner},
		"handoff": {"from": t.Moved.From, "to": t.Moved.To, "tester": t.Owner},
	}[command]
}

// ignoredFlag accepts a flag that existing scripts pass and that has nothing to do.
func ignoredFlag(cmd *cobra.Command, name string) *cobra.Command {
	cmd.Flags().Bool(name, false, "")
	cmd.Flags().Lookup(name).Hidden = true
	return cmd
}

func (c *CLI) assignCommand() *cobra.Command {
	var owner string
	cmd := ticketCommand(c.asking, "assign", "Give a ticket an owner", func(ctx context.Context, board *ticket.Board, ref string) (*ticket.Updated, error) {
		return board.Assign(ctx, ref, owner)
	})
	requiredFlag(cmd, &owner, "owner", "one of the team's roles, by `NAME`")
	return ignoredFlag(cmd, "overwrite")
}

func (c *CLI) takeCommand() *cobra.Command {
	var owner string
	cmd := ticketCommand(c.asking, "take", "Start work on a ticket", func(ctx context.Context, board *ticket.Board, ref string) (*ticket.Updated, error) {
		return board.Take(ctx, ref, owner)
	})
	cmd.Flags().StringVar(&owner, "owner", "", "the `ROLE` that takes it (default: dev, else its owner)")
	return cmd
}

func (c *CLI) handoffCommand() *cobra.Command {
	var tester string
	cmd := ticketCommand(c.asking, "handoff", "Pass a ticket on to be tested", func(ctx context.Context, board *ticket.Board, ref string) (*ticket.Updated, error) {
		return board.Handoff(ctx, ref, tester)
	})
	cmd.Flags().StringVar(&tester, "tester", "", "the `ROLE` that tests it (default: test, else lead)")
	return ignoredFlag(cmd, "overwrite")
}

func (c *CLI) moveTicketCommand() *cobra.Command {
	var to string
	var completed bool
	cmd := ticketCommand(c.asking, "move-ticket", "Move a ticket to any lane", func(ctx context.Context, board *ticket.Board, ref string) (*ticket.Updated, error) {
		return board.Move(ctx, ref, ticket.Lane(to), completed)
	})
	requiredFlag(cmd, &to, "to", "the `LANE`: backlog, in-progress, testing or done")
	cmd.Flags().BoolVar(&completed, "completed", false, "in done, also record the time")
	completeFlag(cmd, "to", oneOf("backlog", "in-progress", "testing", "done"))
	return cmd
}

func (c *CLI) completeTicketCommand() *cobra.Command {
	cmd := ticketCommand(c.writing, "complete", "Move a ticket to done, and record the time", func(ctx context.Context, board *ticket.Board, ref string) (*ticket.Updated, error) {
		return board.Move(ctx, ref, ticket.Done, true)
	})
	return ignoredFlag(cmd, "yes")
}
