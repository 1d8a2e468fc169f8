package server

import (
	"context"
	"net/http"
	"slices"
	"time"

	"rein/internal/journal"
	"rein/internal/meter"
	"rein/internal/run/record"
)

// approval is a question that waits for a person.
type approval struct {
	waiting
	Run     journal.Summary `json:"run"`
	MaxCost meter.Money     `json:"max_cost"`
}

type inbox struct {
	Approvals []approval `json:"approvals"`
	Total     int        `json:"total"`
}

// inbox lists the pending approvals of all runs. The oldest run comes first, so that a new one does not shift the list
// while a person is clicking. Only the runs on the requested page are replayed.
func (s *Server) inbox(r *http.Request) (*inbox, error) {
	offset, limit, err := paging(r, mostAtOnce)
	if err != nil {
		return nil, err
	}
	store, err := s.app.Runs.Journal()
	if err != nil {
		return nil, err
	}
	_ = s.app.Runs.Refresh() // if the fleet is unreachable, use the stored copies of its runs
	runs, err := store.List(journal.Filter{Waiting: true, Project: r.URL.Query().Get("project"), Find: r.URL.Query().Get("find")})
	if err != nil {
		return nil, err
	}
	approvals, total := []approval{}, 0
	for _, run := range slices.Backward(runs) {
		if room := limit - len(approvals); room > 0 && total+run.Waiting > offset {
			more, err := s.approvalsOf(r.Context(), run, max(offset-total, 0), room)
			if err != nil {
				return nil, err
			}
			approvals = append(approvals, more...)
		}
		total += run.Waiting
	}
	return &inbox{approvals, total}, nil
}

func (s *Server) approvalsOf(ctx context.Context, run journal.Summary, offset, limit int) ([]approval, error) {
	shown, err := s.app.Runs.Show(ctx, run.ID)
	if err != nil {
		return nil, err
	}
	asking := slices.DeleteFunc(shown.Waiting, func(w record.Waiting) bool { return !w.Decide || w.LapsedAt(time.Now()) })
	waits, err := waitingOf(shown, part(asking, offset, limit))
	approvals := make([]approval, len(waits))
	for i, wait := range waits {
		approvals[i] = approval{wait, run, shown.MaxCost}
	}
	return approvals, err
}
