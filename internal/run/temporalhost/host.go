// Package temporalhost is the run.Host of a Temporal server and its fleet of workers. It starts runs there,
// keeps copies of them in the journal here, and makes this machine one of the workers.
package temporalhost

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/git/remote"
	"rein/internal/git/workspace"
	"rein/internal/host/temporal"
	"rein/internal/host/temporal/fleet"
	"rein/internal/journal"
	"rein/internal/run"
	"rein/internal/sys/paths"
	"rein/internal/text/diag"
)

// host has a Temporal server drive a run, and a fleet of workers do its steps.
type host struct {
	svc    *run.Service
	queue  string
	stores *fleet.Stores

	dialing sync.Mutex
	clients map[run.FleetPlace]*temporal.Client

	refreshing sync.Mutex
	refreshed  time.Time
	refreshErr error
}

// New is a run.NewHost. It contacts the server only when a run needs it.
func New(svc *run.Service) run.Host { return newHost(svc) }

func newHost(svc *run.Service) *host {
	store := cmp.Or(svc.Store, svc.Getenv("REIN_STORE"))
	if store != "" && paths.Exists(svc.Abs(store)) { // Anything else is an address for git.
		store = svc.Abs(store)
	}
	return &host{
		svc: svc, queue: cmp.Or(svc.Queue, svc.Getenv("TEMPORAL_TASK_QUEUE")),
		stores: &fleet.Stores{Home: svc.Home, Own: store}, clients: map[run.FleetPlace]*temporal.Client{},
	}
}

func (*host) Name() string { return run.HostTemporal }

func (*host) Remote() bool { return true }

func (*host) Check(needs run.Needs) (problems diag.List) {
	if needs.Committer != "" {
		problems.Add(diag.Errorf(diag.Pos{}, "unsupported",
			"%s commits to this checkout, so it runs on the local engine; leave out --engine", needs.Committer))
	}
	if needs.Forge.Label != "" {
		problems.Add(diag.Errorf(diag.Pos{}, "unsupported",
			"--label gives each issue a branch, and a run on many machines has one; start a run for each with --issue, or leave out --engine"))
	}
	if needs.Forge.Review != "" {
		problems.Add(diag.Errorf(diag.Pos{}, "unsupported",
			"--review checks out a stranger's code, which a worker would set up outside the sandbox; leave out --engine"))
	}
	if needs.Flow != nil {
		problems.Add(checkFlow(needs.Flow)...)
	}
	return problems
}

// checkFlow refuses what would be left on one worker's disk, where the next step may not be.
func checkFlow(s *run.Prepared) (problems diag.List) {
	for _, f := range s.Model.WithSubflows() {
		for _, step := range f.Steps {
			if step.Media != nil && step.Media.Path.Empty() {
				problems.Add(diag.Errorf(step.Pos, "unsupported", "on many machines, only the work folder travels").
					WithHint("give the media step %s a path in it", step.ID))
			}
			if step.KeepsRunning() {
				problems.Add(diag.Errorf(step.Pos, "unsupported", "on many machines, the steps after %s cannot reach what it keeps running", step.ID).
					WithHint("start the server in the step that uses it, or use the local engine"))
			}
			if step.Agent == nil || step.Agent.Continues.Text == "" {
				continue
			}
			if choice, err := s.Roster.For(s.Model, f, step); err == nil && choice.KeepsConversationsOnDisk() {
				problems.Add(diag.Errorf(step.Agent.Continues.Pos, "unsupported",
					"%s keeps its conversations on one machine, so step %s cannot continue one on many", choice.Name, step.ID).
					WithHint("use an HTTP provider for these steps, or the local engine"))
			}
		}
	}
	return problems
}

// Open finds the server and the store of a new run, and makes sure that an old run's can be reached.
func (t *host) Open(ctx context.Context, s *run.Session, _ bool) error {
	in := s.Hosted()
	if in.Prepared.Fleet == nil {
		client, err := t.dial(ctx, run.FleetPlace{})
		if err != nil {
			return err
		}
		if err := t.reachStore(ctx); err != nil {
			return err
		}
		in.Prepared.Fleet = &run.FleetPlace{Address: client.Address, Namespace: client.Namespace, Store: t.stores.Own}
	}
	if in.Prepared.Proposes {
		// Its files are those of the forge's commit, which a worktree gives as git would check them out here.
		in.Runner.Folders = &workspace.Set{RunID: s.ID, Home: t.svc.Home, Base: in.Runner.Trees, Isolated: true, From: in.Prepared.Origin.Commit}
	}
	s.Notice.Remark("workers of the Temporal server at %s do the steps, with their own settings and keys", in.Prepared.Fleet.Address)
	_, err := t.connect(ctx, s.ID, in.Prepared.Options)
	return err
}

// Start hands a new run to the fleet, before anything is recorded here.
func (t *host) Start(ctx context.Context, s *run.Session, start protocol.Event) error {
	in := s.Hosted()
	r, err := t.connect(ctx, s.ID, in.Prepared.Options)
	if err != nil {
		return err
	}
	spec := temporal.Spec{RunID: s.ID, Store: r.options.Fleet.Store}
	if spec.Origin, err = r.originate(ctx, in); err != nil {
		return err
	}
	mostHistory, err := strconv.Atoi(cmp.Or(t.svc.Getenv("REIN_MOST_HISTORY"), "0"))
	if err != nil {
		return fmt.Errorf("REIN_MOST_HISTORY is %q; give a number of events such as 8000, or unset it", t.svc.Getenv("REIN_MOST_HISTORY"))
	}
	patience, err := temporal.ParseHeartbeatTimeout(t.svc.Getenv(temporal.HeartbeatVariable))
	if err != nil {
		return err
	}
	if spec.Setup, err = r.sendSetup(ctx, in); err != nil {
		return err
	}
	upload := remote.Upload{States: []remote.State{spec.Origin.Start}, Files: fleet.Texts(in.Runner.Blobs, start.Start.Frame)}
	if err := errors.Join(r.store.Push(ctx, upload), r.store.NoteStart(spec.Origin.Start)); err != nil {
		return err
	}
	commands, err := new(engine.Run).Apply(start)
	if err != nil {
		return err
	}
	first := temporal.Record{
		Spec: spec, Events: []protocol.Event{start}, MostHistory: mostHistory, HeartbeatTimeout: patience,
		Folders: map[string]temporal.Folder{"": {Base: spec.Origin.Start, Head: spec.Origin.Start}},
	}
	for _, c := range commands {
		first.Held = append(first.Held, c.Launch)
	}
	if r.client.Unattended(ctx) {
		s.Notice.Remark("no worker is up on the task queue %s, so the run waits for one; `rein worker` starts one", r.client.Queue)
	}
	head := in.Log.Head()
	about := temporal.About{ID: s.ID, Flow: head.Flow, Fake: head.Fake, Options: head.Options}
	return r.client.Start(ctx, about, first)
}

// originate captures the files that a run starts from, and removes any worktree that was made for that.
func (r *connection) originate(ctx context.Context, in run.Hosted) (remote.Origin, error) {
	folder, err := in.Runner.Folders.Open(ctx, nil)
	if err != nil {
		return remote.Origin{}, err
	}
	origin, err := r.store.Originate(ctx, folder, in.Prepared.Model.Watched())
	if in.Prepared.Proposes {
		err = errors.Join(err, in.Runner.Trees.RemoveWorktree(ctx, folder.Top(), true), os.RemoveAll(workspace.Dir(r.host.svc.Home, r.id)))
	}
	return origin, err
}

// Resume asks the fleet to carry a run on, unless it is doing so.
func (t *host) Resume(ctx context.Context, s *run.Session, resume run.Resumption) error {
	in := s.Hosted()
	if in.Run.Status() == engine.RunRunning {
		// KeepFiles is implied while a run delivers, and changes nothing on a fleet.
		if resume.Asked != (run.Resume{Run: resume.Asked.Run, KeepFiles: resume.Asked.KeepFiles}) || resume.Delivery != nil {
			return fmt.Errorf("run %s is still running; `rein cancel %[1]s` stops it", s.ID)
		}
		s.Notice.Remark("it is running already, and is only followed")
		return nil
	}
	r, err := t.connect(ctx, s.ID, in.Prepared.Options)
	if err != nil {
		return err
	}
	request := temporal.Request{Event: protocol.Event{Resume: resume.Event, Deliver: resume.Delivery}}
	if resume.Asked.Reload || in.Prepared.RepliesFile != "" {
		if request.Setup, err = r.sendSetup(ctx, in); err != nil {
			return err
		}
	}
	taken, err := r.send(ctx, in.Store, request)
	if err == nil && !taken {
		err = fmt.Errorf("no worker is up, so run %s will go on when one is; `rein worker` starts one", s.ID)
	}
	if resume.Event != nil {
		s.Notice.Cap.USD = cmp.Or(resume.Event.MaxCost, s.Notice.Cap.USD)
	}
	return err
}

func (t *host) Drive(ctx context.Context, s *run.Session, observe run.ObserveFunc) (warning, err error) {
	r, err := t.connect(context.WithoutCancel(ctx), s.ID, s.Hosted().Prepared.Options)
	if err == nil {
		err = r.follow(ctx, s, observe)
	}
	if err != nil {
		return nil, fmt.Errorf("%w\nThe run stays with the fleet, and `rein resume %s` takes it up again", err, s.ID)
	}
	return r.undelivered, nil
}

// Deliver works even when no worker is up.
func (t *host) Deliver(ctx context.Context, head journal.Summary, e protocol.Event, carryOn bool) (run.Delivery, error) {
	delivery := run.Delivery{ID: head.ID, Live: true}
	store, err := t.svc.Journal()
	if err != nil {
		return delivery, err
	}
	r, err := t.connectTo(ctx, head)
	if err != nil {
		return delivery, err
	}
	// The copy refuses at once what the workflow would, even when no worker is there to say so.
	copied, err := store.Read(head)
	if err == nil {
		e.At = time.Now()
		_, err = copied.Apply(e)
	}
	if err != nil {
		return delivery, err
	}
	taken, err := r.send(ctx, store, temporal.Request{Event: e, CarryOn: carryOn})
	if delivery.Queued = !taken; err != nil || !taken || !carryOn || head.Status == engine.RunRunning {
		return delivery, err
	}
	log, state, err := t.svc.Take(head.ID)
	if errors.Is(err, journal.ErrLive) {
		return delivery, nil // another process here is following it
	} else if err != nil {
		return delivery, err
	}
	delivery.Live = false
	delivery.Session, err = t.svc.Follow(ctx, log, state)
	if invalid, is := errors.AsType[*run.Invalid](err); is { // The fleet has the event, and goes on with its own settings.
		delivery.Live, delivery.Held, err = true, invalid, nil
	}
	return delivery, err
}
