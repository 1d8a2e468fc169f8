//go:build unix

package atomicfile_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"rein/internal/sys/atomicfile"
	"rein/internal/testkit"
)

// The umask belongs to the process, so this test does not run in parallel.
func TestANewFileHonoursTheUmaskAndAnOldOneKeepsItsMode(t *testing.T) {
	dir := testkit.Folder(t, map[string]string{"old": "a"})
	if err := os.Chmod(filepath.Join(dir, "old"), 0o664); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		name    string
		umask   int
		options atomicfile.Options
		want    fs.FileMode
	}{
		{"strict/new", 0o077, atomicfile.Options{}, 0o600},
		{"usual/new", 0o022, atomicfile.Options{}, 0o644},
		{"private/new", 0o022, atomicfile.Options{Private: true}, 0o600},
		{"old", 0o077, atomicfile.Options{}, 0o664},
	} {
		path := filepath.Join(dir, test.name)
		before := syscall.Umask(test.umask)
		err := atomicfile.Replace(path, test.options, atomicfile.Bytes([]byte("b")))
		syscall.Umask(before)
		info, statErr := os.Stat(path)
		if err := errors.Join(err, statErr); err != nil {
			t.Fatal(err)
		}
		if info.Mode() != test.want || testkit.Read(t, path) != "b" {
			t.Errorf("%s has the mode %v, want %v", test.name, info.Mode(), test.want)
		}
	}
}

func TestAFailureLeavesTheOldFileAndNothingElse(t *testing.T) {
	t.Parallel()
	dir, refusal := testkit.Folder(t, map[string]string{"file": "old"}), errors.New("no")
	path := filepath.Join(dir, "file")
	for _, err := range []error{
		atomicfile.Replace(path, atomicfile.Options{}, func(io.Writer) error { return refusal }),
		atomicfile.Replace(path, atomicfile.Options{Check: func() error { return refusal }}, atomicfile.Bytes([]byte("new"))),
	} {
		if entries, _ := os.ReadDir(dir); !errors.Is(err, refusal) || len(entries) != 1 || testkit.Read(t, path) != "old" {
			t.Errorf("got %v, and the folder has %v", err, entries)
		}
	}
}
