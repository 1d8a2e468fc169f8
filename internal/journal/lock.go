package journal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// ErrLive is wrapped by the error of taking a run that a process already holds.
var ErrLive = errors.New("is running in another process")

// lockPatience outlasts another process's probe of the lock.
const lockPatience = 100 * time.Millisecond

func (s *Store) lockPath(id string) string { return filepath.Join(s.home, "locks", id) }

// lock takes a run's lock. The system frees it when the process dies, so a run
// whose lock is free is not running.
func (s *Store) lock(id string) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(s.lockPath(id)), 0o700); err != nil {
		return nil, fmt.Errorf("locking run %s: %w; set REIN_HOME to a folder that you can write to", id, err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	lock := flock.New(s.lockPath(id))
	switch locked, err := lock.TryLockContext(ctx, lockPatience/20); {
	case locked:
		return lock, nil
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("run %s %w", id, ErrLive)
	default:
		return nil, fmt.Errorf("locking run %s: %w", id, err)
	}
}

// Live reports whether some process holds the run.
func (s *Store) Live(id string) bool {
	probe := flock.New(s.lockPath(id), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return err == nil && !free
}
