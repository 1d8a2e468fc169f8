package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"time"

	"rein/internal/engine"
	"rein/internal/flow"
	"rein/internal/git/repo"
	"rein/internal/host/temporal"
	"rein/internal/host/temporal/fleet"
	"rein/internal/journal"
	"rein/internal/run/record"
)

// The hosts that can run a flow.
const (
	EngineLocal    = "local"
	EngineTemporal = "temporal"
)

// fleetPlace is where a run on Temporal lives.
type fleetPlace struct {
	Address   string `json:"address"`
	Namespace string `json:"namespace"`
	Store     string `json:"store"`
}

// chooseEngine fills in what the environment says about fleets.
func (a *App) chooseEngine() error {
	a.Engine = cmp.Or(a.Engine, a.Getenv("REIN_ENGINE"))
	if a.Engine != "" && a.Engine != EngineLocal && a.Engine != EngineTemporal {
		return fmt.Errorf("there is no engine %q; the engines are %s and %s", a.Engine, EngineLocal, EngineTemporal)
	}
	a.Queue = cmp.Or(a.Queue, a.Getenv("TEMPORAL_TASK_QUEUE"))
	a.stores = &fleet.Stores{Home: a.Home, Own: cmp.Or(a.Store, a.Getenv("REIN_STORE"))}
	if own := a.stores.Own; own != "" {
		if _, err := os.Stat(a.Abs(own)); err == nil {
			a.stores.Own = a.Abs(own)
		}
	}
	return nil
}

func (a *App) fleetOptions(place fleetPlace, log *slog.Logger) temporal.Options {
	options := temporal.Options{Environ: a.Environ, Queue: a.Queue, Namespace: place.Namespace, Files: a.stores, Logger: log}
	// A server has different addresses from different machines, so this one's own comes first.
	if a.Getenv("TEMPORAL_ADDRESS") == "" {
		options.Address = place.Address
	}
	return options
}

// dial returns a connection that lasts as long as the App.
func (a *App) dial(ctx context.Context, place fleetPlace) (*temporal.Client, error) {
	a.dialing.Lock()
	defer a.dialing.Unlock()
	place.Store = ""
	if client := a.fleets[place]; client != nil {
		return client, nil
	}
	client, err := temporal.Dial(ctx, a.fleetOptions(place, nil))
	if err == nil {
		a.fleets[place] = client
	}
	return client, err
}

// remote is a run that a fleet drives, of which this machine's journal keeps a copy.
type remote struct {
	id     string
	client *temporal.Client
	depot  *repo.Depot
	launch launch
	app    *App

	undelivered error // why the branch here is behind the store's
}

func (a *App) remoteOf(ctx context.Context, id string, l launch) (r *remote, err error) {
	r = &remote{id: id, launch: l, app: a}
	if r.depot, err = a.stores.Open(id, l.Fleet.Store); err != nil {
		return nil, err
	}
	r.client, err = a.dial(ctx, *l.Fleet)
	return r, err
}

// placeOnFleet finds the server and the store for a new run.
func (a *App) placeOnFleet(ctx context.Context, s *setup) error {
	client, err := a.dial(ctx, fleetPlace{})
	if err := cmp.Or(err, s.fitsFleet()); err != nil {
		return err
	}
	s.Fleet = &fleetPlace{Address: client.Address, Namespace: client.Namespace, Store: a.stores.Own}
	return a.reachStore(ctx)
}

// fitsFleet refuses what would be left on one worker's disk, where the next step may not be.
func (s *setup) fitsFleet() error {
	for _, f := range s.flow.WithSubflows() {
		for _, step := range f.Steps {
			if step.Media != nil && step.Media.Path.Empty() {
				return fmt.Errorf("%s: on many machines, only the work folder travels; give the media step %s a path in it", step.Pos, step.ID)
			}
			if step.Agent == nil || step.Agent.Continues.Text == "" {
				continue
			}
			if choice, err := s.roster.For(s.flow, f, step); err == nil && choice.KeepsConversationsOnDisk() {
				return fmt.Errorf("%s: %s keeps its conversations on one machine, so step %s cannot continue one on many; "+
					"use an HTTP provider for these steps, or the local engine", step.Agent.Continues.Pos, choice.Name, step.ID)
			}
		}
	}
	return nil
}

// sendSetup puts in the store what workers need in order to do a flow's steps.
func (r *remote) sendSetup(ctx context.Context, f *flow.Flow, clean func(string) string) (hash string, err error) {
	content, err := json.Marshal(remoteSetup{Launch: r.launch, Flow: f})
	if err == nil {
		_, hash, err = r.app.stores.Put(ctx, r.id, []byte(clean(string(content))))
	}
	return hash, err
}

// submit hands a new run to the fleet, before anything is recorded here.
func (s *Session) submit(ctx context.Context, start engine.Event) (err error) {
	r, head := s.remote, s.log.Head()
	mostHistory, err := strconv.Atoi(cmp.Or(r.app.Getenv("REIN_MOST_HISTORY"), "0"))
	if err != nil {
		return fmt.Errorf("REIN_MOST_HISTORY is %q; give a number of events such as 8000, or unset it", r.app.Getenv("REIN_MOST_HISTORY"))
	}
	spec := temporal.Spec{RunID: s.ID, Store: r.launch.Fleet.Store}
	if spec.Origin, err = r.depot.Originate(ctx, s.runner.Trees, s.setup.flow.Watched()); err != nil {
		return err
	}
	if spec.Setup, err = r.sendSetup(ctx, s.setup.flow, s.runner.Secrets.String); err != nil {
		return err
	}
	parcel := repo.Parcel{States: []repo.State{spec.Origin.Start}, Files: fleet.Texts(s.runner.Blobs, start.Start.Frame)}
	if err := r.depot.Push(ctx, parcel); err != nil {
		return err
	}
	commands, err := new(engine.Run).Apply(start)
	if err != nil {
		return err
	}
	first := temporal.Record{
		Spec: spec, Events: []engine.Event{start}, MostHistory: mostHistory,
		Folders: map[string]temporal.Folder{"": {Base: spec.Origin.Start, Head: spec.Origin.Start}},
	}
	for _, c := range commands {
		first.Held = append(first.Held, c.Launch)
	}
	if r.client.Unattended(ctx) {
		s.Notice.remark("no worker is up on the task queue %s, so the run waits for one; `rein worker` starts one", r.client.Queue)
	}
	return r.client.Start(ctx, temporal.About{ID: s.ID, Flow: head.Flow, Fake: head.Fake, Options: head.Options}, first)
}

// answerPatience is how long a worker has to take a request before it is called queued.
const answerPatience = 5 * time.Second

// send leaves a request for the run, and reports whether a worker has taken it.
func (r *remote) send(ctx context.Context, store *journal.Store, request temporal.Request) (taken bool, err error) {
	texts := fleet.Texts(record.Blobs(store.Dir(r.id)), request.Event)
	if err := r.depot.Push(ctx, repo.Parcel{Files: texts}); err != nil {
		return false, err
	}
	id, err := r.client.Send(ctx, r.id, request)
	if errors.Is(err, temporal.ErrClaimed) {
		return false, fmt.Errorf("run %s %w, or is about to; `rein show %[1]s` shows how it is going", r.id, journal.ErrLive)
	}
	for giveUp := time.Now().Add(answerPatience); err == nil && time.Now().Before(giveUp); err = cmp.Or(err, pause(ctx)) {
		var news temporal.News
		news, err = r.client.Watch(ctx, r.id, temporal.AllEvents)
		if refusal, answered := news.Answers[id]; answered && refusal != "" {
			return false, refusalOf(refusal)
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
func (s *Session) follow(ctx context.Context, observe func(*engine.Run, []engine.Command)) error {
	const longestSilence = 2 * time.Minute
	r, heard, interrupt := s.remote, time.Now(), ctx.Done()
	ctx = context.WithoutCancel(ctx)
	for observe(s.run, s.commands); ; {
		asked := time.Now()
		commands, err := r.catchUp(ctx, s.log, s.run, r.client.Watch)
		switch {
		case err == nil:
			heard = time.Now()
			if observe(s.run, commands); s.run.Status() != engine.RunRunning {
				return nil
			}
		case errors.Is(err, errCopying), time.Since(heard) > longestSilence:
			return err
		}
		select {
		case <-time.After(max(followInterval, time.Since(asked))): // a busy workflow is asked less
		case <-interrupt:
			stop := engine.Event{Stop: &engine.Stop{Cause: engine.CauseInterrupted}}
			switch taken, err := r.send(ctx, s.store, temporal.Request{Event: stop}); {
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

// deliverRemote gives an event to a run on a fleet. It need not have a worker.
func (a *App) deliverRemote(ctx context.Context, head journal.Summary, e engine.Event, carryOn bool) (Delivery, error) {
	delivery := Delivery{ID: head.ID, Live: true}
	r, err := a.remoteAt(ctx, head)
	if err != nil {
		return delivery, err
	}
	// The copy refuses at once what the workflow would, even when no worker is there to say so.
	copied, err := a.store.Read(head)
	if err == nil {
		e.At = time.Now()
		_, err = copied.Apply(e)
	}
	if err != nil {
		return delivery, err
	}
	taken, err := r.send(ctx, a.store, temporal.Request{Event: e, CarryOn: carryOn})
	if delivery.Queued = !taken; err != nil || !taken || !carryOn || head.Status == engine.RunRunning {
		return delivery, err
	}
	h, err := take(a.store, head.ID)
	if errors.Is(err, journal.ErrLive) {
		return delivery, nil // another process here is following it
	} else if err != nil {
		return delivery, err
	}
	delivery.Live = false
	delivery.Session, err = a.takeUp(ctx, h, false, func(*Session) error { return nil })
	return delivery, err
}

// resumeRemote asks the fleet to carry a run on, unless it is doing so.
func (s *Session) resumeRemote(ctx context.Context, resume Resume, event *engine.Resume) (err error) {
	if s.run.Status() == engine.RunRunning {
		if resume != (Resume{Run: resume.Run}) {
			return fmt.Errorf("run %s is still running; `rein cancel %[1]s` stops it", s.ID)
		}
		s.Notice.remark("it is running already, and is only followed")
		return nil
	}
	request := temporal.Request{Event: engine.Event{Resume: event}}
	if resume.Reload || s.setup.RepliesFile != "" {
		if request.Setup, err = s.remote.sendSetup(ctx, s.setup.flow, s.runner.Secrets.String); err != nil {
			return err
		}
	}
	taken, err := s.remote.send(ctx, s.store, request)
	if err == nil && !taken {
		err = fmt.Errorf("no worker is up, so run %s will go on when one is; `rein worker` starts one", s.ID)
	}
	s.Notice.Cap.USD = cmp.Or(event.MaxCost, s.Notice.Cap.USD)
	return err
}
