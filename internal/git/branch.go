package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"rein/internal/sys/paths"
	"rein/internal/sys/proc"
)

// Holder is the checkout in which somebody is using a branch.
type Holder struct {
	Top  string // It is empty if the branch is free.
	Busy string // This is the command, such as rebase, that has left the branch and will come back to it.
}

// HolderOf finds who uses a branch of the repository whose shared git folder is commonDir.
func (g Runner) HolderOf(ctx context.Context, commonDir, branch string) (Holder, error) {
	top, err := g.Line(ctx, "for-each-ref", "--format=%(worktreepath)", "refs/heads/"+branch)
	if err != nil || top != "" {
		return Holder{Top: top}, err
	}
	dirs := []string{commonDir}
	linked, _ := os.ReadDir(filepath.Join(commonDir, "worktrees"))
	for _, entry := range linked {
		dirs = append(dirs, filepath.Join(commonDir, "worktrees", entry.Name()))
	}
	signs := [][2]string{{"rebase-merge/head-name", "rebase"}, {"rebase-apply/head-name", "rebase"}, {"BISECT_START", "bisect"}}
	for _, dir := range dirs {
		for _, sign := range signs {
			name, _ := os.ReadFile(filepath.Join(dir, sign[0]))
			if strings.TrimPrefix(strings.TrimSpace(string(name)), "refs/heads/") != branch {
				continue
			}
			if link, err := os.ReadFile(filepath.Join(dir, "gitdir")); err == nil {
				dir = paths.From(dir, strings.TrimSpace(string(link)))
			}
			return Holder{Top: filepath.Dir(dir), Busy: sign[1]}, nil
		}
	}
	return Holder{}, nil
}

// MoveBranch moves a branch, which g's checkout is not on, from old to a commit that follows from it. If somebody has
// the branch checked out, their files follow. It changes nothing if that would touch any work of theirs.
func (g Runner) MoveBranch(ctx context.Context, commonDir, branch, commit, old string) error {
	ref := "refs/heads/" + branch
	tip, err := g.Find(ctx, ref)
	if err != nil || tip == commit {
		return err
	}
	if tip != old {
		return fmt.Errorf("the branch %s moved while rein was committing to it: resume, and the work goes on top", branch)
	}
	holder, err := g.HolderOf(ctx, commonDir, branch)
	switch {
	case err != nil:
		return err
	case holder.Busy != "":
		return fmt.Errorf("a git %s of the branch %s is unfinished in %s: end it, and resume. The run's work is kept",
			holder.Busy, branch, holder.Top)
	case holder.Top == "" || !IsRoot(holder.Top):
		return g.Run(ctx, "update-ref", "--no-deref", "-m", "branch: by rein", ref, commit, old)
	}
	theirs, err := Runner{Dir: holder.Top}.ForFiles(ctx)
	if err != nil {
		return err
	}
	theirs.Config = append(theirs.Config, Setting{"branch." + branch + ".mergeOptions", ""},
		Setting{"maintenance.auto", "false"}, Setting{"gc.auto", "0"})
	err = theirs.Run(context.WithoutCancel(ctx),
		"merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", commit)
	if err != nil {
		return fmt.Errorf("the branch %s is checked out in %s, whose files cannot follow it: commit or stash your changes, "+
			"or leave the branch with `git -C %s switch --detach`, and resume. The run's work is kept\n%w",
			branch, holder.Top, proc.Quote(holder.Top), err)
	}
	return nil
}
