package repo

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"rein/internal/sys/paths"
)

func TestWorktreeStartsFromHeadOrPresentFiles(t *testing.T) {
	t.Parallel()
	p := committed(t, awkward())
	atHead := contents(t, p.Dir)
	equal(t, p.worktree("same", WorktreeOptions{Current: true}).sh("git rev-parse HEAD"), p.sh("git rev-parse HEAD"))
	p.sh("echo x >a0; git add a0; rm -r a.txt a; ln -s a0 a; touch untracked; git update-index --assume-unchanged a-b; echo x >a-b")
	status := p.sh("git status --porcelain; git rev-parse HEAD")
	equal(t, contents(t, p.worktree("head", WorktreeOptions{}).Dir), atHead)
	w := p.worktree("current", WorktreeOptions{Current: true})
	equal(t, contents(t, w.Dir), contents(t, p.Dir))
	equal(t, w.sh("git status --porcelain --branch"), "## rein/current")
	equal(t, p.sh("git status --porcelain; git rev-parse HEAD"), status)
}

func TestWorktreeOfASubfolderWithCopies(t *testing.T) {
	t.Parallel()
	p := committed(t, files{"s/a": "a", "top": "t", ".gitignore": "node_modules/\n"}).at("s")
	p.write(files{".env": "secret", "node_modules/m/run": "#!sh", "a": "edited"})
	p.sh("ln -s m node_modules/link")
	w := p.worktree("w", WorktreeOptions{Copy: []string{".env*", "**/node_modules", "a", "missing"}})
	equal(t, w.Dir, filepath.Join(p.worktreePath("w"), "s"))
	equal(t, contents(t, w.Dir), files{"a": "a", ".env": "secret", "node_modules/m/run": "+x #!sh", "node_modules/link": "-> m"})
	equal(t, w.commit("A copy is not work"), "")
	kept, err := p.PruneWorktree(t.Context(), w.Dir)
	check(t, err)
	equal(t, kept, "")
	equal(t, paths.Exists(p.worktreePath("w")), false)
}

func TestAddWorktreeAgain(t *testing.T) {
	t.Parallel()
	p := committed(t, files{"a": "a"})
	w := p.worktree("w", WorktreeOptions{})
	w.write(files{"done": "d"})
	w.commit("Done")
	w.write(files{"pending": "p"})
	equal(t, contents(t, p.worktree("w", WorktreeOptions{}).Dir), files{"a": "a", "done": "d", "pending": "p"})
	check(t, os.RemoveAll(filepath.Join(p.state, "trees")))
	equal(t, contents(t, p.worktree("w", WorktreeOptions{}).Dir), files{"a": "a", "done": "d", "pending": "p"})
	check(t, os.RemoveAll(w.Dir))
	equal(t, contents(t, p.worktree("w", WorktreeOptions{}).Dir), files{"a": "a", "done": "d"})
	check(t, p.RemoveWorktree(t.Context(), w.Dir, false))
	equal(t, contents(t, p.worktree("w", WorktreeOptions{}).Dir), files{"a": "a", "done": "d"})
	for range 2 {
		check(t, p.RemoveWorktree(t.Context(), w.Dir, true))
	}
	equal(t, p.sh("git branch; git worktree list | grep -c ."), "* main\n1")
}

func TestWorktreeRefusals(t *testing.T) {
	t.Parallel()
	p := plainProject(t, files{"s/a": "a"})
	add := func(o WorktreeOptions) error {
		_, err := p.at(".").AddWorktree(t.Context(), o)
		return err
	}
	good := WorktreeOptions{Path: p.worktreePath("w"), Branch: "rein/w", Current: true}
	for _, script := range []string{"true", "git init -q"} {
		p.sh(script)
		equal(t, errors.Is(add(good), ErrNotGit), true)
		refused(t, add(good), "git commit")
	}
	p.sh("git add -A; git commit -qm x")
	refused(t, add(WorktreeOptions{Path: good.Path, Branch: "a b"}), "not a valid name")
	refused(t, add(WorktreeOptions{Path: good.Path, Branch: "b", Copy: []string{"../x"}}), "inside the work folder")
	for _, path := range []string{p.Dir, filepath.Join(p.Dir, "s")} {
		refused(t, add(WorktreeOptions{Path: path, Branch: "b"}), "is in use")
		refused(t, p.RemoveWorktree(t.Context(), path, true), "not a linked git worktree")
	}
	equal(t, contents(t, p.Dir), files{"s/a": "a"})
}

func TestSixteenProcessesGetSixteenWorktrees(t *testing.T) {
	t.Parallel()
	p := committed(t, files{"a": "a"})
	p.write(files{"b": "b"})
	var running sync.WaitGroup
	for i := range 16 {
		cmd := p.process("add", fmt.Sprint(i))
		running.Go(func() {
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	running.Wait()
	for i := range 16 {
		equal(t, contents(t, p.worktreePath(fmt.Sprint(i))), files{"a": "a", "b": "b"})
	}
	equal(t, p.sh("git worktree list | grep -c rein/"), "16")
}

func TestPruneKeepsWhatWouldBeLost(t *testing.T) {
	t.Parallel()
	const commit = "echo x >a; git commit -qam x; "
	for name, c := range map[string]struct {
		script          string
		dirty, unmerged bool
		kept            string
	}{
		"untouched":         {script: "true"},
		"ignored files":     {script: "mkdir -p cache/d; touch cache/d/f; chmod 500 cache/d"},
		"merged":            {script: commit + "git branch feature"},
		"folder gone":       {script: `rm -r "$PWD"`},
		"edited":            {"echo x >a", true, false, "uncommitted"},
		"untracked":         {"touch new", true, false, "uncommitted"},
		"hidden edit":       {"git update-index --assume-unchanged a; echo x >a", true, false, "uncommitted"},
		"only staged":       {"echo x >a; git add a; printf a >a", true, false, "uncommitted"},
		"cut from git":      {"rm .git", true, false, "uncommitted"},
		"committed":         {commit, false, true, "not merged"},
		"on rein's only":    {commit + "git branch rein/run", false, true, "not merged"},
		"detached":          {"git checkout -q --detach; " + commit, false, true, "not merged"},
		"committed, gone":   {commit + `rm -r "$PWD"`, false, true, "not merged"},
		"locked by a human": {"git worktree lock .", false, false, "locked"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := committed(t, files{"a": "a", ".gitignore": "cache\n"})
			w := p.worktree("w", WorktreeOptions{})
			w.sh(c.script)
			elsewhere := open(t, t.TempDir(), p.state)
			state, err := elsewhere.InspectWorktree(t.Context(), w.Dir)
			check(t, err)
			equal(t, state, WorktreeState{"rein/w", c.dirty, c.unmerged})
			kept, err := elsewhere.PruneWorktree(t.Context(), w.Dir)
			check(t, err)
			if !strings.Contains(kept, c.kept) || c.kept == "" && (kept != "" || paths.Exists(w.Dir)) {
				t.Errorf("kept is %q, want %q", kept, c.kept)
			}
			equal(t, p.sh("git branch --list rein/w") != "", c.kept != "")
		})
	}
}

func TestBranchNamesAreValidAndDistinct(t *testing.T) {
	t.Parallel()
	equal(t, BranchName("r1", "fix[2]/review"), "rein/r1+fix.2+review")
	p := committed(t, nil)
	long := strings.Repeat("é", 200)
	names := []string{BranchName(), BranchName("r1"), BranchName("[1]")}
	for _, step := range []string{"", "fix", "fix[2]", "fix.2", "fix[2]/review", "fix[2]review", "fix+review", "fix/review", "fix[]", "a..b", "x.lock", "@{", " ~^:?*\\\n", long, long + "x"} {
		names = append(names, BranchName("r1", step))
	}
	for _, name := range names {
		check(t, p.git().Run(t.Context(), "branch", name))
	}
}

func TestAnIgnoredFolderGetsNoWorktree(t *testing.T) {
	t.Parallel()
	p := committed(t, files{".gitignore": "out/\n", "out/deep/f": "f"})
	for _, dir := range []string{"out", "out/deep"} {
		_, err := p.at(dir).AddWorktree(t.Context(), WorktreeOptions{Path: p.worktreePath("w"), Branch: BranchName("w")})
		refused(t, err, "git ignores the work folder")
	}
	equal(t, p.sh("git branch --list 'rein/*'"), "")
}
