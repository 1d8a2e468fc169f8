package app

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
	if err := fleet.FetchTexts(ctx, r.depot, record.Blobs(r.app.store.Dir(r.id)), news.Events); err != nil {
		return nil, err
	}
	if err := r.fetchFiles(ctx, news); err != nil {
		return nil, err
	}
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
	if run.Status() != engine.RunRunning {
		r.undelivered = r.deliverBranch(ctx, news.Folders[""].Head)
	}
	return commands, nil
}

func (r *remote) fetchFiles(ctx context.Context, news temporal.News) error {
	for _, folder := range news.Folders {
		if err := r.depot.Fetch(ctx, folder.Head); err != nil {
			return err
		}
	}
	return nil
}

// deliverBranch gives the run's branch to the repository that it was started in, if that is on this machine.
func (r *remote) deliverBranch(ctx context.Context, files repo.State) error {
	folder, err := repo.Open(r.launch.Workdir, r.app.Home)
	if err != nil || !folder.InGit() {
		return nil //nolint:nilerr // the branch is in the store too
	}
	branch := repo.BranchName(r.id)
	if err := r.depot.Deliver(ctx, files, folder, branch); err != nil {
		return fmt.Errorf("the branch %s here lacks the run's latest work, which `git fetch %s %[1]s` brings: %[3]w", branch, r.depot.URL, err)
	}
	return nil
}

func (a *App) remoteAt(ctx context.Context, head journal.Summary) (*remote, error) {
	l, err := launchOf(head)
	if err != nil {
		return nil, err
	}
	return a.remoteOf(ctx, head.ID, l)
}

// mirror brings a run's copy up to date, making it if need be.
func (a *App) mirror(ctx context.Context, head journal.Summary) error {
	h, err := take(a.store, head.ID)
	if errors.Is(err, journal.ErrNoRun) {
		h.run = &engine.Run{}
		h.log, err = a.store.Create(head)
	}
	if errors.Is(err, journal.ErrLive) {
		return nil // whoever holds the copy is keeping it up to date
	} else if err != nil {
		return err
	}
	defer h.log.Close()
	r, err := a.remoteAt(ctx, head)
	if err != nil {
		return err
	}
	had := h.log.Len()
	if _, err := r.catchUp(ctx, h.log, h.run, r.client.News); err != nil || h.log.Len() == had {
		return err
	}
	return a.refreshFolder(ctx, h)
}

// seesFleet reports whether runs that were started elsewhere are to be looked for.
func (a *App) seesFleet() bool {
	return a.Engine == EngineTemporal || a.Engine == "" && a.Getenv("TEMPORAL_ADDRESS") != ""
}

// Refresh brings the copies of a fleet's runs up to date. With no fleet it costs one query.
func (a *App) Refresh() error {
	store, err := a.Journal()
	if err != nil {
		return err
	}
	a.refreshing.Lock()
	defer a.refreshing.Unlock()
	if time.Since(a.refreshed) < refreshInterval {
		return a.refreshErr
	}
	ctx, cancel := context.WithTimeout(context.Background(), mirrorPatience)
	defer cancel()
	stale, err := store.List(journal.Filter{Remote: true, Statuses: []engine.RunStatus{engine.RunRunning, engine.RunParked}})
	if err == nil && a.seesFleet() {
		stale, err = a.withListed(ctx, stale)
	}
	for _, head := range slices.Backward(stale) {
		// One run that cannot be read hides no other, but a server that is away is tried once.
		if !errors.Is(err, temporal.ErrUnreachable) {
			err = errors.Join(err, a.mirror(ctx, head))
		}
	}
	a.refreshed, a.refreshErr = time.Now(), err
	return err
}

// staleness refreshes, and says what could not be. That is an error only for one who asked for the fleet.
func (a *App) staleness() (string, error) {
	switch err := a.Refresh(); {
	case err == nil:
		return "", nil
	case a.Engine == EngineTemporal && errors.Is(err, temporal.ErrUnreachable):
		return "", err
	default:
		return err.Error(), nil
	}
}

// withListed adds the runs that the server lists and whose copies are missing or behind.
func (a *App) withListed(ctx context.Context, stale []journal.Summary) ([]journal.Summary, error) {
	client, err := a.dial(ctx, fleetPlace{})
	if err != nil {
		return nil, err
	}
	listed, err := client.List(ctx, mostMirrored)
	for _, run := range listed {
		copied, missing := a.store.Find(run.ID)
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

// find returns how a run stands now, wherever it runs.
func (a *App) find(run string) (*journal.Store, journal.Summary, error) {
	store, err := a.Journal()
	if err != nil {
		return nil, journal.Summary{}, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), mirrorPatience)
	defer cancel()
	head, err := store.Find(run)
	if a.seesFleet() && (errors.Is(err, journal.ErrNoRun) || run == "last" && a.Engine == EngineTemporal) {
		head, err = a.findOnFleet(ctx, run)
	}
	if err != nil || !head.Remote {
		return store, head, err
	}
	// A run that has ended can be read from its copy when the server is away, or has forgotten it.
	if err := a.mirror(ctx, head); err != nil && (head.Status == engine.RunRunning || head.Status == engine.RunParked || head.Status == "") {
		return store, head, err
	}
	head, err = store.Find(head.ID)
	return store, head, err
}

func (a *App) findOnFleet(ctx context.Context, run string) (journal.Summary, error) {
	client, err := a.dial(ctx, fleetPlace{})
	if err != nil {
		return journal.Summary{}, err
	}
	// The server's list lags a little, and only reaches so far back.
	if about, err := client.About(ctx, run); err == nil {
		return headOf(about), nil
	}
	if err := a.Refresh(); err != nil {
		return journal.Summary{}, err
	}
	return a.store.Find(run)
}
