package run

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"rein/internal/engine"
	"rein/internal/journal"
	"rein/internal/run/record"
)

// Delivery is what came of giving a run a decision or a signal.
type Delivery struct {
	ID string
	// Session is set when the run had stopped and is now to be driven by this process.
	Session *Session
	// Live says that the run was going on in another process, which has taken it.
	Live bool
	// Queued says that the run is on a fleet with no worker up, and will take it when one is.
	Queued bool
}

func (svc *Service) deliver(ctx context.Context, head journal.Summary, e engine.Event, carryOn bool) (Delivery, error) {
	return svc.host(head.Remote).Deliver(ctx, head, e, carryOn)
}

// refusalOf gives a refusal that crossed from another process its kind again.
func refusalOf(text string) error {
	if before, after, late := strings.Cut(text, engine.ErrNotWaiting.Error()); late {
		return fmt.Errorf("%s%w%s", before, engine.ErrNotWaiting, after)
	}
	return errors.New(text)
}

func pause(ctx context.Context) error {
	select {
	case <-time.After(25 * time.Millisecond):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (svc *Service) storeText(store *journal.Store, head journal.Summary, text string) (engine.Ref, error) {
	l, err := OptionsOf(head)
	if err != nil {
		return engine.Ref{}, err
	}
	return record.Blobs(store.Dir(head.ID)).Put(svc.secretsOf(l).String(text))
}
