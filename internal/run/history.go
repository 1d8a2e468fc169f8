package run

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/journal"
	"rein/internal/text/diag"
)

// History is a list of runs, and how each flow's runs went in the last seven days.
type History struct {
	Runs  []journal.Summary `json:"runs"`
	More  bool              `json:"more"` // the filter's limit left some out
	Week  []journal.Rollup  `json:"week"`
	Stale string            `json:"stale,omitempty"` // why a fleet's runs may be out of date
	Lost  string            `json:"lost,omitempty"`  // which runs have folders and are not in the journal
}

// Statuses is what a run can be.
var Statuses = []string{
	string(engine.RunRunning), string(engine.RunOK), string(engine.RunFailed), string(engine.RunParked),
	string(engine.RunOverBudget), string(engine.RunInterrupted), string(engine.RunCancelled),
}

// StepStatuses is what a step can be.
var StepStatuses = []string{
	string(protocol.Pending), string(protocol.Running), string(protocol.Waiting), string(protocol.OK),
	string(protocol.Failed), string(protocol.Skipped), string(protocol.Unreached), string(protocol.Cancelled),
}

// ParseStatuses reads runs' statuses as a person would write them.
func ParseStatuses(words []string) ([]engine.RunStatus, error) {
	return parseStatuses[engine.RunStatus](words, Statuses)
}

// ParseStepStatuses does the same for steps.
func ParseStepStatuses(words []string) ([]protocol.Status, error) {
	return parseStatuses[protocol.Status](words, StepStatuses)
}

func parseStatuses[Status ~string](words, known []string) (statuses []Status, err error) {
	for _, word := range words {
		status := strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(word))
		if !slices.Contains(known, status) {
			return nil, fmt.Errorf("there is no status %q; %s", word, diag.Choose(status, known))
		}
		statuses = append(statuses, Status(status))
	}
	return statuses, nil
}

// lostRuns looks at so few folders that a list stays quick. A clean-up looks at all.
func lostRuns(store *journal.Store) (string, error) {
	const mostFolders = 500
	lost, err := store.Lost(mostFolders)
	if len(lost) == 0 {
		return "", err
	}
	named := lost[0]
	if len(lost) > 1 {
		named += fmt.Sprintf(" and %d more", len(lost)-1)
	}
	return fmt.Sprintf("the journal lacks %s: %s", named, store.WhyLost()), err
}

// History lists runs, newest first. Of the filter, only Flow narrows the week.
func (svc *Service) History(filter journal.Filter) (h History, err error) {
	store, err := svc.Journal()
	if err != nil {
		return h, err
	}
	if h.Stale, err = svc.staleness(); err != nil {
		return h, err
	}
	if h.Lost, err = lostRuns(store); err != nil {
		return h, err
	}
	limit := filter.Limit
	if limit > 0 {
		filter.Limit++
	}
	if h.Runs, err = store.List(filter); err != nil {
		return h, err
	}
	if h.More = limit > 0 && len(h.Runs) > limit; h.More {
		h.Runs = h.Runs[:limit]
	}
	week, err := store.Rollups(time.Now().AddDate(0, 0, -7))
	h.Week = slices.DeleteFunc(append([]journal.Rollup{}, week...), func(r journal.Rollup) bool {
		return filter.Flow != "" && r.Flow != filter.Flow
	})
	return h, err
}

// Spending is the bill of the last days, today included.
func (svc *Service) Spending(days int) (journal.Spending, error) {
	const century = 36500
	if days < 1 {
		return journal.Spending{}, errors.New("days must be at least 1, which is today")
	}
	store, err := svc.Journal()
	if err != nil {
		return journal.Spending{}, err
	}
	stale, err := svc.staleness()
	if err != nil {
		return journal.Spending{}, err
	}
	spending, err := store.Spending(time.Now().AddDate(0, 0, 1-min(days, century)))
	spending.Stale = stale
	return spending, err
}
