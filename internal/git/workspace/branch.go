package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"rein/internal/git"
	"rein/internal/git/repo"
)

// Release frees the branch of each of the run's worktrees, so that a person can switch to it. The worktrees stay.
// The next Open of one brings it to the tip of its branch.
func (s *Set) Release(ctx context.Context) (err error) {
	s.mu.Lock()
	s.folders = nil
	s.mu.Unlock()
	entries, _ := os.ReadDir(Dir(s.Home, s.RunID)) // A run may have none.
	for _, entry := range entries {
		top := filepath.Join(Dir(s.Home, s.RunID), entry.Name())
		if !entry.IsDir() || !git.IsRoot(top) {
			continue
		}
		folder, failed := repo.Open(top, s.Home)
		if failed == nil && folder.Top() == folder.Dir {
			failed = folder.Release(ctx)
		}
		if failed != nil {
			err = errors.Join(err, fmt.Errorf("freeing the branch of %s: %w", top, failed))
		}
	}
	return err
}

// Absorb merges a commit that is in the repository into a folder's branch and files: by a fast-forward where that
// is possible, and else by a merge commit. Lines that both sides added at one place are all kept, so the result needs
// proving. Any other conflict is a *repo.ConflictError, and changes nothing.
func (s *Set) Absorb(ctx context.Context, chain []string, commit, message string) error {
	_, err := s.absorb(ctx, chain, commit, message, false)
	return err
}

// AbsorbWithMarkers is Absorb, but leaves conflicts in the files that it returns. The folder's next Commit then has
// both parents, and fails with a *repo.ConflictError while markers remain. Calling it again changes nothing.
func (s *Set) AbsorbWithMarkers(ctx context.Context, chain []string, commit, message string) (conflicts []string, err error) {
	return s.absorb(ctx, chain, commit, message, true)
}

func (s *Set) absorb(ctx context.Context, chain []string, commit, message string, markers bool) ([]string, error) {
	if !s.Commits(chain) {
		return nil, errors.New("the run has no branch of its own to merge into")
	}
	folder, err := s.Open(ctx, chain)
	if err != nil {
		return nil, err
	}
	return folder.Absorb(ctx, commit, message, markers)
}
