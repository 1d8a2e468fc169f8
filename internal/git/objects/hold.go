package objects

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// ErrInUse is the error of ExcludeHolders while someone holds the snapshots.
var ErrInUse = errors.New("a run or a worker is using them")

// Hold keeps pruning away until release is called, and waits for one that is under way.
// Whoever writes a snapshot holds them until it is on record, since an object that exists
// already is not written again. Any number of holders can do so at once.
func Hold(ctx context.Context, stateDir string) (release func(), err error) {
	lock, err := snapshotsLock(stateDir)
	if err == nil {
		_, err = lock.TryRLockContext(ctx, 5*time.Millisecond)
	}
	switch {
	case err == nil:
		return func() { lock.Close() }, nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("waiting for `rein clean` to finish with the snapshots: %w", err)
	default:
		return nil, fmt.Errorf("locking the snapshots: %w; set REIN_HOME to a folder that you can write to", err)
	}
}

// ExcludeHolders is for pruning. It does not wait, since a run can take all night.
func ExcludeHolders(stateDir string) (release func(), err error) {
	lock, err := snapshotsLock(stateDir)
	if err != nil {
		return nil, err
	}
	if free, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !free {
		return nil, ErrInUse
	}
	return func() { lock.Close() }, nil
}

func snapshotsLock(stateDir string) (*flock.Flock, error) {
	dir := filepath.Join(stateDir, "trees", "locks")
	return flock.New(filepath.Join(dir, "store")), os.MkdirAll(dir, 0o700)
}
