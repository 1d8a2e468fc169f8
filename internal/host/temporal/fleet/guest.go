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

	"rein/internal/git/repo"
	"rein/internal/host/temporal"
	"rein/internal/step"
)

// guest is what a site keeps for one run between its jobs.
type guest struct {
	site  *Site
	spec  temporal.Spec
	depot *repo.Depot
	dir   string

	jobs    int // guarded by the site
	lastJob time.Time

	mu     sync.Mutex
	setup  string // that runner was made from
	runner *step.Runner
	made   int
	idle   []*checkout
}

// checkout is a folder in which one job at a time works. It is reused, so that
// what a build left there serves the next.
type checkout struct {
	top   *repo.Folder
	holds repo.State // the zero State when that is not known
	ready bool       // it has been set up
}

func (g *guest) runnerOf(ctx context.Context, setup string) (*step.Runner, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.setup == setup {
		return g.runner, nil
	}
	var content bytes.Buffer
	if err := g.depot.ReadFile(ctx, setup, &content); err != nil {
		return nil, err
	}
	runner, err := g.site.Prepare(ctx, g.spec.RunID, g.dir, content.Bytes())
	if err == nil {
		g.setup, g.runner = setup, runner
	}
	return runner, err
}

func (g *guest) borrow(ctx context.Context) (*checkout, error) {
	g.mu.Lock()
	if last := len(g.idle) - 1; last >= 0 {
		defer g.mu.Unlock()
		c := g.idle[last]
		g.idle = g.idle[:last]
		return c, nil
	}
	g.made++
	dir := filepath.Join(g.dir, "work", strconv.Itoa(g.made))
	g.mu.Unlock()
	top, err := g.depot.Checkout(ctx, dir, g.spec.Origin)
	return &checkout{top: top}, err
}

func (g *guest) giveBack(c *checkout) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.idle = append(g.idle, c)
}

func (g *guest) leave() (err error) {
	for _, c := range g.idle {
		err = errors.Join(err, g.depot.Discard(c.top))
	}
	return errors.Join(err, os.RemoveAll(g.dir))
}
