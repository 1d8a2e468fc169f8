package repo

import (
	"cmp"
	"context"
	"path/filepath"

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
	return git.Locking(f.statePath("intents", f.commonDir), gitLocks, change)
}

func (c checkout) branchLock(branch string) string {
	return filepath.Join(c.commonDir, "refs", "heads", branch+".lock")
}
