package ticket

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/team/change"
	"rein/internal/text/isotime"
)

const runSlug = "-workflow-run-"

const runTicket = `# %04d — Workflow run: %s

Created: %s
Owner: %s
Status: %s

## Run
- runId: %s

rein does this work, so it needs no requirements and no route. To see how it stands: rein show %[6]s

## Comments
`

// AddRun writes the ticket that stands for a run of a workflow.
func (b *Board) AddRun(ctx context.Context, workflow, runID string, lane Lane) error {
	_, err := b.place().Change(ctx, "run "+runID, func(set *change.Set) error {
		number, err := b.nextNumber()
		if err != nil {
			return err
		}
		name := fmt.Sprintf("%04d%s%s.md", number, runSlug, slugOf(workflow))
		text := fmt.Appendf(nil, runTicket, number, workflow, isotime.Format(b.Now()), b.firstRole("lead"), lane.status(), runID)
		set.Write(filepath.Join(b.folder(lane), name), text)
		return nil
	})
	return err
}

// OfRun finds the ticket that AddRun wrote, wherever it has been moved since.
func (b *Board) OfRun(runID string) (Ticket, bool) {
	tickets, _ := b.List() // A board that cannot be read must not hide what a run did.
	slices.SortStableFunc(tickets, func(older, newer Ticket) int { return newer.rank() - older.rank() })
	for _, t := range tickets {
		if !strings.Contains(t.ID, runSlug) {
			continue
		}
		if content, err := b.Read(t); err == nil && slices.Contains(strings.Fields(content.Text), runID) {
			return t, true
		}
	}
	return Ticket{}, false
}
