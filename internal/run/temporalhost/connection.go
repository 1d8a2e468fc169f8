package temporalhost

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/git/remote"
	"rein/internal/host/temporal"
	"rein/internal/host/temporal/fleet"
	"rein/internal/journal"
	"rein/internal/run"
	"rein/internal/run/record"
)

func (t *host) clientOptions(place run.FleetPlace, log *slog.Logger) temporal.Options {
	options := temporal.Options{Environ: t.svc.Environ, Queue: t.queue, Namespace: place.Namespace, Files: t.stores, Logger: log}
	// A server has different addresses from different machines, so this one's own comes first.
	if t.svc.Getenv("TEMPORAL_ADDRESS") == "" {
		options.Address = place.Address
	}
	return options
}

// dial returns a connection that lasts as long as the Service.
func (t *host) dial(ctx context.Context, place run.FleetPlace) (*temporal.Client, error) {
	t.dialing.Lock()
	defer t.dialing.Unlock()
	place.Store = ""
	if client := t.clients[place]; client != nil {
		return client, nil
	}
	client, err := temporal.Dial(ctx, t.clientOptions(place, nil))
	if err == nil {
		t.clients[place] = client
	}
	return client, err
}

func (t *host) Close() {
	t.dialing.Lock()
	defer t.dialing.Unlock()
	for _, client := range t.clients {
		client.Close()
	}
}

func (t *host) reachStore(ctx context.Context) error {
	store, err := t.stores.Open("", "")
	if err != nil {
		return err
	}
	return store.Reach(ctx)
}

// connection leads to one run that a fleet drives.
type connection struct {
	id      string
	options run.Options
	host    *host
	client  *temporal.Client
	store   *remote.Store

	undelivered error // why the branch here is behind the store's
}

func (t *host) connect(ctx context.Context, id string, options run.Options) (r *connection, err error) {
	r = &connection{id: id, options: options, host: t}
	if r.store, err = t.stores.Open(id, options.Fleet.Store); err != nil {
		return nil, err
	}
	r.client, err = t.dial(ctx, *options.Fleet)
	return r, err
}

func (t *host) connectTo(ctx context.Context, head journal.Summary) (*connection, error) {
	options, err := run.OptionsOf(head)
	if err != nil {
		return nil, err
	}
	return t.connect(ctx, head.ID, options)
}

// sendSetup puts in the store what workers need in order to do a flow's steps.
func (r *connection) sendSetup(ctx context.Context, in run.Hosted) (hash string, err error) {
	options, err := json.Marshal(r.options)
	if err != nil {
		return "", err
	}
	// The flow goes as it was written, as in the run's first event: a marker would change its commands.
	setup := remoteSetup{Flow: in.Prepared.Model, Suites: in.Runner.Suites}
	clean, _ := in.Runner.Secrets.JSON(string(options))
	if err := json.Unmarshal([]byte(clean), &setup.Options); err != nil {
		return "", err
	}
	content, err := json.Marshal(setup)
	if err == nil {
		_, hash, err = r.host.stores.Put(ctx, r.id, content)
	}
	return hash, err
}

// How long a worker has to take a request before it is called queued. One that the server has heard from may only be busy.
const (
	answerPatience = 5 * time.Second
	busyPatience   = 20 * time.Second
)

// send leaves a request for the run, and reports whether a worker has taken it.
func (r *connection) send(ctx context.Context, store *journal.Store, request temporal.Request) (taken bool, err error) {
	texts := fleet.Texts(record.Blobs(store.Dir(r.id)), request.Event)
	if err := r.store.Push(ctx, remote.Upload{Files: texts}); err != nil {
		return false, err
	}
	id, err := r.client.Send(ctx, r.id, request)
	if errors.Is(err, temporal.ErrClaimed) {
		return false, fmt.Errorf("run %s %w, or is about to; `rein show %[1]s` shows how it is going", r.id, journal.ErrLive)
	}
	patience := busyPatience
	if r.client.Unattended(ctx) {
		patience = answerPatience
	}
	for giveUp := time.Now().Add(patience); err == nil && time.Now().Before(giveUp); err = cmp.Or(err, run.Pause(ctx)) {
		var news temporal.Record
		news, err = r.client.Watch(ctx, r.id, temporal.AllEvents)
		if refusal, answered := news.Answers[id]; answered && refusal != "" {
			return false, run.RefusalOf(request.Event, refusal)
		} else if answered {
			return true, nil
		}
	}
	return false, err
}

// followInterval is how often a run on a fleet is asked for its news.
const followInterval = 100 * time.Millisecond

// follow copies a fleet's run into the journal as it goes, until it stops. Ending ctx
// interrupts the run, as it would on one machine; if this process dies, the run goes on.
func (r *connection) follow(ctx context.Context, s *run.Session, observe run.ObserveFunc) error {
	in := s.Hosted()
	const longestSilence = 2 * time.Minute
	heard, interrupt := time.Now(), ctx.Done()
	ctx = context.WithoutCancel(ctx)
	for observe(in.Run, in.Commands); ; {
		asked := time.Now()
		commands, err := r.catchUp(ctx, in.Log, in.Run, r.client.Watch)
		switch {
		case err == nil:
			heard = time.Now()
			if observe(in.Run, commands); in.Run.Status() != engine.RunRunning {
				return nil
			}
		case errors.Is(err, errCopying), time.Since(heard) > longestSilence:
			return err
		}
		select {
		case <-time.After(max(followInterval, time.Since(asked))): // a busy workflow is asked less
		case <-interrupt:
			stop := protocol.Event{Stop: &protocol.Stop{Cause: protocol.CauseInterrupted}}
			switch taken, err := r.send(ctx, in.Store, temporal.Request{Event: stop}); {
			case taken:
				interrupt = nil
			case err == nil:
				return errors.New("no worker is up, so the run will be interrupted when one is")
			default: // the run has just stopped, or the server is away and must be asked again
				time.Sleep(followInterval)
			}
		}
	}
}
