package paths_test

import (
	"os"
	"path/filepath"
	"testing"

	"rein/internal/sys/paths"
	"rein/internal/testkit"
)

func TestAPathIsHeldOnlyIfItsLinksStayInside(t *testing.T) {
	t.Parallel()
	top := testkit.Folder(t, map[string]string{"work/file": "", "work-2/file": ""})
	for link, target := range map[string]string{
		"work/out": "../work-2", "work/unborn": "../work-2/new/file", "work/in": "file", "work/loop": "loop", "door": "work",
	} {
		if err := os.Symlink(target, filepath.Join(top, link)); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		path, leadsTo string
		held          bool
	}{
		{"work", "work", true},
		{"work/in", "work/file", true},
		{"door/new/file", "work/new/file", true},
		{"work/loop/file", "work/loop/file", true},
		{"work-2/file", "work-2/file", false},
		{"work/out/new", "work-2/new", false},
		{"door/unborn", "work-2/new/file", false},
		{".", ".", false},
	} {
		path := filepath.Join(top, c.path)
		if got, held := paths.Resolve(path), paths.Holds(filepath.Join(top, "door"), path); got != filepath.Join(top, c.leadsTo) || held != c.held {
			t.Errorf("%s leads to %s, held %v; want %s, %v", c.path, got, held, c.leadsTo, c.held)
		}
	}
}
