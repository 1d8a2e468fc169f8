package journal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"rein/internal/sys/filelock"
)

// ErrLive is wrapped by the error of taking a run that a process already holds.
var ErrLive = errors.New("is running in another process")

// Locking is retried because Live holds the lock briefly when another process probes it. The limit is a count and not a
// deadline, because on a busy machine a deadline can pass before the first try.
const (
	lockTries = 20
	lockPause = 5 * time.Millisecond
)

func (s *Store) lockPath(id string) string { return filepath.Join(s.home, "locks", id) }

// lock takes a run's lock. The system frees it when the process dies, so a run
// whose lock is free is not running.
func (s *Store) lock(id string) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(s.lockPath(id)), 0o700); err != nil {
		return nil, fmt.Errorf("locking run %s: %w; set REIN_HOME to a folder that you can write to", id, err)
	}
	lock := flock.New(s.lockPath(id))
	for range lockTries {
		if locked, err := lock.TryLock(); err != nil {
			return nil, fmt.Errorf("locking run %s: %w", id, err)
		} else if locked {
			return lock, nil
		}
		time.Sleep(lockPause)
	}
	return nil, fmt.Errorf("run %s %w", id, ErrLive)
}

// Live reports whether some process holds the run.
func (s *Store) Live(id string) bool { return filelock.Held(s.lockPath(id)) }
