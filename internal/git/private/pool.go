package private

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"rein/internal/git/repo"
)

// Pool lends one run the workspaces in which its agents work. It is safe for concurrent use.
type Pool struct {
	Home    string // rein's state folder
	RunID   string
	Copy    []string // as in Options
	Watched []string

	mu    sync.Mutex
	idle  []*Workspace
	taken map[slot]bool
}

// busy is what a slot records while an agent works in it, so that its work outlives a crash.
type busy struct{ User, Tree string }

// Borrow returns a workspace that holds the folder as it is now.
func (p *Pool) Borrow(ctx context.Context, from *repo.Folder) (*Workspace, error) {
	w, err := p.take(ctx, from)
	if err != nil {
		return nil, fmt.Errorf("making a place for a private copy of %s: %w", from.Dir, err)
	}
	if err := w.Sync(ctx); err != nil {
		p.Return(w)
		return nil, fmt.Errorf("making a private copy of %s: %w", from.Dir, err)
	}
	return w, nil
}

func (p *Pool) take(ctx context.Context, from *repo.Folder) (*Workspace, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	project := projectOf(ctx, from)
	i := slices.IndexFunc(p.idle, func(w *Workspace) bool { return w.from.Dir == from.Dir })
	if i < 0 {
		i = slices.IndexFunc(p.idle, func(w *Workspace) bool { return w.project == project })
	}
	if i >= 0 {
		w := p.idle[i]
		p.idle = slices.Delete(p.idle, i, i+1)
		w.unsure, w.from = w.unsure || w.from.Dir != from.Dir, from
		return w, nil
	}
	for n := 1; ; n++ {
		s, err := lease(ctx, p.Home, project, fmt.Sprintf("%s/%d", p.RunID, n))
		if err != nil {
			return nil, err
		}
		// A slot that is busy holds the work of a step that was cut off, and has yet to come back for it.
		if !p.taken[s] && s.busy().User == "" {
			return p.open(s, project, from), nil
		}
	}
}

// projectOf keeps agents' copies apart from those of suites, in which nothing that an agent left may count.
func projectOf(ctx context.Context, from *repo.Folder) string {
	whole, _ := from.Whole(ctx)
	project, _ := whole.Project()
	return project + workSuffix
}

const workSuffix = "-work"

func (p *Pool) open(s slot, project string, from *repo.Folder) *Workspace {
	if p.taken == nil {
		p.taken = map[slot]bool{}
	}
	p.taken[s] = true
	w := &Workspace{copy: s.open(), pool: p, project: project, from: from, unsure: true}
	w.copy.forWork = true
	return w
}

func (s slot) busy() (b busy) {
	_ = s.load("busy", &b) // A record that cannot be read names nobody.
	return b
}

// Recover returns the workspace in which user was working when its process was lost, as it was left. It is nil if there is none.
func (p *Pool) Recover(ctx context.Context, from *repo.Folder, user string) (*Workspace, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range allSlots(p.Home) {
		if b := s.busy(); b.User == p.RunID+"/"+user && s.owner() != "" && !p.taken[s] {
			w := p.open(s, projectOf(ctx, from), from)
			return w, w.reopen(ctx, b.Tree)
		}
	}
	return nil, nil
}

// Return takes a workspace back.
func (p *Pool) Return(w *Workspace) {
	os.Remove(w.copy.slot.path("busy"))
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, w)
}

// Leave gives up a workspace whose work could not be brought back. It stays as it is, for Recover.
func (p *Pool) Leave(w *Workspace) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.taken, w.copy.slot)
}

// Unsettle says that a command has run in the work folder, and may have built something there.
func (p *Pool) Unsettle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range p.idle {
		w.unsure = true
	}
}

// Close gives the copies up for other runs. Their files stay, so that the next costs only what has changed.
func (p *Pool) Close() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range p.idle {
		c := w.copy
		if w.unsaved {
			err = errors.Join(err, c.slot.save("tracked", c.tracked))
		}
	}
	if p.taken == nil {
		return err
	}
	for _, s := range allSlots(p.Home) { // A process that was killed may have left more than this one took.
		if strings.HasPrefix(s.owner(), p.RunID+"/") && s.busy().User == "" {
			err = errors.Join(err, s.free(false))
		}
	}
	p.idle, p.taken = nil, nil
	return err
}
