//go:build unix

package repo

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"rein/internal/git"
	"rein/internal/testkit"
)

// withGit prepares an operation whose git first runs script, which can call die to
// kill the operation and all its children.
func (p project) withGit(script, operation, name string) *exec.Cmd {
	p.t.Helper()
	bin := testkit.Folder(p.t, files{"count": "0", "git": fmt.Sprintf(`#!/bin/sh
die() { kill -KILL 0; }
for command; do case $command in -* | *=*) ;; *) break ;; esac; done
read -r n <"${0%%/*}/count"; n=$((n+1)); echo $n >"${0%%/*}/count"
%s
exec '%s' "$@"
`, script, testkit.Program(p.t, "git"))})
	cmd := p.process(operation, name)
	cmd.Env = append(cmd.Env, "PATH="+bin+":"+os.Getenv("PATH"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

// killAt reports whether script killed the operation.
func (p project) killAt(script, operation, name string) bool {
	p.t.Helper()
	out, err := p.withGit(script, operation, name).CombinedOutput()
	if err != nil && !git.Killed(err) {
		p.t.Fatalf("%v: %s", err, out)
	}
	return err != nil
}

func nthCommand(n int) string { return fmt.Sprintf("[ $n = %d ] && die", n) }

func TestAddWorktreeKilledAtEachCommand(t *testing.T) {
	t.Parallel()
	p := committed(t, files{"a": "a", ".gitignore": ".env\n"})
	p.write(files{"b": "b", ".env": "e"})
	n := 1
	for ; p.killAt(nthCommand(n), "add", fmt.Sprint(n)); n++ {
		w := p.worktree(fmt.Sprint(n), WorktreeOptions{Current: true, Copy: []string{".env"}})
		equal(t, contents(t, w.Dir), contents(t, p.Dir))
		equal(t, w.sh("git status --porcelain"), "")
	}
	equal(t, n > 5, true)
}

func TestMergeKilledAtEachCommand(t *testing.T) {
	t.Parallel()
	for _, operation := range []string{"merge", "merge-commit"} {
		t.Run(operation, func(t *testing.T) {
			t.Parallel()
			for n := 10; ; n += testkit.Size(1, 3) { // the commands before only read
				p := committed(t, files{"both": lines, "gone": "g", "dir/f": "f"})
				w := p.worktree("w", WorktreeOptions{})
				w.sh("echo theirs >>both; rm -r gone dir; echo file >dir")
				p.write(files{"both": "ours\n" + lines})
				if !p.killAt(nthCommand(n), operation, "w") {
					equal(t, n > 15, true)
					return
				}
				check(t, p.Merge(t.Context(), w.Folder, MergeOptions{Commit: operation == "merge-commit"}))
				equal(t, contents(t, p.Dir), files{"both": "ours\n" + lines + "theirs\n", "dir": "file\n"})
				if operation == "merge-commit" {
					equal(t, p.sh("git status --porcelain; git rev-list --merges HEAD; git rev-list --count HEAD"), "3")
				}
			}
		})
	}
}

func TestAnEditAfterAKilledMergeIsKept(t *testing.T) {
	t.Parallel()
	p := committed(t, files{"both": lines, "gone": "g"})
	w := p.worktree("w", WorktreeOptions{})
	w.sh("echo theirs >>both; rm gone")
	equal(t, p.killAt(`[ "$command" = cat-file ] && die`, "merge", "w"), true)
	p.write(files{"both": "edit\n" + lines})
	check(t, p.Merge(t.Context(), w.Folder, MergeOptions{}))
	equal(t, contents(t, p.Dir), files{"both": "edit\n" + lines + "theirs\n"})
}

func TestAMergeThatFailsHalfwayIsTakenBack(t *testing.T) {
	t.Parallel()
	p := committed(t, files{"both": lines, "gone": "g"})
	p.worktree("w", WorktreeOptions{}).sh("echo theirs >>both; rm gone")
	failOnce := `[ "$command" = cat-file ] && mkdir "$0.failed" && exit 9`
	out, err := p.withGit(failOnce, "merge", "w").CombinedOutput()
	refused(t, fmt.Errorf("%w: %s", err, out), "exit status 9")
	equal(t, p.commit("Nothing is left to finish"), "")
	equal(t, contents(t, p.Dir), files{"both": lines, "gone": "g"})
}

func TestWhatAKilledGitLeavesBlocksNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ operation, command, leaves string }{
		"new branch": {"add", "update-ref", "mkdir -p refs/heads/rein; touch refs/heads/rein/w.lock"},
		"worktree":   {"add", "worktree", "mkdir -p worktrees/w; cd worktrees/w; touch commondir; echo initializing >locked; echo /nowhere/.git >gitdir"},
		"index":      {"merge-commit", "reset", "touch worktrees/w/index.lock"},
		"branch":     {"merge-commit", "update-ref", "touch worktrees/w/HEAD.lock refs/heads/rein/w.lock"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := committed(t, files{"a": "a"})
			if c.operation != "add" {
				p.worktree("w", WorktreeOptions{}).write(files{"b": "b"})
			}
			script := fmt.Sprintf(`[ "$command" = %s ] && { cd '%s'; %s; die; }`, c.command, p.gitDir, c.leaves)
			equal(t, p.killAt(script, c.operation, "w"), true)
			w := p.worktree("w", WorktreeOptions{})
			w.write(files{"b": "b"})
			check(t, p.Merge(t.Context(), w.Folder, MergeOptions{Commit: true}))
			equal(t, testkit.Read(t, p.Dir, "b"), "b")
		})
	}
}
