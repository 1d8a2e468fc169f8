package fleet

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"rein/internal/git/private"
	"rein/internal/git/remote"
	"rein/internal/git/repo"
	"rein/internal/host/temporal"
	"rein/internal/step"
	"rein/internal/step/confine"
)

// runCache is what a worker keeps for one run between its jobs.
type runCache struct {
	worker *Worker
	spec   temporal.Spec
	remote *remote.Store
	dir    string

	jobs    int // guarded by Worker.mu
	lastJob time.Time
	made    atomic.Int64 // counts its checkouts

	mu     sync.Mutex
	setup  string // the hash of the setup file that runner was made from
	runner *step.Runner
	idle   []*checkout
}

// checkout is a folder in which one job works at a time. It is reused so that later jobs benefit from earlier build
// output.
type checkout struct {
	top   *repo.Folder
	holds remote.State // the zero State when that is not known
	ready bool         // it has been set up
}

func (cache *runCache) runnerOf(ctx context.Context, setup string) (*step.Runner, error) {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.setup == setup {
		return cache.runner, nil
	}
	var content bytes.Buffer
	if err := cache.remote.ReadFile(ctx, setup, &content); err != nil {
		return nil, err
	}
	runner, err := cache.worker.Prepare(ctx, cache.spec.RunID, cache.dir, content.Bytes())
	if err == nil {
		cache.setup, cache.runner = setup, runner
	}
	return runner, err
}

func (cache *runCache) borrow(ctx context.Context) (*checkout, error) {
	cache.mu.Lock()
	if last := len(cache.idle) - 1; last >= 0 {
		defer cache.mu.Unlock()
		c := cache.idle[last]
		cache.idle = cache.idle[:last]
		return c, nil
	}
	cache.mu.Unlock()
	// HEAD is the origin's, so that git commands see the run's work as uncommitted changes, as they would on one machine.
	return cache.newCheckout(ctx, "rein", cache.spec.Origin.Head, cache.spec.Origin.Start)
}

func (cache *runCache) newCheckout(ctx context.Context, branch, head string, state remote.State) (*checkout, error) {
	dir := filepath.Join(cache.dir, "work", strconv.FormatInt(cache.made.Add(1), 10))
	top, err := cache.remote.Checkout(ctx, dir, branch, head, state)
	return &checkout{top: top}, err
}

// populate gives a checkout some files, ready to build, and returns its work folder.
func (cache *runCache) populate(ctx context.Context, c *checkout, files remote.State) (*repo.Folder, error) {
	had, origin := c.holds, cache.spec.Origin
	c.holds = remote.State{}
	// The setup has the worker's credentials, so it runs on the files that a person gave, and not on an agent's.
	if !c.ready && cache.worker.SetUp != nil {
		folder, err := cache.sync(ctx, c, had, origin.Start)
		if err != nil {
			return nil, err
		}
		if err := cache.worker.SetUp(ctx, cache.spec.RunID, folder, nil); err != nil {
			return nil, err
		}
		c.ready, had = true, origin.Start
	}
	folder, err := cache.sync(ctx, c, had, files)
	if err != nil || had == files || cache.worker.SetUp == nil {
		return folder, err
	}
	changed, err := c.top.Changed(ctx, cmp.Or(had, origin.Start).Tree, files.Tree)
	if err == nil && slices.ContainsFunc(changed, private.IsManifest) {
		err = cache.worker.SetUp(ctx, cache.spec.RunID, folder, cache.guard())
	}
	return folder, err
}

func (cache *runCache) sync(ctx context.Context, c *checkout, had, files remote.State) (*repo.Folder, error) {
	if had != files {
		if err := cache.remote.Sync(ctx, c.top, files, cache.spec.Origin.Watched); err != nil {
			return nil, err
		}
	}
	dir := filepath.Join(c.top.Dir, cache.spec.Origin.Subdir)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	return repo.Open(dir, cache.worker.Stores.Home)
}

func (cache *runCache) guard() *confine.Guard {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	return cache.runner.Guard
}

func (cache *runCache) giveBack(c *checkout) {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	cache.idle = append(cache.idle, c)
}

func (cache *runCache) remove() (err error) {
	for _, c := range cache.idle {
		err = errors.Join(err, c.top.Remove())
	}
	return errors.Join(err, os.RemoveAll(cache.dir))
}
