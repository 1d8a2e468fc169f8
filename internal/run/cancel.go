package run

import (
	"context"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
)

// Cancel stops a run, wherever it is running, and waits until it has stopped.
func (svc *Service) Cancel(ctx context.Context, run string) (id string, err error) {
	store, head, err := svc.find(run)
	if err != nil {
		return "", err
	}
	delivery, err := svc.deliver(ctx, head, protocol.Event{Stop: &protocol.Stop{Cause: protocol.CauseCancelled}}, false)
	for err == nil && delivery.Live && !delivery.Queued && (head.Status == engine.RunRunning || store.Live(head.ID)) {
		if err = Pause(ctx); err == nil {
			_, head, err = svc.find(head.ID)
		}
	}
	return head.ID, err
}
