package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"rein/internal/engine"
	"rein/internal/git/repo"
	"rein/internal/host/temporal"
	"rein/internal/host/temporal/fleet"
	"rein/internal/journal"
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

type newsSource func(ctx context.Context, runID string, skip int) (temporal.News, error)

// catchUp adds to the copy what it lacks: texts and trees first, then the events that name them.
func (r *remote) catchUp(ctx context.Context, log *journal.Log, run *engine.Run, source newsSource) (commands []engine.Command, err error) {
	news, err := source(ctx, r.id, log.Len())
	if err != nil || len(news.Events) == 0 {
		return nil, err
	}
	if err := fleet.FetchTexts(ctx, r.store, record.Blobs(r.host.svc.store.Dir(r.id)), news.Events); err != nil {
		return nil, err
	}
	if err := r.fetchFiles(ctx, news); err != nil {
		return nil, err
	}
	had := len(run.Passes())
	for _, e := range news.Events {
		next, err := run.Apply(e)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errCopying, err)
		}
		commands = append(commands, next...)
	}
	if err := log.Append(run, news.Events); err != nil {
		return nil, fmt.Errorf("%w: %w", errCopying, err)
	}
	if run.Status() != engine.RunRunning || slices.ContainsFunc(run.Passes()[had:], engine.Pass.Delivers) {
		r.undelivered = r.deliverBranch(ctx, news.Folders[""].Head)
	}
	return commands, nil
}

func (r *remote) fetchFiles(ctx context.Context, news temporal.News) error {
	for _, folder := range news.Folders {
		if err := r.store.Fetch(ctx, folder.Head); err != nil {
			return err
		}
	}
	return nil
}

// deliverBranch gives the run's branch to the repository that it was started in, if that is on this machine.
func (r *remote) deliverBranch(ctx context.Context, files repo.State) error {
	folder, err := repo.Open(r.options.Workdir, r.host.svc.Home)
	if err != nil || !folder.InGit() {
		return nil //nolint:nilerr // the branch is in the store too
	}
	branch := repo.BranchName(r.id)
	if err := r.store.Deliver(ctx, files, folder, branch); err != nil {
		return fmt.Errorf("the branch %s here lacks the run's latest work, which `git fetch %s %[1]s` brings: %[3]w", branch, r.store.URL, err)
	}
	return nil
}

// Refresh brings a run's copy up to date, making it if need be.
func (t *temporalHost) Refresh(ctx context.Context, head journal.Summary) error {
	release, err := repo.HoldSnapshots(ctx, t.svc.Home)
	if err != nil {
		return err
	}
	defer release()
	h, err := take(t.svc.store, head.ID)
	if errors.Is(err, journal.ErrNoRun) {
		h.run = &engine.Run{}
		h.log, err = t.svc.store.Create(head)
	}
	if errors.Is(err, journal.ErrLive) {
		return nil // whoever holds the copy is keeping it up to date
	} else if err != nil {
		return err
	}
	defer h.log.Close()
	r, err := t.connectTo(ctx, head)
	if err != nil {
		return err
	}
	had := h.log.Len()
	if _, err := r.catchUp(ctx, h.log, h.run, r.client.News); err != nil || h.log.Len() == had {
		return err
	}
	return t.svc.refreshFolder(ctx, h)
}

// seesFleet reports whether runs that were started elsewhere are to be looked for.
func (t *temporalHost) seesFleet() bool {
	return t.svc.Engine == EngineTemporal || t.svc.Engine == "" && t.svc.Getenv("TEMPORAL_ADDRESS") != ""
}

// refreshAll brings the copies of a fleet's runs up to date. With no fleet it costs one query.
func (t *temporalHost) refreshAll() error {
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
		stale, err = t.withListed(ctx, stale)
	}
	for _, head := range slices.Backward(stale) {
		// One run that cannot be read hides no other, but a server that is away is tried once.
		if !errors.Is(err, temporal.ErrUnreachable) {
			err = errors.Join(err, t.Refresh(ctx, head))
		}
	}
	t.refreshed, t.refreshErr = time.Now(), err
	return err
}

// withListed adds the runs that the server lists and whose copies are missing or behind.
func (t *temporalHost) withListed(ctx context.Context, stale []journal.Summary) ([]journal.Summary, error) {
	client, err := t.dial(ctx, fleetPlace{})
	if err != nil {
		return nil, err
	}
	listed, err := client.List(ctx, mostMirrored)
	for _, run := range listed {
		copied, missing := t.svc.store.Find(run.ID)
		// The server closes a workflow a moment after its last event.
		current := missing == nil && !run.Closed.IsZero() && run.Closed.Sub(copied.Updated) < time.Second
		if !current && !slices.ContainsFunc(stale, func(s journal.Summary) bool { return s.ID == run.ID }) {
			stale = append(stale, headOf(run.About))
		}
	}
	return stale, err
}

func headOf(about temporal.About) journal.Summary {
	return journal.Summary{ID: about.ID, Flow: about.Flow, Fake: about.Fake, Remote: true, Options: about.Options}
}

func (t *temporalHost) find(ctx context.Context, run string) (journal.Summary, error) {
	client, err := t.dial(ctx, fleetPlace{})
	if err != nil {
		return journal.Summary{}, err
	}
	// The server's list lags a little, and only reaches so far back.
	if about, err := client.About(ctx, run); err == nil {
		return headOf(about), nil
	}
	if err := t.refreshAll(); err != nil {
		return journal.Summary{}, err
	}
	return t.svc.store.Find(run)
}
