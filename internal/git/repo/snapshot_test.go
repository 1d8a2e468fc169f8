package repo

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"rein/internal/git/seen"
	"rein/internal/testkit"
)

func TestSnapshotIsTheTreeThatGitWouldMake(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(testing.TB, files) project{"in git": committed, "outside git": plainProject} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := start(t, awkward())
			p.sh("ln -s a.txt link; ln -s a folder-link; ln -s nowhere dangling; mkfifo pipe; mkdir empty")
			tree := p.snapshot()
			equal(t, p.exported(tree), contents(t, p.Dir))
			equal(t, tree, p.sh("git init -q && git add -A && git write-tree"))
			check(t, p.store.Git().Run(t.Context(), "fsck", "--strict"))
		})
	}
}

func TestWhatASnapshotHolds(t *testing.T) {
	t.Parallel()
	const inner = "(cd inner && git init -q && echo hidden >.gitignore && touch f hidden)"
	for name, c := range map[string]struct{ script, dir, want string }{
		"empty":                     {"true", ".", ""},
		"no commit":                 {"git init -q; touch a b; echo b >.gitignore", ".", ".gitignore a"},
		"tracked though ignored":    {"git init -q; touch a; echo a >.gitignore; git add -f a", ".", ".gitignore a"},
		"subfolder":                 {"git init -q; mkdir s; touch a s/b s/c.log; echo '*.log' >.gitignore", "s", "b"},
		"ignored subfolder":         {"git init -q; mkdir s; touch s/b; echo s >.gitignore", "s", "b"},
		"nested repository":         {"git init -q; mkdir inner; " + inner, ".", "inner/.gitignore inner/f"},
		"repository over a file":    {"git init -q; touch inner; git add inner; rm inner; mkdir inner; " + inner, ".", "inner/.gitignore inner/f"},
		"submodule":                 {"git init -q; mkdir inner; " + inner + "; git -C inner add f; git -C inner commit -qm x; git add inner", ".", "inner/.gitignore inner/f"},
		"own worktree inside":       {"git init -q; touch a; git add a; git commit -qm x; git worktree add -q w", ".", "a"},
		"folder replaced by a link": {"git init -q; mkdir d e; touch d/f e/f; git add .; rm -r d; ln -s e d", ".", "d e/f"},
		"junk outside git":          {"mkdir -p node_modules s/.venv target; touch a node_modules/x s/.venv/x target/x", ".", "a"},
		"ignore rules outside git":  {"mkdir node_modules; touch a b node_modules/x; echo b >.gitignore", ".", ".gitignore a"},
		"repository outside git":    {"mkdir inner; touch a; " + inner, ".", "a inner/.gitignore inner/f"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := plainProject(t, nil)
			p.sh(c.script)
			p = p.at(c.dir)
			equal(t, slices.Sorted(maps.Keys(p.exported(p.snapshot()))), strings.Fields(c.want))
		})
	}
}

func TestStateFolderInsideIsLeftOut(t *testing.T) {
	t.Parallel()
	for _, p := range []project{plainProject(t, files{"a": "a"}), committed(t, files{"a": "a"})} {
		p = open(t, p.Dir, filepath.Join(p.Dir, "state"))
		first := p.snapshot()
		p.write(files{"state/journal": "x"})
		equal(t, p.snapshot(), first)
		equal(t, p.exported(first), files{"a": "a"})
		if p.InGit() {
			equal(t, p.commit("Nothing"), "")
			w := p.worktree("w", WorktreeOptions{Current: true})
			equal(t, w.snapshot(), first)
		}
	}
}

func TestAChangeCannotBeHidden(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ script, want string }{
		"assume unchanged":   {"git update-index --assume-unchanged test; echo new >test", "test"},
		"skip worktree":      {"git update-index --skip-worktree test; echo new >test", "test"},
		"same size and time": {"touch -r test .git/time; echo new >test; touch -r .git/time test", "test"},
		"gitignore":          {"echo loose >.gitignore; echo new >loose", ".gitignore loose"},
		"untrack, exclude":   {"git rm -q --cached test; mkdir .git/info; echo test >.git/info/exclude; echo new >test", "test"},
		"commit":             {"echo new >test; git commit -qam x", "test"},
		"mode":               {"git config core.fileMode false; chmod +x test", "test"},
		"line endings":       {"git config core.autocrlf true; printf 'old\\r\\n' >test", "test"},
		"another work tree":  {"mkdir .git/decoy; git config core.worktree decoy; touch added", "added"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := committed(t, files{"test": "old\n"})
			p.write(files{"loose": "old\n"})
			before := p.settledSnapshot()
			p.sh(c.script)
			equal(t, p.at(".").changedSince(before), strings.Fields(c.want))
		})
	}
}

// settledSnapshot repeats a snapshot until the next would trust every file's stamp.
func (p project) settledSnapshot() string {
	for {
		tree := p.snapshot()
		if !slices.ContainsFunc(seen.Load(p.statePath("seen", p.Dir)).Files, func(f seen.File) bool { return f.Stamp == stamp{} }) {
			return tree
		}
	}
}

func TestAFreshStampIsNotTrusted(t *testing.T) {
	t.Parallel()
	now := time.Unix(100, 500e6)
	for changed, want := range map[int64]bool{100_499e6: false, 101_001e6: false, 100_100e6: true, 99e9: false, 90e9: true, 0: false} {
		if got := seen.Settled(stamp{Changed: changed}, now); got != want {
			t.Errorf("changed at %d: settled is %v", changed, got)
		}
	}
}

func TestSnapshotLeavesTheRepositoryAlone(t *testing.T) {
	p := committed(t, files{"a": "a"})
	p.sh("echo staged >a; git add a; echo later >a")
	other := committed(t, files{"other": "o"})
	before := contents(t, filepath.Join(p.Dir, ".git", "objects"))
	index := testkit.Read(t, p.gitDir, "index")
	t.Setenv("GIT_DIR", other.gitDir)
	t.Setenv("GIT_INDEX_FILE", filepath.Join(other.gitDir, "index"))
	t.Setenv("GIT_OBJECT_DIRECTORY", filepath.Join(other.gitDir, "objects"))
	equal(t, p.exported(p.snapshot()), files{"a": "later\n"})
	equal(t, contents(t, filepath.Join(p.Dir, ".git", "objects")), before)
	equal(t, testkit.Read(t, p.gitDir, "index"), index)
}

func TestSnapshotOutlivesItsWorktreeAndGitGC(t *testing.T) {
	t.Parallel()
	p := committed(t, files{"a": "a"})
	w := p.worktree("w", WorktreeOptions{})
	w.write(files{"b": "b"})
	tree := w.snapshot()
	check(t, p.RemoveWorktree(t.Context(), w.Dir, true))
	p.sh("git gc -q --prune=now")
	equal(t, p.exported(tree), files{"a": "a", "b": "b"})
}

func TestNoSnapshots(t *testing.T) {
	p := plainProject(t, nil)
	big, err := os.Create(filepath.Join(p.Dir, "sparse"))
	check(t, err)
	check(t, errors.Join(big.Truncate(maxPlainBytes+1), big.Close()))
	_, err = p.Snapshot(t.Context())
	equal(t, errors.Is(err, ErrNoSnapshots), true)
	refused(t, err, "more than 512 MiB")

	for i := range maxPlainEntries {
		check(t, os.Link(big.Name(), fmt.Sprint(big.Name(), i)))
	}
	_, err = p.Snapshot(t.Context())
	equal(t, errors.Is(err, ErrNoSnapshots), true)
	refused(t, err, "more than 20000 files")

	t.Setenv("PATH", t.TempDir())
	_, err = p.Snapshot(t.Context())
	equal(t, errors.Is(err, ErrNoSnapshots), true)
	refused(t, err, "git is not on PATH")
}

func TestSnapshotsAtOnceAgree(t *testing.T) {
	t.Parallel()
	p := committed(t, awkward())
	want := p.sh("git rev-parse HEAD^{tree}")
	var running sync.WaitGroup
	for range 8 {
		running.Go(func() {
			if tree, err := p.Snapshot(t.Context()); err != nil || tree != want {
				t.Errorf("got %s, %v; want %s", tree, err, want)
			}
		})
	}
	running.Wait()
	check(t, os.Truncate(p.statePath("seen", p.Dir), 70))
	equal(t, p.snapshot(), want)
}

func TestChangedAndDiff(t *testing.T) {
	t.Parallel()
	p := committed(t, nil)
	empty := p.snapshot()
	p.write(awkward())
	equal(t, p.changedSince(empty), slices.Sorted(maps.Keys(awkward())))
	before := p.snapshot()
	p.sh("echo more >>a.txt; mv big ünï")
	equal(t, p.changedSince(before), sorted("a.txt", "big", "ünï"))
	var patch strings.Builder
	check(t, p.Diff(t.Context(), before, p.snapshot(), &patch))
	for _, want := range []string{"+++ b/a.txt\n", "\n+more\n", "rename to ünï\n"} {
		if !strings.Contains(patch.String(), want) {
			t.Errorf("no %q in:\n%s", want, &patch)
		}
	}
	_, err := p.Changed(t.Context(), "--output=x", before)
	refused(t, err, "not the id of a snapshot")
}

func BenchmarkUnchanged20000Files(b *testing.B) {
	content := files{}
	for i := range 20_000 {
		content[fmt.Sprintf("pkg%d/sub%d/file%d.go", i%50, i%1000, i)] = strings.Repeat(fmt.Sprintln("line of", i), 100)
	}
	p := committed(b, content)
	start := time.Now()
	p.snapshot()
	first := time.Since(start)
	p.settledSnapshot()
	for b.Loop() {
		p.at(".").snapshot()
	}
	b.ReportMetric(first.Seconds(), "s/first")
}

func BenchmarkOpenAndTwoSnapshots(b *testing.B) {
	for name, start := range map[string]func(testing.TB, files) project{"git": committed, "plain": plainProject} {
		for _, when := range []string{"first", "later"} {
			b.Run(name+"/"+when, func(b *testing.B) {
				p := start(b, files{"README.md": "r", "flow/flow.yaml": "f", "flow/worker.md": "w", "main.go": "m", "go.mod": "g"})
				state, runs := p.state, 0
				for b.Loop() {
					if runs++; when == "first" {
						state = filepath.Join(p.state, fmt.Sprint(runs))
					}
					q := open(b, p.Dir, state)
					q.snapshot()
					q.snapshot()
				}
			})
		}
	}
}
