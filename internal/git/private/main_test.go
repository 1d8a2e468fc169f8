package private

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"rein/internal/git/repo"
	"rein/internal/testkit"
)

type files = map[string]string

// TestMain keeps the machine's git settings out, and lets a test start this program to
// copy its working folder in a process of its own.
func TestMain(m *testing.M) {
	for name, value := range (files{
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_AUTHOR_NAME": "A", "GIT_COMMITTER_NAME": "A",
		"GIT_AUTHOR_EMAIL": "a@example.com", "GIT_COMMITTER_EMAIL": "a@example.com",
	}) {
		os.Setenv(name, value)
	}
	if home := os.Getenv("PRIVATE_TEST_HOME"); home != "" {
		from, _ := repo.Open(".", home)
		if _, err := Open(context.Background(), Options{Home: home, Owner: "run", From: from}); err != nil {
			panic(err)
		}
		return
	}
	os.Exit(m.Run())
}

// project is a user's checkout, with a state folder of rein's.
type project struct {
	t         testing.TB
	dir, home string
}

func plainProject(t testing.TB, content files) project {
	t.Helper()
	testkit.Program(t, "git")
	// The state folder is long and has a space, so no shebang can name a program in it.
	p := project{
		t,
		filepath.Join(testkit.Folder(t, nil), "shop"),
		filepath.Join(testkit.Folder(t, nil), "Application Support"),
	}
	check(t, os.Mkdir(p.dir, 0o755))
	p.write(content)
	return p
}

func committed(t testing.TB, content files) project {
	t.Helper()
	p := plainProject(t, content)
	p.sh("git init -q -b main && git add -A && git -c gc.auto=0 commit -q --allow-empty -m Start")
	return p
}

func (p project) at(name string) project { return project{p.t, filepath.Join(p.dir, name), p.home} }

func (p project) write(content files) { testkit.Write(p.t, p.dir, content) }

func (p project) sh(script string) string {
	p.t.Helper()
	return sh(p.t, p.dir, nil, script)
}

func (p project) folder() *repo.Folder {
	p.t.Helper()
	f, err := repo.Open(p.dir, p.home)
	check(p.t, err)
	return f
}

func (p project) snapshot() string {
	p.t.Helper()
	tree, err := p.folder().Snapshot(p.t.Context())
	check(p.t, err)
	return tree
}

func (p project) open(owner string, globs ...string) *Copy {
	p.t.Helper()
	c, err := Open(p.t.Context(), Options{Home: p.home, Owner: owner, From: p.folder(), Copy: globs})
	check(p.t, err)
	return c
}

// checkout sets the copy to the project's present files.
func (p project) checkout(c *Copy) {
	p.t.Helper()
	check(p.t, c.Checkout(p.t.Context(), p.snapshot()))
}

func sh(t testing.TB, dir string, env []string, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, env
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// contents reads a folder, less git's own files. A link is shown by its target.
func contents(t testing.TB, dir string) files {
	t.Helper()
	found := files{}
	check(t, filepath.WalkDir(dir, func(path string, d os.DirEntry, err error) error {
		name, _ := filepath.Rel(dir, path)
		switch {
		case err != nil:
			return err
		case d.IsDir() && d.Name() == ".git":
			return filepath.SkipDir
		case d.Type() == os.ModeSymlink:
			target, _ := os.Readlink(path)
			found[name] = "-> " + target
		case d.Type().IsRegular():
			found[name] = testkit.Read(t, path)
		}
		return nil
	}))
	return found
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
