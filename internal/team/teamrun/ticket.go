package teamrun

import (
	"context"
	"path/filepath"
	"slices"

	"rein/internal/engine"
	"rein/internal/format/workflow"
	"rein/internal/run/record"
	"rein/internal/team/ticket"
)

// OpenTicket puts a new run of the workflow at path on its team's board.
func (svc *Service) OpenTicket(ctx context.Context, teamID, path, runID string) error {
	board, err := svc.Board(teamID)
	if err != nil {
		return err
	}
	return board.AddRun(ctx, workflow.Stem(filepath.Base(path)), runID, svc.openingLane(path))
}

// CloseTicket marks a run's ticket as done, if the run has ended well. Until then the ticket stays where it is, since a
// change to the board could void an approval.
func (svc *Service) CloseTicket(ctx context.Context, teamID string, report *record.Report) error {
	board, err := svc.Board(teamID)
	if err != nil || report.Status != engine.RunOK {
		return err
	}
	if found, ok := board.OfRun(report.ID); ok {
		return board.Follow(ctx, found.ID, ticket.Done)
	}
	return nil
}

// openingLane is the first lane that a node of the workflow names, or else the backlog.
func (svc *Service) openingLane(path string) ticket.Lane {
	finder := svc.Runs.Finder()
	if at, err := finder.Locate(path); err == nil {
		drawing, _ := finder.DrawWorkflow(at)
		for _, node := range drawing.Nodes {
			if lane, _ := node.Config["lane"].(string); slices.Contains(ticket.Lanes, ticket.Lane(lane)) {
				return ticket.Lane(lane)
			}
		}
	}
	return ticket.Backlog
}
