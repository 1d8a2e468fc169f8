package app

import (
	"cmp"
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

// deliver gives an event to a run: directly if nobody holds it, and else through whoever does.
func (a *App) deliver(ctx context.Context, head journal.Summary, e engine.Event, resume bool) (Delivery, error) {
	if head.Remote {
		return a.deliverRemote(ctx, head, e, resume)
	}
	store, err := a.Journal()
	for err == nil {
		var h held
		if h, err = take(store, head.ID); err == nil {
			return a.deliverHeld(ctx, h, e, resume)
		}
		if !errors.Is(err, journal.ErrLive) {
			break
		}
		var answer *journal.Answer
		if answer, err = post(ctx, store, head, e); answer != nil && answer.Refusal != "" {
			err = refusalOf(answer.Refusal)
		} else if answer != nil {
			return Delivery{ID: head.ID, Live: true}, nil
		}
	}
	return Delivery{}, err
}

func (a *App) deliverHeld(ctx context.Context, h held, e engine.Event, resume bool) (d Delivery, err error) {
	d.ID = h.log.Head().ID
	if status := h.run.Status(); resume && (status == engine.RunParked || status == engine.RunInterrupted) {
		d.Session, err = a.carryOn(ctx, h, Resume{}, &e)
		return d, err
	}
	defer h.log.Close()
	if _, err := commit(h.log, h.run, e); err != nil {
		return d, err
	}
	return d, a.refreshFolder(ctx, h)
}

// refusalOf gives a refusal that crossed from another process its kind again.
func refusalOf(text string) error {
	if before, after, late := strings.Cut(text, engine.ErrNotWaiting.Error()); late {
		return fmt.Errorf("%s%w%s", before, engine.ErrNotWaiting, after)
	}
	return errors.New(text)
}

// post waits for the holder's answer. There is none if the holder has let go first.
func post(ctx context.Context, store *journal.Store, head journal.Summary, e engine.Event) (*journal.Answer, error) {
	id, err := store.Post(head, e)
	if err != nil {
		return nil, err
	}
	answered := false
	for expires := time.Now().Add(journal.RequestLife); err == nil && !answered && store.Live(head.ID) && time.Now().Before(expires); {
		if err = pause(ctx); err == nil {
			answered, err = store.Answered(id)
		}
	}
	answer, withdrawErr := store.Withdraw(id)
	return answer, cmp.Or(withdrawErr, err)
}

func pause(ctx context.Context) error {
	select {
	case <-time.After(25 * time.Millisecond):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (a *App) storeText(store *journal.Store, head journal.Summary, text string) (engine.Ref, error) {
	l, err := launchOf(head)
	if err != nil {
		return engine.Ref{}, err
	}
	return record.Blobs(store.Dir(head.ID)).Put(a.secretsOf(l).String(text))
}
