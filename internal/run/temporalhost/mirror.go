package temporalhost

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/git/objects"
	"rein/internal/git/repo"
	"rein/internal/host/temporal"
	"rein/internal/host/temporal/fleet"
	"rein/internal/journal"
	"rein/internal/run"
	"rein/internal/run/record"
)

// A run on a fleet is copied into the journal of whoever asks about it, so that
// everything that reads runs reads these too.

const (
	mostMirrored    = 200 // of a fleet's newest runs
	mirrorPatience  = 2 * time.Minute
	refreshInterval = time.Second
)

// errCopying leaves a run ahead of its log, so that to catch up again would apply events twice.
var errCopying = errors.New("copying the run's events")

type newsSource func(ctx context.Context, runID string, skip int) (temporal.Record, error)

// catchUp adds to the copy what it lacks: texts and trees first, then the events that name them.
func (r *connection) catchUp(ctx context.Context, log *journal.Log, state *engine.Run, source newsSource) (commands []protocol.Command, err error) {
	news, err := source(ctx, r.id, log.Len())
	if err != nil || len(news.Events) == 0 {
		return nil, err
	}
	dir := journal.Dir(r.host.svc.Home, r.id)
	blobs := record.Blobs(dir)
	if err := fleet.FetchTexts(ctx, r.store, blobs, news.Events); err != nil {
		return nil, err
	}
	if err := r.fetchFiles(ctx, news); err != nil {
		return nil, err
	}
	had := len(state.Passes())
	for _, e := range news.Events {
		if e.Finish != nil {
			fleet.UnpackSetAside(blobs, dir, &e.Finish.Result)
		}
		next, err := state.Apply(e)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errCopying, err)
		}
		commands = append(commands, next...)
	}
	if err := log.Append(state, news.Events); err != nil {
		return nil, fmt.Errorf("%w: %w", errCopying, err)
	}
	if state.Status() != engine.RunRunning || slices.ContainsFunc(state.Passes()[had:], movesBranch) {
		r.undelivered = r.deliverBranch(ctx, news.Folders[""])
	}
	return commands, nil
}

func movesBranch(p engine.Pass) bool { return p.Delivers() || p.Phase.Delivers() }

func (r *connection) fetchFiles(ctx context.Context, news temporal.Record) error {
	for _, folder := range news.Folders {
		if err := r.store.Fetch(ctx, folder.Head); err != nil {
			return err
		}
	}
	return nil
}

// deliverBranch gives the run's branch to the repository that it was started in, if that is on this machine.
func (r *connection) deliverBranch(ctx context.Context, files temporal.Folder) error {
	folder, err := repo.Open(r.options.Workdir, r.host.svc.Home)
	if err != nil || !folder.InGit() {
		return nil //nolint:nilerr // the branch is in the store too
	}
	branch := repo.BranchName(r.id)
	if err := r.store.Deliver(ctx, files.Head, cmp.Or(files.Branch, files.Head), folder, branch); err != nil {
		return fmt.Errorf("the branch %s here lacks the run's latest work, which `git fetch %s %[1]s` brings: %[3]w", branch, r.store.URL, err)
	}
	return nil
}

func (t *host) Refresh(head journal.Summary) error {
	store, err := t.svc.Journal()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), mirrorPatience)
	defer cancel()
	return t.mirror(ctx, store, head)
}

// mirror brings a run's copy up to date, making it if need be.
func (t *host) mirror(ctx context.Context, store *journal.Store, head journal.Summary) error {
	release, err := objects.Hold(ctx, t.svc.Home)
	if err != nil {
		return err
	}
	defer release()
	log, state, err := t.svc.Take(head.ID)
	if errors.Is(err, journal.ErrNoRun) {
		state = &engine.Run{}
		log, err = store.Create(head)
	}
	if errors.Is(err, journal.ErrLive) {
		return nil // whoever holds the copy is keeping it up to date
	} else if err != nil {
		return err
	}
	defer log.Close()
	r, err := t.connectTo(ctx, head)
	if err != nil {
		return err
	}
	had := log.Len()
	if _, err := r.catchUp(ctx, log, state, r.client.News); err != nil || log.Len() == had {
		return err
	}
	return t.svc.WriteRecord(ctx, log, state)
}

// chosen reports whether the user has asked for this host.
func (t *host) chosen() bool { return t.svc.Host() == run.Host(t) }

// seesFleet reports whether runs that were started elsewhere are to be looked for.
func (t *host) seesFleet() bool {
	return t.chosen() || t.svc.HostName == "" && t.svc.Getenv("TEMPORAL_ADDRESS") != ""
}

// RefreshAll takes a server that is away for an error only if the user has asked for this host.
func (t *host) RefreshAll() (warning, err error) {
	err = t.refreshAll()
	if t.chosen() && errors.Is(err, temporal.ErrUnreachable) {
		return nil, err
	}
	return err, nil
}

// refreshAll brings the copies of a fleet's runs up to date. With no fleet it costs one query.
func (t *host) refreshAll() error {
	store, err := t.svc.Journal()
	if err != nil {
		return err
	}
	t.refreshing.Lock()
	defer t.refreshing.Unlock()
	if time.Since(t.refreshed) < refreshInterval {
		return t.refreshErr
	}
	ctx, cancel := context.WithTimeout(context.Background(), mirrorPatience)
	defer cancel()
	stale, err := store.List(journal.Filter{Remote: true, Statuses: []engine.RunStatus{engine.RunRunning, engine.RunParked}})
	if err == nil && t.seesFleet() {
		stale, err = t.withListed(ctx, store, stale)
	}
	for _, head := range slices.Backward(stale) {
		// One run that cannot be read hides no other, but a server that is away is tried once.
		if !errors.Is(err, temporal.ErrUnreachable) {
			err = errors.Join(err, t.mirror(ctx, store, head))
		}
	}
	t.refreshed, t.refreshErr = time.Now(), err
	return err
}

// withListed adds the runs that the server lists and whose copies are missing or behind.
func (t *host) withListed(ctx context.Context, store *journal.Store, stale []journal.Summary) ([]journal.Summary, error) {
	client, err := t.dial(ctx, run.FleetPlace{})
	if err != nil {
		return nil, err
	}
	listed, err := client.List(ctx, mostMirrored)
	for _, found := range listed {
		copied, missing := store.Find(found.ID)
		if missing != nil && !found.Closed.IsZero() && client.Claimed(ctx, found.ID) {
			continue // The server lists a run for a while after `rein clean` has pruned its files.
		}
		// The server closes a workflow a moment after its last event.
		current := missing == nil && !found.Closed.IsZero() && found.Closed.Sub(copied.Updated) < time.Second
		if !current && !slices.ContainsFunc(stale, func(s journal.Summary) bool { return s.ID == found.ID }) {
			stale = append(stale, headOf(found.About))
		}
	}
	return stale, err
}

func headOf(about temporal.About) journal.Summary {
	return journal.Summary{ID: about.ID, Flow: about.Flow, Fake: about.Fake, Remote: true, Options: about.Options}
}

// Find asks the server for a run that has no copy here, and for the newest run, which may have been started elsewhere.
func (t *host) Find(store *journal.Store, name string) (journal.Summary, error) {
	head, err := store.Find(name)
	if ask := errors.Is(err, journal.ErrNoRun) || name == "last" && t.chosen(); !ask || !t.seesFleet() {
		return head, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), mirrorPatience)
	defer cancel()
	client, err := t.dial(ctx, run.FleetPlace{})
	if err != nil {
		return journal.Summary{}, err
	}
	// The server's list lags a little, and only reaches so far back.
	if about, err := client.About(ctx, name); err == nil {
		return headOf(about), nil
	}
	if err := t.refreshAll(); err != nil {
		return journal.Summary{}, err
	}
	return store.Find(name)
}
