package teamrun

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"time"

	"rein/internal/engine/protocol"
	"rein/internal/run/record"
	"rein/internal/sys/atomicfile"
)

// approval is a decision as ClawRecipes' approval.json has it. Its paths are from the team's folder.
type approval struct {
	RunID        string    `json:"runId"`
	TeamID       string    `json:"teamId"`
	WorkflowFile string    `json:"workflowFile"`
	NodeID       string    `json:"nodeId"`
	RequestedAt  time.Time `json:"requestedAt,omitzero"`
	Status       string    `json:"status"`
	DecidedAt    time.Time `json:"decidedAt,omitzero"`
	Note         string    `json:"note,omitempty"`
	Ticket       string    `json:"ticket,omitempty"`
	RunLog       string    `json:"runLog"`
}

// FileApproval writes the decision that the run was just given to a file, which it names in the answer. The file is a
// copy for other programs, and rein never reads it. It is in the run's folder, since a new file in the team's could
// void the approval of another run.
func (svc *Service) FileApproval(ctx context.Context, a *Answer) error {
	shown, err := svc.Runs.Show(ctx, a.RunID)
	if err != nil {
		return err
	}
	for i, pass := range slices.Backward(shown.Passes) {
		if pass.Phase == protocol.PhaseDecide {
			return a.file(pass, shown.Passes[:i])
		}
	}
	return nil
}

func (a *Answer) file(decided record.Pass, earlier []record.Pass) error {
	copied := approval{
		RunID: a.RunID, TeamID: a.TeamID, WorkflowFile: filepath.Base(a.WorkflowPath), NodeID: decided.Step,
		Status: a.Status, Note: decided.Decision.Note, RunLog: a.fromTeam(a.RunLogPath),
	}
	for _, pass := range earlier {
		if pass.Path == decided.Path { // the last of these left the step waiting
			copied.RequestedAt = pass.Time.Add(time.Duration(pass.Seconds * float64(time.Second)))
		}
	}
	if a.Status != "pending" {
		copied.DecidedAt = decided.Time
	}
	if a.TicketPath != nil {
		copied.Ticket = a.fromTeam(*a.TicketPath)
	}
	text, err := json.MarshalIndent(copied, "", "  ")
	if err != nil {
		return err
	}
	path := filepath.Join(a.Dir, "approval.json")
	if err := atomicfile.Replace(path, atomicfile.Options{Private: true}, atomicfile.Bytes(append(text, '\n'))); err != nil {
		return err
	}
	a.ApprovalFile = new(a.fromTeam(path))
	return nil
}

// fromTeam leaves a path absolute if no relative one leads to it, as on another drive.
func (a *Answer) fromTeam(path string) string {
	if relative, err := filepath.Rel(a.TeamDir, path); err == nil {
		return relative
	}
	return path
}
