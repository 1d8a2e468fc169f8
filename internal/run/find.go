package run

import (
	"errors"
	"fmt"

	"rein/internal/engine"
	"rein/internal/journal"
)

// Find is how a run stands, at the cost of one query.
func (svc *Service) Find(run string) (journal.Summary, error) {
	_, head, err := svc.find(run)
	return head, err
}

// find returns how a run stands now, wherever it runs.
func (svc *Service) find(run string) (*journal.Store, journal.Summary, error) {
	store, err := svc.Journal()
	if err != nil {
		return nil, journal.Summary{}, err
	}
	var head journal.Summary
	for _, host := range svc.hosts {
		if head, err = host.Find(store, run); !errors.Is(err, journal.ErrNoRun) {
			break
		}
	}
	if err != nil || !head.Remote {
		return store, head, err
	}
	host := svc.hostOf(head)
	if host == nil {
		return store, head, fmt.Errorf("run %s is on a fleet, which this service was not set up to reach", head.ID)
	}
	// A run that has ended can be read from its copy when the server is away, or has forgotten it.
	ended := head.Status != engine.RunRunning && head.Status != engine.RunParked && head.Status != ""
	if err := host.Refresh(head); err != nil && !ended {
		return store, head, err
	}
	head, err = store.Find(head.ID)
	return store, head, err
}

// Refresh brings the records of runs on other machines up to date.
func (svc *Service) Refresh() error { return errors.Join(svc.refresh()) }

func (svc *Service) refresh() (warning, err error) {
	for _, host := range svc.hosts {
		stale, failed := host.RefreshAll()
		warning, err = errors.Join(warning, stale), errors.Join(err, failed)
	}
	return warning, err
}

// staleness refreshes, and says which records could not be.
func (svc *Service) staleness() (string, error) {
	warning, err := svc.refresh()
	if warning == nil || err != nil {
		return "", err
	}
	return warning.Error(), nil
}
