package git_test

import (
	"errors"
	"os/exec"
	"strings"
	"testing"

	"rein/internal/git"
	"rein/internal/testkit"
)

// checkout is on a branch whose last commit conflicts with the first of two on the branch other.
func checkout(t *testing.T) (r git.Repository, sh func(script string) string) {
	t.Helper()
	testkit.Program(t, "git")
	dir, env := testkit.Folder(t, nil), []string{"PATH=/usr/bin:/bin", "HOME=" + t.TempDir()}
	sh = func(script string) string {
		command := exec.Command("sh", "-ec", script)
		command.Dir, command.Env = dir, env
		out, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
		return string(out)
	}
	sh(`git init -qb work; git config user.name a; git config user.email a@b
		save() { echo $2 > $1; git add $1; git commit -qm $2; }
		save file first; git switch -qc other; save file theirs; save more more; git switch -q work; save file ours`)
	r, _ = git.Around(dir, env)
	return r, sh
}

func TestNoCommitConcludesAnUnfinishedCommand(t *testing.T) {
	t.Parallel()
	for begin, command := range map[string]string{
		"! git merge other":                                                    "merge",
		"! git cherry-pick other^":                                             "cherry-pick",
		"git revert --no-commit HEAD":                                          "revert",
		"! git rebase other":                                                   "rebase",
		"! git rebase --apply other":                                           "rebase",
		"git format-patch -1 --stdout other^ | git am || true":                 "am",
		"! git cherry-pick ..other; git add file; git commit -m one":           "cherry-pick",
		"git worktree add .git/linked other; cd .git/linked; ! git merge work": "",
	} {
		t.Run(begin, func(t *testing.T) {
			t.Parallel()
			r, sh := checkout(t)
			sh(begin)
			sh("echo new > new")
			err := r.Commit(t.Context(), "Add", []string{"new"})
			if unfinished, refused := errors.AsType[*git.Unfinished](err); refused && unfinished.Command == command {
				sh(strings.Split(err.Error(), "`")[3])
				err = r.CheckIdle(t.Context())
			} else if command != "" {
				t.Fatalf("it gave %v", err)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
}
