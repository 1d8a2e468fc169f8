package work

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"rein/internal/git"
	"rein/internal/work/contract"
)

// taskCommit is a commit, compared with the Files that its task declares.
type taskCommit struct {
	git.Commit
	repository git.Repository
	undeclared []string // files that the task does not declare; a git hook can add them
}

func (p *Project) lastCommit(ctx context.Context, r git.Repository, t *contract.Task) (*taskCommit, error) {
	last, err := r.Last(ctx)
	if err != nil {
		return nil, err
	}
	declared := p.placeFiles(t.Files).files[r.Root]
	undeclared := slices.DeleteFunc(slices.Clone(last.Files), func(name string) bool { return slices.Contains(declared, name) })
	return &taskCommit{last, r, undeclared}, nil
}

// commitTask commits a task's changed files, and updates the user's index to match the commit. The commit is nil if
// none was made. It can be non-nil even when there is an error.
func (p *Project) commitTask(ctx context.Context, t *contract.Task, scope *Scope) (*taskCommit, error) {
	r, files := scope.within, scope.due
	if len(files) == 0 {
		return nil, nil
	}
	switch err := r.Commit(ctx, string(t.CommitMessage), files); {
	case errors.Is(err, git.ErrUnchanged): // only the index differed
		return nil, r.Restage(ctx, files)
	case err != nil:
		return nil, err
	}
	commit, err := p.lastCommit(ctx, r, t)
	if err != nil {
		return nil, err
	}
	return commit, r.Restage(ctx, slices.Concat(files, commit.Files))
}

// overreach returns the error message for a commit that has undeclared files.
func (c *taskCommit) overreach(t *contract.Task) string {
	return fmt.Sprintf("the commit %.12s also holds %s, which %s does not declare; a git hook may have staged that",
		c.Hash, strings.Join(c.undeclared, ", "), t.ID)
}
