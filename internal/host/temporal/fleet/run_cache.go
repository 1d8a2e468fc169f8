package fleet

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"rein/internal/git/remote"
	"rein/internal/git/repo"
	"rein/internal/host/temporal"
	"rein/internal/step"
)

// runCache is what a worker keeps for one run between its jobs.
type runCache struct {
	worker *Worker
	spec   temporal.Spec
	remote *remote.Store
	dir    string

	jobs    int // guarded by Worker.mu
	lastJob time.Time

	mu     sync.Mutex
	setup  string // the hash of the setup file that runner was made from
	runner *step.Runner
	made   int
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
	cache.made++
	dir := filepath.Join(cache.dir, "work", strconv.Itoa(cache.made))
	cache.mu.Unlock()
	top, err := cache.remote.Checkout(ctx, dir, cache.spec.Origin)
	return &checkout{top: top}, err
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
