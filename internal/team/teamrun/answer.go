package teamrun

import (
	"path/filepath"
	"slices"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/run"
	"rein/internal/run/record"
	"rein/internal/team/ticket"
)

// Answer is a run's report with the keys that ClawRecipes gives, whose status hides the report's own.
type Answer struct {
	OK           bool             `json:"ok"`
	RunID        string           `json:"runId"`
	RunLogPath   string           `json:"runLogPath"`
	TeamID       string           `json:"teamId"`
	TeamDir      string           `json:"teamDir"`
	WorkflowPath string           `json:"workflowPath"`
	Status       string           `json:"status"`
	RunStatus    engine.RunStatus `json:"runStatus"`
	Message      string           `json:"message,omitempty"`
	DryRun       bool             `json:"dryRun,omitempty"`
	Would        string           `json:"would,omitempty"` // what a dry run left undone

	Lane         ticket.Lane `json:"lane"`         // of its ticket, or else the one that the workflow opens in
	TicketPath   *string     `json:"ticketPath"`   // null for a run that another command started
	ApprovalFile *string     `json:"approvalFile"` // from TeamDir, and null unless the command made a decision

	*record.Report
}

// Answer describes a run of a team's workflow. Waiting for a person is a success, as scripts expect.
func (svc *Service) Answer(teamID string, report *record.Report) (*Answer, error) {
	t, err := svc.teamNamed(teamID)
	if err != nil {
		return nil, err
	}
	head, err := svc.Runs.Find(report.ID)
	if err != nil {
		return nil, err
	}
	options, err := run.OptionsOf(head)
	if err != nil {
		return nil, err
	}
	answer := &Answer{
		OK:    slices.Contains([]engine.RunStatus{engine.RunOK, engine.RunParked, engine.RunRunning}, report.Status),
		RunID: report.ID, RunLogPath: filepath.Join(report.Dir, "steps.jsonl"), TeamID: t.ID, TeamDir: t.Dir,
		WorkflowPath: options.Flow, Status: statusOf(report), RunStatus: report.Status, Message: report.Message, Report: report,
	}
	if found, ok := t.Board(time.Now).OfRun(report.ID); ok {
		answer.Lane, answer.TicketPath = found.Lane, &found.File
	} else {
		answer.Lane = svc.openingLane(options.Flow)
	}
	return answer, nil
}

func statusOf(report *record.Report) string {
	switch status := report.Status; {
	case status == engine.RunOK:
		return "completed"
	case status == engine.RunRunning:
		return "running"
	case status == engine.RunCancelled:
		return "canceled"
	case status == engine.RunParked && slices.ContainsFunc(report.Waiting, func(w record.Waiting) bool { return w.Decide }):
		return "awaiting_approval"
	case status == engine.RunParked: // for a vendor's limit or outage
		return "waiting_workers"
	case report.Cause != nil && *report.Cause == protocol.CauseRejected:
		return "rejected"
	default:
		return "error"
	}
}

// Decided makes the status that of the decision which the run was just given. An approval that changed files have
// voided is still pending, and is no success.
func (a *Answer) Decided(approve bool) {
	void := slices.IndexFunc(a.Waiting, func(w record.Waiting) bool { return w.Decide && w.Notice != "" })
	switch {
	case !approve:
		a.Status = "rejected"
	case void >= 0:
		a.OK, a.Status, a.Message = false, "pending", a.Waiting[void].Notice
	default:
		a.Status = "approved"
	}
}
