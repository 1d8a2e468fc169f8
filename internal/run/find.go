package run

import (
	"context"
	"errors"

	"rein/internal/engine"
	"rein/internal/host/temporal"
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
	ctx, cancel := context.WithTimeout(context.Background(), mirrorPatience)
	defer cancel()
	head, err := store.Find(run)
	if svc.temporal.seesFleet() && (errors.Is(err, journal.ErrNoRun) || run == "last" && svc.Engine == EngineTemporal) {
		head, err = svc.temporal.find(ctx, run)
	}
	if err != nil || !head.Remote {
		return store, head, err
	}
	// A run that has ended can be read from its copy when the server is away, or has forgotten it.
	if err := svc.host(head.Remote).Refresh(ctx, head); err != nil && (head.Status == engine.RunRunning || head.Status == engine.RunParked || head.Status == "") {
		return store, head, err
	}
	head, err = store.Find(head.ID)
	return store, head, err
}

// Refresh brings the records of runs on other machines up to date.
func (svc *Service) Refresh() error { return svc.temporal.refreshAll() }

// staleness refreshes, and says what could not be. That is an error only for one who asked for the fleet.
func (svc *Service) staleness() (string, error) {
	switch err := svc.Refresh(); {
	case err == nil:
		return "", nil
	case svc.Engine == EngineTemporal && errors.Is(err, temporal.ErrUnreachable):
		return "", err
	default:
		return err.Error(), nil
	}
}
