package git

import (
	"errors"
	"os"
	"strings"
	"time"

	"rein/internal/sys/atomicfile"
)

// Locking calls change, which runs a short git command that takes the given lock files. The file intent
// names them meanwhile, so that those of a killed command are removed. Calls with one intent must not overlap.
func Locking(intent string, locks []string, change func() error) error {
	clearAbandonedLocks(intent)
	if err := writeRebuildable(intent, strings.Join(locks, "\x00")); err != nil {
		return err
	}
	err := change()
	if Killed(err) {
		clearAbandonedLocks(intent)
	}
	return errors.Join(err, os.Remove(intent))
}

// writeRebuildable does not wait for the disk, since the file can be made again.
func writeRebuildable(path, content string) error {
	return atomicfile.Replace(path, atomicfile.Rebuildable, atomicfile.Bytes([]byte(content)))
}

const (
	// commandSpan is how long after a short command began a lock file can be its own.
	commandSpan = 5 * time.Second
	// orphanGrace is how long a git that outlived rein gets to finish.
	orphanGrace = time.Second
)

// clearAbandonedLocks removes the lock files of a command that was killed. An intent
// that is still there names them, and its time tells them from anyone else's.
func clearAbandonedLocks(intent string) {
	began, err := os.Stat(intent)
	if err != nil {
		return
	}
	paths, _ := os.ReadFile(intent)
	for path := range strings.SplitSeq(string(paths), "\x00") {
		held, err := os.Lstat(path)
		if err != nil {
			continue
		}
		if after := held.ModTime().Sub(began.ModTime()); after < 0 || after > commandSpan {
			continue
		}
		time.Sleep(min(orphanGrace, orphanGrace-time.Since(held.ModTime())))
		if still, err := os.Lstat(path); err == nil && still.ModTime().Equal(held.ModTime()) {
			os.Remove(path)
		}
	}
}
