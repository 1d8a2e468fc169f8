package private

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rein/internal/git/repo"
	"rein/internal/sys/paths"
	"rein/internal/testkit"
)

func TestGitWorksInACopyAndChangesNothingOfTheCheckouts(t *testing.T) {
	t.Parallel()
	lib := committed(t, files{"l": "l"})
	p := committed(t, files{"app/a": "a", "top": "t", ".gitignore": "tools\n"})
	p.sh(
		"git -c protocol.file.allow=always submodule -q add '" + lib.dir + "' lib; git commit -qm Lib; git tag -am One v1",
	)
	p.sh(
		"git -C lib tag v2; git init -q nested; git init -q tools; " +
			"touch nested/n tools/t; echo edit >> top; echo edit >> lib/l",
	)
	const ask = "git describe --dirty; git branch; git ls-files; git status --short; git submodule status; " +
		"git -C lib status --short; git -C nested status --short; git -C tools status --short"
	answer, gitFolder := p.sh(ask), contents(t, filepath.Join(p.dir, ".git", "refs"))

	c := p.at("app").open("run")
	top := filepath.Dir(c.Dir)
	equal(t, filepath.Base(c.Dir), "app")
	equal(t, sh(t, top, nil, ask), answer)
	sh(
		t,
		top,
		nil,
		"git commit -qam Mine; git tag -d v1; git -C lib commit -qam Mine; git config user.name Me; git gc -q; rm top",
	)
	equal(t, contents(t, filepath.Join(p.dir, ".git", "refs")), gitFolder)
	equal(t, p.sh(ask), answer)
	p.at("app").checkout(c)
	equal(t, sh(t, top, nil, ask), answer)
}

func TestLargeFilesAreWholeInACopy(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "git-lfs")
	p := committed(t, nil)
	p.sh("git lfs install --local; git lfs track '*.bin'; echo large > a.bin; git add -A; git commit -qm Large")
	equal(t, sh(t, p.open("run").Dir, nil, "cat a.bin; git status --short"), "large")
}

func TestAFolderOutsideGitIsCopied(t *testing.T) {
	t.Parallel()
	p := plainProject(t, files{"a": "a", "node_modules/x": "x"})
	c := p.open("run")
	sh(t, c.Dir, nil, "mkdir __pycache__; touch report __pycache__/a.pyc")
	added, _, err := c.Leftovers(t.Context())
	check(t, err)
	equal(t, added, []string{"report"})
	p.checkout(c)
	equal(t, contents(t, c.Dir), contents(t, p.dir))
}

func TestWhatIsLeftOut(t *testing.T) {
	t.Parallel()
	p := committed(t, files{".gitignore": "*\n"})
	p.home = filepath.Join(p.dir, "state")
	p.write(files{
		".env":                  "",
		"api/.env.local":        "",
		".env.test":             "",
		"src/__pycache__/a.pyc": "",
		"build/CMakeCache.txt":  "",
		"build/a.o":             "",
		"node_modules/.cache/c": "",
		"node_modules/x/.env":   "",
		"data/small":            "",
		"wanted/small":          "",
	})
	p.sh("git worktree add -q other; touch other/f; mkfifo pipe; touch data/huge wanted/huge")
	check(t, os.Truncate(filepath.Join(p.dir, "data/huge"), 257<<20))
	c := p.open("run", ".env.test", "wanted")
	equal(t, contents(t, c.Dir), files{
		".gitignore": "*\n", ".env.test": "", "node_modules/x/.env": "", "wanted/small": "", "wanted/huge": "",
	})
	equal(t, c.Notes, []string{
		"data was not copied, since it is over 256 MiB or 50000 files: name it under `copy` in rein.yaml if it is needed",
	})
}

func TestLinksLeadWhereTheyShould(t *testing.T) {
	t.Parallel()
	p := committed(t, files{".gitignore": "deps\n", "src/a": "a"})
	p.write(files{"../beside/b": "b"})
	p.sh(`mkdir deps; ln -s "$PWD" ../alias; ln -s ../src deps/relative; ln -s "$PWD/src" deps/absolute
		ln -s "$PWD/../alias/src" deps/aliased; ln -s ../../beside deps/outside`)
	c := p.open("run")
	equal(t, contents(t, filepath.Join(c.Dir, "deps")), files{
		"relative": "-> ../src", "absolute": "-> " + c.Dir + "/src", "aliased": "-> " + c.Dir + "/src",
		"outside": "-> " + filepath.Join(p.dir, "../beside"),
	})
}

func TestGoModulesOutsideTheCheckoutResolve(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "go")
	const program = "package main\nimport \"lib\"\nfunc main() { println(lib.Name) }\n"
	for name, content := range map[string]files{
		"by replace": {"go.mod": "module shop\ngo 1.21\nrequire lib v0.0.0\nreplace lib => ../../libs/lib\n"},
		"by go.work": {"go.mod": "module shop\ngo 1.21\n", "../go.work": "go 1.21\nuse (\n\t./shop\n\t../libs/lib\n)\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := plainProject(
				t,
				files{"libs/lib/go.mod": "module lib\n", "libs/lib/lib.go": "package lib\nconst Name = \"lib\"\n"},
			).at(
				"apps/shop",
			)
			p.write(files{"main.go": program})
			p.write(content)
			p.sh("git init -q")
			c := p.open("run")
			p.write(files{"main.go": "broken"})
			equal(t, p.run(c, append(os.Environ(), "GOWORK=", "GOFLAGS="), "go run shop"), "lib")
		})
	}
}

func TestAnOwnerTakesNothingNewFromTheCheckout(t *testing.T) {
	t.Parallel()
	p := committed(t, files{".gitignore": "node_modules\n"})
	p.write(files{"node_modules/a": "a", "node_modules/b": "b", "node_modules/c": "c"})
	first := p.open("run")
	p.write(files{"node_modules/a": "tampered", "node_modules/b": "tampered", "node_modules/new": "tampered"})
	sh(t, first.Dir, nil, "rm node_modules/b node_modules/c")
	again := p.open("run")
	p.checkout(again)
	equal(t, []any{again.Dir, first.Fresh, again.Fresh, len(again.Notes)}, []any{first.Dir, true, false, 1})
	equal(t, contents(t, filepath.Join(again.Dir, "node_modules")), files{"a": "a", "c": "c"})
	equal(t, p.open("other").Dir != first.Dir, true)
}

func TestAReleasedCopyIsBroughtUpToDateByDifference(t *testing.T) {
	t.Parallel()
	p := committed(t, files{".gitignore": "node_modules\n", "a": "a"})
	p.write(files{"node_modules/same": "s", "node_modules/changed": "1", "node_modules/gone": "g"})
	first := p.open("first")
	same, err := os.Open(filepath.Join(first.Dir, "node_modules/same"))
	check(t, err)
	defer same.Close()
	check(t, Release(p.home, "first"))

	p.sh("printf 2 > node_modules/changed; rm node_modules/gone")
	worktree, err := p.folder().AddWorktree(
		t.Context(),
		repo.WorktreeOptions{Path: filepath.Join(p.home, "w"), Branch: "w"},
	)
	check(t, err)
	second := project{t, worktree.Dir, p.home}.open("second")
	equal(t, []any{second.Dir, second.Fresh}, []any{first.Dir, true})
	equal(t, contents(t, second.Dir), contents(t, p.dir))
	before, _ := same.Stat()
	after, _ := os.Stat(same.Name())
	equal(t, os.SameFile(before, after), true)
}

func TestCleanRemovesOnlyIdleCopies(t *testing.T) {
	t.Parallel()
	p := committed(t, files{"a": "a"})
	live, gone := p.open("live"), p.open("gone")
	clean := func(before time.Time, dryRun bool) int {
		options := CleanOptions{
			Before: before,
			DryRun: dryRun,
			Gone:   func(run string, _ time.Time) bool { return run == "gone" },
		}
		removed, err := Clean(t.Context(), p.home, options)
		check(t, err)
		return len(removed)
	}
	later := time.Now().Add(time.Hour)
	equal(t, []any{clean(later, true), clean(time.Time{}, false), paths.Exists(gone.Dir)}, []any{1, 0, true})
	equal(t, []any{clean(later, false), paths.Exists(gone.Dir), paths.Exists(live.Dir)}, []any{1, false, true})
}

func dependencyFiles(count int) files {
	content := files{}
	for i := range count {
		content[fmt.Sprintf("node_modules/p%d/lib%d/f%d.js", i/30, i%3, i)] = strings.Repeat("// Some code.\n", 20+i%400)
	}
	return content
}

func TestAFillThatWasKilledIsFinished(t *testing.T) {
	t.Parallel()
	p := committed(t, files{".gitignore": "node_modules\n", "a": "a"})
	p.write(dependencyFiles(3000))
	self, err := os.Executable()
	check(t, err)
	cmd := exec.Command(self)
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), "PRIVATE_TEST_HOME="+p.home)
	check(t, cmd.Start())
	for begun, deadline := []string(nil), time.Now().Add(time.Minute); len(begun) == 0 && time.Now().Before(deadline); {
		begun, _ = filepath.Glob(filepath.Join(Dir(p.home), "*/1/w/shop/node_modules/p1/lib0/*"))
	}
	check(t, cmd.Process.Kill())
	_ = cmd.Wait()
	equal(t, contents(t, p.open("run").Dir), contents(t, p.dir))
}
