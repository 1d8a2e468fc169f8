// Package pulse records until when a run's process was alive. After a kill, the times of the files then tell what its
// steps changed from what a person has changed since.
package pulse

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	"rein/internal/engine"
	"rein/internal/git/provision"
	"rein/internal/git/repo"
	"rein/internal/text/plain"
)

const (
	interval = 500 * time.Millisecond
	// grace covers the time since the last beat, and that in which a command notices that rein has gone.
	grace = 2 * time.Second
)

// Pulse is an empty file, whose time is that of the last beat. Only a process that is killed leaves it behind.
type Pulse string

// In returns the pulse of the run whose folder is dir.
func In(dir string) Pulse { return Pulse(filepath.Join(dir, "pulse")) }

// Keep beats until stop is called.
func (p Pulse) Keep() (stop func()) {
	_ = os.WriteFile(string(p), nil, 0o600) // Without it, all changes count as the run's, and an undo says that it is unsure.
	stopped := make(chan struct{})
	var beating sync.WaitGroup
	beating.Go(func() {
		for ticks := time.Tick(interval); ; {
			select {
			case <-ticks:
				p.Beat()
			case <-stopped:
				return
			}
		}
	})
	return func() {
		close(stopped)
		beating.Wait()
		os.Remove(string(p))
	}
}

// Beat records that a process of the run's is alive now.
func (p Pulse) Beat() { _ = os.Chtimes(string(p), time.Time{}, time.Now()) } // A run may have no pulse.

// Kill is what file times show of a work folder when its run was killed.
type Kill struct {
	Tree  string   // the folder as it is now, with the Later files as the run last saw them
	Later []string // the files that have changed since the kill
}

// Kill returns nil unless the run was killed when a step had written to its folder since the last snapshot.
// A deletion leaves no time, so it counts as the step's. To undo one takes nothing from a person.
func (p Pulse) Kill(ctx context.Context, run *engine.Run, folder *repo.Folder) (*Kill, error) {
	last, err := os.Stat(string(p))
	if err != nil {
		return nil, nil //nolint:nilerr // No pulse is no kill.
	}
	past := run.History("")
	if !past.Unseen || !folder.HasTree(past.Last) {
		return nil, nil
	}
	now, err := folder.Snapshot(ctx, run.Flow().Watched()...)
	if err != nil {
		return nil, err
	}
	change, err := folder.Compare(ctx, past.Last, now)
	if err != nil {
		return nil, err
	}
	death := last.ModTime().Add(grace).UnixNano()
	later := change.Old.Where(func(name string) bool {
		_, stamp, _ := provision.Lstat(filepath.Join(folder.Dir, name))
		return stamp.Changed > death
	})
	tree, err := folder.Patch(ctx, now, later)
	if err != nil {
		return nil, err
	}
	return &Kill{Tree: tree, Later: later.Names()}, nil
}

// Remark names the files that are not taken for the run's work, if there are any.
func (k *Kill) Remark() string {
	if len(k.Later) == 0 {
		return ""
	}
	return "what has changed since rein was killed counts as yours: " + plain.Some(k.Later, 20)
}
