package git

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"rein/internal/sys/paths"
	"rein/internal/sys/proc"
)

// Unfinished is the error of a repository that is in the middle of a git command.
// A commit there would conclude that command, without its files.
type Unfinished struct{ Root, Command string }

func (u *Unfinished) Error() string {
	return fmt.Sprintf("a git %s is unfinished in %s, so no task can be committed: finish it with `git -C %s %[1]s --continue`, "+
		"or give it up with `git -C %[3]s %[1]s --abort`", u.Command, u.Root, proc.Quote(u.Root))
}

// CheckIdle returns an *Unfinished during a merge, cherry-pick, revert, rebase or am.
func (r Repository) CheckIdle(ctx context.Context) error {
	command, err := r.underWay(ctx)
	if err != nil || command == "" {
		return err
	}
	return &Unfinished{r.Root, command}
}

func (r Repository) underWay(ctx context.Context) (command string, err error) {
	dir, err := r.git().Line(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return "", err
	}
	// A rebase comes first, since it merges and picks as it goes.
	for _, sign := range [][2]string{{"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"}, {"rebase-merge", "rebase"}, {"MERGE_HEAD", "merge"}} {
		if paths.Exists(filepath.Join(dir, sign[0])) {
			return sign[1], nil
		}
	}
	// These are refs, which need not be files.
	for _, sign := range [][2]string{{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}} {
		if hash, err := r.git().Find(ctx, sign[0]); err != nil || hash != "" {
			return sign[1], err
		}
	}
	return seriesIn(dir), nil
}

// seriesIn names a cherry-pick or revert of several commits that has stopped between two of them.
func seriesIn(dir string) string {
	switch todo, err := os.ReadFile(filepath.Join(dir, "sequencer", "todo")); {
	case err != nil:
		return ""
	case bytes.HasPrefix(todo, []byte("revert")):
		return "revert"
	default:
		return "cherry-pick"
	}
}
