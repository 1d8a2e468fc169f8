package repo

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"rein/internal/git/objects"
	"rein/internal/testkit"
)

type files = map[string]string

// TestMain keeps the machine's git settings out, and lets tests start this program
// to do one operation in a process of its own.
func TestMain(m *testing.M) {
	if operation := os.Getenv("REPO_TEST_OPERATION"); operation != "" {
		if err := operate(operation, os.Args[1], os.Args[2], os.Args[3]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	env := files{"TMPDIR": os.TempDir(), "GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1"}
	for _, name := range []string{"PATH", "CI", "REIN_SKIPS"} {
		env[name] = os.Getenv(name)
	}
	os.Clearenv()
	for name, value := range env {
		os.Setenv(name, value)
	}
	os.Exit(m.Run())
}

func operate(operation, dir, state, path string) error {
	ctx := context.Background()
	f, err := Open(dir, state)
	if err != nil {
		return err
	}
	w, err := f.AddWorktree(ctx, WorktreeOptions{Path: path, Branch: BranchName(filepath.Base(path)), Current: true, Copy: []string{".env"}})
	if err != nil || operation == "add" {
		return err
	}
	return f.Merge(ctx, w, MergeOptions{Commit: operation == "merge-commit"})
}

// project is a work folder under test.
type project struct {
	*Folder
	t testing.TB
}

func plainProject(t testing.TB, content files) project {
	t.Helper()
	testkit.Program(t, "git")
	dir := filepath.Join(testkit.Folder(t, nil), "my projét")
	check(t, os.Mkdir(dir, 0o755))
	testkit.Write(t, dir, content)
	return open(t, dir, testkit.Folder(t, nil))
}

func committed(t testing.TB, content files) project {
	t.Helper()
	p := plainProject(t, content)
	p.sh("git init -q -b main --template= && git add -A && git -c gc.auto=0 -c maintenance.auto=false commit -q --allow-empty -m Start")
	return p.at(".")
}

func open(t testing.TB, dir, state string) project {
	t.Helper()
	f, err := Open(dir, state)
	check(t, err)
	return project{f, t}
}

func (p project) at(name string) project { return open(p.t, filepath.Join(p.Dir, name), p.state) }

func (p project) write(content files) { testkit.Write(p.t, p.Dir, content) }

func (p project) sh(script string) string {
	p.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = p.Dir
	cmd.Env = append(os.Environ(), "GIT_AUTHOR_NAME=A", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=A", "GIT_COMMITTER_EMAIL=a@example.com")
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSuffix(string(out), "\n")
}

func (p project) snapshot() string {
	p.t.Helper()
	tree, err := p.Snapshot(p.t.Context())
	check(p.t, err)
	return tree
}

func (p project) changedSince(tree string) []string {
	p.t.Helper()
	names, err := p.Changed(p.t.Context(), tree, p.snapshot())
	check(p.t, err)
	return names
}

func (p project) exported(tree string, paths ...string) files {
	p.t.Helper()
	dest := filepath.Join(p.t.TempDir(), "out")
	check(p.t, p.Export(p.t.Context(), tree, dest, paths...))
	return contents(p.t, dest)
}

func (p project) worktree(name string, o WorktreeOptions) project {
	p.t.Helper()
	o.Path, o.Branch = p.worktreePath(name), BranchName(name)
	w, err := p.AddWorktree(p.t.Context(), o)
	check(p.t, err)
	return project{w, p.t}
}

func (p project) worktreePath(name string) string { return filepath.Join(p.state, "worktrees", name) }

func (p project) commit(message string, paths ...string) string {
	p.t.Helper()
	commit, err := p.Commit(p.t.Context(), message, paths...)
	check(p.t, err)
	return commit
}

// process does an operation of TestMain's on the worktree name.
func (p project) process(operation, name string) *exec.Cmd {
	self, err := os.Executable()
	check(p.t, err)
	cmd := exec.Command(self, p.Dir, p.state, p.worktreePath(name))
	cmd.Env = append(os.Environ(), "REPO_TEST_OPERATION="+operation)
	return cmd
}

// contents reads a folder, less git's own files. Links and programs are marked.
func contents(t testing.TB, dir string) files {
	t.Helper()
	found := files{}
	check(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() && d.Name() != ".git" {
			return err
		}
		if d.Name() == ".git" {
			if d.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		name, _ := inside(dir, path)
		info, err := d.Info()
		check(t, err)
		switch objects.ModeOf(info.Mode()) {
		case objects.ModeLink:
			target, _ := os.Readlink(path)
			found[name] = "-> " + target
		case objects.ModeProgram:
			found[name] = "+x " + testkit.Read(t, path)
		case objects.ModeFile:
			found[name] = testkit.Read(t, path)
		}
		return nil
	}))
	return found
}

func sorted(names ...string) []string { return slices.Sorted(slices.Values(names)) }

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

func refused(t testing.TB, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one with %q", err, words)
	}
}

// awkward has the names and contents that are easy to get wrong.
func awkward() files {
	return files{
		"a.txt": "a\n", "a/b": "b", "a-b": "", "a0": "\x00\xff", "日本語 ü.md": "\ufeffcrlf\r\n", "new\nline": "n", "tab\there": "t",
		`"quoted\`: "q", "-dash": "d", ":(glob)*": "g", "? odd": "o", "[x]": "x", "run.sh": "#!/bin/sh\n", "big": strings.Repeat("0123456789", 50_000),
	}
}
