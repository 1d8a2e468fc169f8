// Package filelock waits for the system's own locks, which end with their process.
package filelock

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
)

// File locks a file, which it makes if need be. It gives up when ctx ends.
func File(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return take(ctx, flock.New(path))
}

// Folder locks a folder itself where the system can, which leaves no file behind.
func Folder(ctx context.Context, dir string) (unlock func(), err error) {
	if runtime.GOOS == "windows" { // it locks only files
		return File(ctx, filepath.Join(dir, ".lock"))
	}
	return take(ctx, flock.New(dir, flock.SetFlag(os.O_RDONLY)))
}

// Held reports whether some process has the file locked.
func Held(path string) bool {
	probe := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return err == nil && !free
}

func take(ctx context.Context, lock *flock.Flock) (unlock func(), err error) {
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, fmt.Errorf("waiting for the lock on %s: %w", lock.Path(), err)
	}
	return func() { lock.Close() }, nil
}
