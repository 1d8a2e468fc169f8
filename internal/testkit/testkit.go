// Package testkit finds what tests need from outside the repository, and keeps
// expected output in files. What is missing skips a test, loudly, for a user and
// fails it in CI.
package testkit

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Root is the top of the repository.
func Root() string { return root }

// A test starts in its package's folder. The source's own path would not do, since -trimpath removes it.
var root = func() string {
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}()

// Missing ends a test that cannot run here.
func Missing(t testing.TB, what, remedy string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is missing: %s", what, remedy)
	}
	Skip(t, what+" is missing: "+remedy)
}

// Skip ends a test that this system cannot run. It notes the reason in the file
// that `make test` and `make quick` print at the end, since `go test` shows none without -v.
func Skip(t testing.TB, why string) {
	t.Helper()
	if list, err := os.OpenFile(os.Getenv("REIN_SKIPS"), os.O_WRONLY|os.O_APPEND, 0); err == nil {
		fmt.Fprintln(list, why)
		list.Close()
	}
	t.Skip(why)
}

// Long ends a test that a short round leaves out, since it repeats at length what others cover.
func Long(t testing.TB) {
	t.Helper()
	if testing.Short() {
		Skip(t, "they are long, and this round is -short")
	}
}

// NoSystemBus is a variable that keeps a test's runs from asking this machine to stay awake.
const NoSystemBus = "DBUS_SYSTEM_BUS_ADDRESS=unix:path=/dev/null"

// Size is full, or brief in a short round.
func Size[T any](full, brief T) T {
	if testing.Short() {
		return brief
	}
	return full
}

// Samples returns OwnSamples, and then OutsideSamples.
func Samples(t testing.TB, pattern ...string) []string {
	t.Helper()
	return append(OwnSamples(t, pattern...), OutsideSamples(t, pattern...)...)
}

// OwnSamples returns the files that match a pattern in this package's testdata/samples. There must be one.
func OwnSamples(t testing.TB, pattern ...string) []string {
	t.Helper()
	own := matches(filepath.Join(Root(), "internal", "testkit", "testdata", "samples"), pattern)
	if len(own) == 0 {
		t.Fatalf("no sample matches %s", filepath.Join(pattern...))
	}
	return own
}

// OutsideSamples returns the files that match a pattern among other people's samples, in the folder
// whose full path is in REIN_SAMPLES. Without that variable there are none. With it there must be one.
func OutsideSamples(t testing.TB, pattern ...string) []string {
	t.Helper()
	root := os.Getenv("REIN_SAMPLES")
	if root == "" {
		return nil
	}
	found := matches(root, pattern)
	if len(found) == 0 {
		t.Fatalf("no sample in %s matches %s", root, filepath.Join(pattern...))
	}
	return found
}

func matches(root string, pattern []string) []string {
	names, _ := fs.Glob(os.DirFS(root), strings.Join(pattern, "/")) // a bad pattern matches nothing
	for i, name := range names {
		names[i] = filepath.Join(root, name)
	}
	return names
}

// Program returns the path of a program on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name, "install it and put it on PATH")
	}
	return path
}

// Agent returns the full path of a pinned agent program, never a copy on PATH. REIN_AGENTS may name another folder in
// which npm has installed the programs.
func Agent(t testing.TB, name string) string {
	t.Helper()
	folder := os.Getenv("REIN_AGENTS")
	if folder == "" {
		folder = filepath.Join(Root(), "tools", "agents")
	}
	path := filepath.Join(folder, "node_modules", ".bin", name)
	if _, err := os.Stat(path); err != nil {
		Missing(t, "the pinned "+name, "run `make tools`")
	}
	return path
}

// Folder makes a temporary folder that holds files, given as path to content.
func Folder(t testing.TB, files map[string]string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	Write(t, dir, files)
	return dir
}

// Write puts files in dir. One that starts with #! is executable.
func Write(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		mode := os.FileMode(0o644)
		if len(content) > 2 && content[:2] == "#!" {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), mode); err != nil {
			t.Fatal(err)
		}
	}
}

// Read returns a file's content.
func Read(t testing.TB, elem ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(elem...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// Golden compares got with the file at path, or rewrites the file when UPDATE is set.
func Golden(t testing.TB, path, got string) {
	t.Helper()
	if os.Getenv("UPDATE") != "" {
		Write(t, filepath.Dir(path), map[string]string{filepath.Base(path): got})
	}
	if diff := cmp.Diff(Read(t, path), got); diff != "" {
		t.Errorf("%s differs (-want +got); UPDATE=1 rewrites it:\n%s", path, diff)
	}
}
