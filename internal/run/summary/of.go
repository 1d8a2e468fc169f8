package summary

import (
	"context"
	"strings"

	"rein/internal/run/record"
)

// Of sums a run up, whatever its state.
func Of(_ context.Context, src Source) (*Summary, error) {
	report := record.NewReport(src.About, src.Run, src.Blobs)
	task, err := src.Blobs.Read(src.Run.Frame().Task)
	title, _, _ := strings.Cut(task, "\n")
	return &Summary{
		Run: report.ID, Flow: report.Flow, Title: title, Task: task, Status: report.Status, Tally: report.Jobs,
		Spend: report.Spend, Cap: report.MaxCost, Rehearsal: report.Fake,
	}, err
}
