package repo

import (
	"context"
	"fmt"
	"path/filepath"

	"rein/internal/git"
)

// git leaves it to git to find the repository, so that it checks who owns it.
func (c checkout) git() git.Runner {
	return git.Runner{Dir: c.top, Env: []string{"GIT_WORK_TREE=" + c.top, "GIT_CEILING_DIRECTORIES=" + filepath.Dir(c.top)}}
}

// configured is git for commands that convert, merge or commit files.
func (c checkout) configured(ctx context.Context) (git.Runner, error) {
	g := c.git()
	if checkoutAt(c.top) != c {
		return g, fmt.Errorf("%s no longer leads to the repository %s: put it back", filepath.Join(c.top, ".git"), c.gitDir)
	}
	return g.ForFiles(ctx)
}

// LendGit does git.Lender's Lend for the repository whose top is dir. Where dir has none, it makes nothing.
func LendGit(ctx context.Context, dir, gitDir string) error {
	c := checkoutAt(dir)
	if c.top == "" {
		return nil
	}
	return git.Lender{Git: c.git(), GitDir: c.gitDir, CommonDir: c.commonDir}.Lend(ctx, gitDir)
}
