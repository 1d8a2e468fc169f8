package repo

import (
	"os"
	"path/filepath"
	"testing"

	"rein/internal/testkit"
)

func TestCommitAll(t *testing.T) {
	t.Parallel()
	p := plainProject(t, nil)
	p.sh("git init -q")
	p = p.at(".")
	equal(t, p.commit("Nothing"), "")
	p.write(awkward())
	equal(t, p.commit("-First\n\n# Why"), p.sh("git rev-parse HEAD"))
	equal(t, p.sh("git status --porcelain; git log --format='%an <%ae> %B'"), "rein <rein@localhost> -First\n\n# Why\n")
	equal(t, p.commit("Nothing"), "")

	p.sh("git config user.name Zoë; git config user.email z@example.com; git config commit.gpgSign true")
	p.sh("rm -r a a0; touch a; mkdir a0; touch a0/f; chmod +x a.txt; ln -s a link")
	p.commit("Second")
	equal(t, p.sh("git status --porcelain; git log -1 --format='%an <%ae>'"), "Zoë <z@example.com>")
	equal(t, p.sh("git rev-parse HEAD^{tree}"), p.snapshot())
}

func TestCommitSomePaths(t *testing.T) {
	t.Parallel()
	p := committed(t, files{"s/[ab]": "1", "s/a": "1", "s/gone": "1", "s/staged": "1", "top": "1"}).at("s")
	p.write(files{"[ab]": "2", "a": "2", "staged": "2", "new/f": "2", "../top": "2"})
	p.sh("git add staged; rm gone")
	p.commit("Some", "[ab]", "new", filepath.Join(p.Dir, "gone"), "never-was")
	equal(t, p.sh("git show --format= --name-status --no-renames"), "M\ts/[ab]\nD\ts/gone\nA\ts/new/f")
	equal(t, p.sh("git status --porcelain"), " M s/a\nM  s/staged\n M top")
	p.commit("The folder")
	equal(t, p.sh("git status --porcelain"), " M top")
}

func TestCommitKeepsWhatIsNotCheckedOut(t *testing.T) {
	t.Parallel()
	p := committed(t, files{"in/a": "a", "out/b": "b"})
	p.sh(`mkdir module; git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),module"; git commit -qm x; git sparse-checkout set in`)
	p.write(files{"in/a": "new"})
	p.commit("Edit")
	equal(t, p.sh("git show --format= --name-status; git status --porcelain"), "M\tin/a")
}

func TestCommitRespectsSomeoneElsesLock(t *testing.T) {
	t.Parallel()
	p := committed(t, nil)
	p.sh("touch a .git/index.lock")
	for range 2 {
		_, err := p.Commit(t.Context(), "Blocked")
		refused(t, err, "index.lock")
	}
	equal(t, p.sh("git log --format=%s"), "Start")
}

func TestARepositoryCannotRunPrograms(t *testing.T) {
	t.Parallel()
	p := committed(t, files{"a": "1\n2\n3\n4\n5\n", ".gitattributes": "* filter=x=y diff=x merge=x\n"})
	p.write(files{".git/trap": "#!/bin/sh\necho \"$0 $*\" >>'" + p.gitDir + "/sprung'\n", ".git/sprung": ""})
	p.sh(`mkdir .git/hooks
		for hook in pre-commit commit-msg post-commit post-checkout post-merge post-index-change reference-transaction; do cp .git/trap .git/hooks/$hook; done
		for key in core.fsmonitor filter.x=y.clean filter.x=y.smudge filter.x=y.process diff.external diff.x.command diff.x.textconv merge.x.driver gpg.program
		do git config $key "'$PWD/.git/trap' $key"; done; git config commit.gpgSign true`)
	before := p.snapshot()
	p.write(files{"a": "one\n2\n3\n4\n5\n"})
	w := p.worktree("w", WorktreeOptions{})
	w.write(files{"a": "1\n2\n3\n4\nfive\n"})
	check(t, p.Merge(t.Context(), w.Folder, MergeOptions{Commit: true}))
	check(t, p.Diff(t.Context(), before, p.snapshot(), nil))
	_, err := p.PruneWorktree(t.Context(), w.Dir)
	check(t, err)
	equal(t, testkit.Read(t, p.Dir, "a"), "one\n2\n3\n4\nfive\n")
	equal(t, testkit.Read(t, p.gitDir, "sprung"), "")
	equal(t, p.sh("git status >/dev/null 2>&1 || true; cat .git/sprung") != "", true)
}

func TestFiltersOfTheUserRunAndRequiredOnesAreNotSkipped(t *testing.T) {
	p := committed(t, files{".gitattributes": "*.up filter=up\n*.secret filter=crypt\n"})
	config := filepath.Join(t.TempDir(), "config")
	check(t, os.WriteFile(config, []byte("[filter \"up\"]\nclean = tr a-z A-Z\n"), 0o600))
	t.Setenv("GIT_CONFIG_GLOBAL", config)
	p.sh("git config filter.up.clean false; git config filter.crypt.clean rev; git config filter.crypt.required true; echo text >a.up")
	p.commit("Filtered")
	equal(t, p.sh("git cat-file -p HEAD:a.up"), "TEXT")
	p.write(files{"a.secret": "plain"})
	_, err := p.Commit(t.Context(), "Unfiltered")
	refused(t, err, "git config --global")
}

func TestAWorktreesOwnBranchGetsItsWork(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"a new branch":      "git checkout -qb feature",
		"no branch":         "git checkout -q --detach",
		"a renamed branch":  "git branch -m feature",
		"an older commit":   "git checkout -q --detach HEAD~",
		"the user's branch": "git checkout -q theirs",
		"a new history":     "git checkout -q --orphan pages",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := committed(t, files{"a": "a"})
			p.sh("git branch theirs")
			w := p.worktree("w", WorktreeOptions{})
			w.write(files{"earlier": "e"})
			w.commit("Earlier")
			own := w.sh(script + "; touch own; git add own; git commit -qm Own; touch pending; git rev-parse HEAD")
			const others = "git show-ref | grep -v rein/"
			before := p.sh(others)
			w.commit("Work")
			equal(t, p.sh("git ls-tree --name-only rein/w; git merge-base --is-ancestor "+own+" rein/w"), "a\nearlier\nown\npending")
			equal(t, w.sh("git status --porcelain; git branch --show-current"), "rein/w")
			equal(t, p.sh(others), before)
		})
	}
}

func TestWorkThatConflictsWithItsOwnBranchIsLeftForAPerson(t *testing.T) {
	t.Parallel()
	w := committed(t, files{"a": "a"}).worktree("w", WorktreeOptions{})
	w.sh("echo earlier >a; git commit -qam Earlier; git checkout -qb feature main; echo later >a")
	_, err := w.Commit(t.Context(), "Work")
	refused(t, err, "git merge --allow-unrelated-histories rein/w")
	equal(t, contents(t, w.Dir), files{"a": "later\n"})
	w.sh("git commit -qam Later; git merge --allow-unrelated-histories rein/w || true; echo both >a; git commit -qam Both")
	w.commit("Work")
	equal(t, w.sh("git show rein/w:a"), "both")
}
