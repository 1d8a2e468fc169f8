package step

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"rein/internal/git/repo"
)

// keepCommits saves the commits that were made in the copy. whole is set if all the step's work has come back.
func (j *job) keepCommits(ctx context.Context, commits map[string][]repo.Commit, whole bool) (err error) {
	for _, top := range slices.Sorted(maps.Keys(commits)) {
		for _, tip := range commits[top] {
			if !j.Roaming {
				err = errors.Join(err, j.keepOnBranch(ctx, top, tip, whole))
			} else if tip.Branch != "" { // HEAD's files have come back, and a worker commits those itself.
				err = errors.Join(err, j.keepAsPatch(ctx, top, tip))
			}
		}
	}
	return err
}

// keepOnBranch gives commits a branch of rein's. Those of work that is whole join the branch of a worktree of rein's.
func (j *job) keepOnBranch(ctx context.Context, top string, tip repo.Commit, whole bool) error {
	if _, original := j.tops(); tip.Branch == "" && top == original && whole && !j.copy.permits.ReadOnly {
		if moved, err := j.copy.folder.FastForward(ctx, tip.ID); moved || err != nil {
			return err
		}
	}
	branch := repo.BranchName(j.RunID, j.launch.Path, "commits-"+tip.ID[:7])
	if err := repo.KeepOnBranch(ctx, top, branch, tip.ID); err != nil {
		return err
	}
	if tip.Stash {
		j.remark("its stash is kept on the branch %s in %s, for `git stash apply`", branch, top)
	} else {
		j.remark("its commits are kept on the branch %s in %s; your own branch has not moved", branch, top)
	}
	return nil
}

// keepAsPatch is for a worker, whose branches do not last.
func (j *job) keepAsPatch(ctx context.Context, top string, tip repo.Commit) error {
	file := filepath.Join(j.keptDir("commits"), tip.ID[:7]+".patch")
	j.remarkOnce(fmt.Sprintf("what it left on %s is kept in %s", tip.Branch, file))
	return repo.KeepAsPatch(ctx, top, tip.ID, file)
}
