package app

import (
	"context"

	"rein/internal/engine"
)

// Cancel stops a run, wherever it is running, and waits until it has stopped.
func (a *App) Cancel(ctx context.Context, run string) (id string, err error) {
	store, head, err := a.find(run)
	if err != nil {
		return "", err
	}
	delivery, err := a.deliver(ctx, head, engine.Event{Stop: &engine.Stop{Cause: engine.CauseCancelled}}, false)
	for err == nil && delivery.Live && !delivery.Queued && (head.Status == engine.RunRunning || store.Live(head.ID)) {
		if err = pause(ctx); err == nil {
			_, head, err = a.find(head.ID)
		}
	}
	return head.ID, err
}
