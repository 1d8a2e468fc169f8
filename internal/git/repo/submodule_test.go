package repo

import (
	"errors"
	"path/filepath"
	"testing"

	"rein/internal/sys/paths"
	"rein/internal/testkit"
)

// withSubmodules has the submodule lib, which has the submodule deep. Their origins are gone.
func withSubmodules(t *testing.T) project {
	t.Helper()
	p := committed(t, files{"a": "a\n"})
	deep := committed(t, files{"d": "d\n"})
	lib := committed(t, files{"l": "1\n2\n3\n4\n5\n", ".gitignore": "*.gen\n"})
	const git = "git -c protocol.file.allow=always "
	lib.sh(git + "submodule -q add '" + deep.Dir + "' deep && git commit -qm Deep")
	p.sh(
		git + "submodule -q add '" + lib.Dir + "' lib && git commit -qm Lib && " +
			git + "submodule -q update --init --recursive",
	)
	p.sh("rm -rf '" + lib.Dir + "' '" + deep.Dir + "'")
	return p
}

func TestARunsBranchHasItsEditsInSubmodules(t *testing.T) {
	t.Parallel()
	p := withSubmodules(t)
	p.write(files{"lib/x.gen": "generated"})
	before := contents(t, p.Dir)
	w := p.worktree("run", WorktreeOptions{})
	equal(t, contents(t, w.Dir), before)
	equal(t, w.sh("git status --porcelain"), "")

	w.write(files{"lib/test": "new", "lib/deep/d": "changed", "lib/.gitignore": ""})
	state, err := p.InspectWorktree(t.Context(), w.Dir)
	check(t, err)
	equal(t, state.Dirty, true)
	w.commit("Add a test")
	equal(t, p.sh("git rev-parse rein/run:lib"), p.sh("git -C lib rev-parse rein/run"))
	equal(t, p.sh("git -C lib diff --name-only HEAD rein/run"), ".gitignore\ndeep\ntest")
	equal(t, contents(t, p.Dir), before)

	p.sh("git merge -q rein/run")
	kept, err := p.PruneWorktree(t.Context(), w.Dir)
	check(t, err)
	equal(t, kept, "")
	p.sh("git -C lib gc -q --prune=now && git submodule -q update --recursive --no-fetch")
	equal(t, p.sh("cat lib/test lib/deep/d; git -C lib worktree list | wc -l | tr -d ' '"), "newchanged1")
	equal(t, p.sh("git -C lib branch --list 'rein/*'"), "  rein/run")
}

func TestUntouchedSubmodulesKeepNoBranch(t *testing.T) {
	t.Parallel()
	p := withSubmodules(t)
	w := p.worktree("run", WorktreeOptions{})
	equal(t, w.commit("Nothing"), "")
	kept, err := p.PruneWorktree(t.Context(), w.Dir)
	check(t, err)
	equal(t, kept+p.sh("git submodule -q foreach --recursive git branch --list 'rein/*'"), "")
}

func TestAStepsEditsInSubmodulesAreMergedBack(t *testing.T) {
	t.Parallel()
	for name, commits := range map[string]bool{"into the checkout": false, "into a run's worktree": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			into := withSubmodules(t)
			if commits {
				into = into.worktree("run", WorktreeOptions{})
			}
			into.write(files{"lib/pending": "p"})
			first, second := into.worktree(
				"1",
				WorktreeOptions{Current: true},
			), into.worktree(
				"2",
				WorktreeOptions{Current: true},
			)
			first.write(files{"lib/l": "one\n2\n3\n4\n5\n", "a": "first\n"})
			second.write(files{"lib/l": "1\n2\n3\n4\nfive\n", "lib/deep/new": "n"})
			for _, w := range []project{first, second} {
				w.commit("Edit")
				check(t, into.Merge(t.Context(), w.Folder, MergeOptions{Commit: commits}))
				check(t, into.RemoveWorktree(t.Context(), w.Dir, true))
			}
			equal(t, into.sh("cat a lib/l lib/pending lib/deep/new"), "first\none\n2\n3\n4\nfive\npn")
			equal(t, into.sh("git status --porcelain") == "", commits)
			equal(t, into.sh("git -C lib branch --list 'rein/[12]'"), "")
		})
	}
}

func TestAConflictLeavesSubmodulesAsTheyWere(t *testing.T) {
	t.Parallel()
	for _, clash := range []string{"a", "lib/deep/d"} {
		p := withSubmodules(t)
		w := p.worktree("w", WorktreeOptions{Current: true})
		w.write(files{"lib/l": "theirs", "b": "theirs", "lib/deep/e": "theirs", clash: "theirs"})
		p.write(files{clash: "ours"})
		before := contents(t, p.Dir)
		conflict, _ := errors.AsType[*ConflictError](p.Merge(t.Context(), w.Folder, MergeOptions{}))
		equal(t, conflict, &ConflictError{Paths: []string{clash}})
		equal(t, contents(t, p.Dir), before)
	}
}

func TestWorkInASubmoduleThatTheCheckoutLacksIsNotDropped(t *testing.T) {
	t.Parallel()
	p, other := committed(t, files{"a": "a"}), committed(t, files{"o": "o"})
	w := p.worktree("w", WorktreeOptions{Current: true})
	w.sh("git -c protocol.file.allow=always submodule -q add '" + other.Dir + "' other && echo edit > other/o")
	refused(t, p.Merge(t.Context(), w.Folder, MergeOptions{}), "the submodule other has changed")
}

func TestNestedRepositoriesLoseNoEdit(t *testing.T) {
	t.Parallel()
	const start, commit = "git init -q inner; echo old > inner/f; ", "git -C inner add f; git -C inner commit -qm f; "
	for name, script := range map[string]string{
		"with no commit": start,
		"with a commit":  start + commit,
		"whose files are tracked": "mkdir inner; echo old > inner/f; git add inner; git commit -qm Inner; " +
			start + commit,
		"added with no .gitmodules": start + commit + "git add inner 2>/dev/null; git commit -qm Inner",
	} {
		t.Run("in the checkout, "+name, func(t *testing.T) {
			t.Parallel()
			p := committed(t, files{"a": "a"})
			p.sh(script)
			tree := p.snapshot()
			w := p.worktree("w", WorktreeOptions{Current: true})
			w.sh("echo new >> inner/f; echo g > inner/g")
			w.commit("Edit")
			check(t, p.Merge(t.Context(), w.Folder, MergeOptions{}))
			equal(t, p.sh("cat inner/f inner/g"), "old\nnew\ng")
			equal(t, p.changedSince(tree), []string{"inner/f", "inner/g"})
		})
		t.Run("made by a step, "+name, func(t *testing.T) {
			t.Parallel()
			p := committed(t, files{"a": "a"})
			w := p.worktree("w", WorktreeOptions{})
			w.sh(script)
			w.write(files{"inner/g": "g"})
			w.commit("Add")
			equal(t, p.sh("git show rein/w:inner/f rein/w:inner/g"), "old\ng")
			state, err := p.InspectWorktree(t.Context(), w.Dir)
			check(t, err)
			equal(t, state.Dirty, false)
			check(t, p.Merge(t.Context(), w.Folder, MergeOptions{}))
			equal(t, p.sh("cat inner/f inner/g"), "old\ng")
		})
	}
}

func TestLargeFilesComeFromThisMachine(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "git-lfs")
	p := committed(t, nil)
	p.sh(`git lfs install --local --skip-repo; git config core.hooksPath /dev/null; git lfs track '*.bin' || true
		echo large > here.bin; git add -A; git commit -qm Here; mv .git/lfs/objects .git/kept
		echo remote > remote.bin; git add -A; git commit -qm Remote; rm -r .git/lfs/objects; mv .git/kept .git/lfs/objects`)
	// The server has the missing file, and must not be asked for it.
	server := committed(t, nil)
	server.sh("echo remote | git lfs clean")
	p.sh("git remote add origin '" + server.Dir + "'; git config filter.lfs.process 'touch ran; git-lfs filter-process'")

	w := p.worktree("w", WorktreeOptions{})
	equal(t, w.sh("cat here.bin; head -c 7 remote.bin"), "large\nversion")
	w.write(files{"here.bin": "larger\n"})
	w.commit("Grow")
	equal(
		t,
		w.sh("git diff-tree --name-only HEAD~ HEAD; git cat-file blob HEAD:here.bin | head -c 7"),
		"here.bin\nversion",
	)
	check(t, p.Merge(t.Context(), w.Folder, MergeOptions{}))
	equal(t, p.sh("cat here.bin"), "larger")
	equal(t, paths.Exists(filepath.Join(w.Dir, "ran")) || paths.Exists(filepath.Join(p.Dir, "ran")), false)
}

func TestUpdatingSubmodulesInAWorktreeLeavesTheCheckoutsAlone(t *testing.T) {
	t.Parallel()
	p := withSubmodules(t)
	const where = "git -C lib rev-parse --show-toplevel; git -C lib/deep rev-parse --show-toplevel"
	before := p.sh(where)
	p.worktree("run", WorktreeOptions{}).sh("git submodule -q update --init --recursive --no-fetch")
	equal(t, p.sh(where), before)
}
