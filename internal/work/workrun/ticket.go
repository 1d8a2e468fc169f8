package workrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"rein/internal/run"
	"rein/internal/team"
	"rein/internal/team/ticket"
	"rein/internal/work"
	"rein/internal/work/contract"
)

// StartTicket is like Start, for a ticket. The ticket then moves across the lanes as its work item progresses. If it
// already has an unfinished item in the project, that item is continued.
func (svc *Service) StartTicket(ctx context.Context, start Request, teamID, ref string) (*run.Session, error) {
	board, err := svc.Teams.Board(teamID)
	if err != nil {
		return nil, err
	}
	t, err := openTicket(board, ref)
	if err != nil {
		return nil, err
	}
	program, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("finding rein's own program, which moves the ticket: %w", err)
	}
	// The team is named by its folder, since whoever resumes the run may have another environment.
	start.OnChange = []string{program, "work", "follow", "--", board.Dir, t.ID}
	if start.Item == "" {
		if start.Start, err = svc.itemFor(start, labelOf(teamID, t.Ticket), t); err != nil {
			return nil, err
		}
	}
	return svc.Start(ctx, start)
}

func openTicket(board *ticket.Board, ref string) (*ticket.Content, error) {
	t, err := board.Find(ref)
	if err != nil {
		return nil, err
	}
	if err := board.RefuseDone(t); err != nil {
		return nil, err
	}
	// The work item knows its ticket by name alone, and would move the first that has it.
	if first, err := board.Find(t.ID); err == nil && first.File != t.File {
		return nil, fmt.Errorf("%s has the same name as %s; rename one of them", t.Ref(), first.Ref())
	}
	return board.Read(t)
}

// labelOf returns the prefix of the goal of a ticket's work item, which is used to find the item again. It has the
// ticket's whole id, since the number of a deleted ticket can be reused.
func labelOf(teamID string, t ticket.Ticket) string {
	return fmt.Sprintf("Ticket %s of %s: ", t.ID, teamID)
}

// itemFor names the ticket's unfinished item, or else gives the terms of a new one.
func (svc *Service) itemFor(start Request, label string, t *ticket.Content) (work.Start, error) {
	item := start.Start
	project, err := svc.Project(svc.Runs.Abs(start.Workdir))
	if err != nil {
		return item, err
	}
	status, err := project.Status()
	if err != nil {
		return item, err
	}
	i := slices.IndexFunc(status.Items, func(it work.ItemStatus) bool {
		return it.Status != contract.Complete && strings.HasPrefix(it.Goal, label)
	})
	if i < 0 {
		item.Terms, err = termsOf(t, label, item.Terms)
		return item, err
	}
	if item.Item = status.Items[i].ID; item.Goal+item.Constraints+item.DoneCondition != "" {
		return item, fmt.Errorf("%s has %s already; to carry it on, leave out the goal, --constraints and --done-condition", t.ID, item.Item)
	}
	return item, nil
}

// termsOf derives a work item's terms from a ticket. Any term that is set in given overrides the ticket's.
func termsOf(t *ticket.Content, label string, given contract.Terms) (contract.Terms, error) {
	asks, criteria := t.Asks()
	if asks != "" {
		asks = "Follow the project's conventions, and change only what the ticket needs. It says: " + asks
	}
	if criteria != "" {
		criteria = "Every task's Verify commands pass, and the ticket's acceptance criteria hold: " + criteria
		if given.DoneCondition == "" && !contract.IsBinary(criteria) {
			return given, work.Refuse("INVALID_INPUT", "%s: the acceptance criteria cannot be a done condition; reword them, or add --done-condition TEXT: %s",
				t.File, contract.BinaryHint)
		}
	}
	return contract.Terms{
		Goal:          label + cmp.Or(given.Goal, t.Title),
		Constraints:   cmp.Or(given.Constraints, asks),
		DoneCondition: cmp.Or(given.DoneCondition, criteria),
	}, nil
}

// Follow moves a ticket to the lane for its work item's status. A deleted ticket is not an error, so that it cannot
// block the work.
func (svc *Service) Follow(ctx context.Context, teamDir, ticketID, status string) error {
	to := ticket.InProgress
	switch status {
	case contract.InReview:
		to = ticket.Testing
	case contract.Complete:
		to = ticket.Done
	}
	home := &team.Team{Dir: teamDir}
	err := home.Board(time.Now).Follow(ctx, ticketID, to)
	if errors.Is(err, ticket.ErrNotFound) {
		return nil
	}
	return err
}
