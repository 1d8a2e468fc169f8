package repo

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"rein/internal/git"

	"rein/internal/sys/filelock"
)

// lockFiles is held while the files, index or HEAD of a checkout change.
func (f *Folder) lockFiles(ctx context.Context) (unlock func(), err error) {
	return filelock.File(ctx, f.statePath("locks", cmp.Or(f.top, f.Dir))+".files")
}

// lockWorktree is held while the worktree at top is added or removed.
func (f *Folder) lockWorktree(ctx context.Context, top string) (unlock func(), err error) {
	return filelock.File(ctx, f.statePath("locks", top)+".worktree")
}

// changeRepository runs a short git command that takes the given lock files of git's.
// Such commands run one at a time, since git fails on a lock instead of waiting, and
// trips over a worktree that another git is adding.
func (f *Folder) changeRepository(ctx context.Context, gitLocks []string, change func() error) error {
	unlock, err := filelock.File(ctx, filepath.Join(f.commonDir, "rein.flock"))
	if err != nil {
		return err
	}
	defer unlock()
	intent := f.statePath("intents", f.commonDir)
	clearAbandonedLocks(intent)
	if err := writeAtomically(intent, []byte(strings.Join(gitLocks, "\x00"))); err != nil {
		return err
	}
	err = change()
	if git.Killed(err) {
		clearAbandonedLocks(intent)
	}
	return errors.Join(err, os.Remove(intent))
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

func (c checkout) branchLock(branch string) string {
	return filepath.Join(c.commonDir, "refs", "heads", branch+".lock")
}
