package textfile_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rein/internal/testkit"
	"rein/internal/text/diag"
	"rein/internal/text/textfile"
)

func TestAFileIsSavedAsItWasKept(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, before, after string }{
		{"plain", "a\né\n", "a\nb\né\n"},
		{"BOM", "\ufeffa\né\n", "\ufeffa\nb\né\n"},
		{"CRLF", "a\r\né\r\n", "a\r\nb\r\né\r\n"},
		{"CR", "a\ré\r", "a\rb\ré\r"},
		{"mixed endings", "a\r\né\n", "a\r\nb\r\né\n"},
		{"UTF-16LE", "\xff\xfea\x00\n\x00\xe9\x00\n\x00", "\xff\xfea\x00\n\x00b\x00\n\x00\xe9\x00\n\x00"},
		{"UTF-16BE", "\xfe\xff\x00a\x00\n\x00\xe9\x00\n", "\xfe\xff\x00a\x00\n\x00b\x00\n\x00\xe9\x00\n"},
	} {
		path := filepath.Join(testkit.Folder(t, map[string]string{"my fïle": c.before}), "my fïle")
		f, err := textfile.Read(path)
		if err != nil || f.Text != "a\né\n" {
			t.Fatalf("%s: read %+v, %v", c.name, f, err)
		}
		if same, err := f.Encode(f.Text); err != nil || string(same) != c.before {
			t.Errorf("%s: unchanged text is stored as %q, %v", c.name, same, err)
		}
		if err := f.Save("a\nb\né\n"); err != nil || testkit.Read(t, path) != c.after {
			t.Errorf("%s: saved %q, %v", c.name, testkit.Read(t, path), err)
		}
	}
}

func TestWhatIsNotTextIsRefusedWithItsPlace(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ content, want string }{
		{"one\ncaf\xe9", "encoding 2:4"},
		{"one\x00", "encoding 1:4"},
		{"\xff\xfea\x00b", "encoding "},
		{strings.Repeat("x", textfile.MaxSize+1), "too_large "},
	} {
		path := filepath.Join(testkit.Folder(t, map[string]string{"f": c.content}), "f")
		_, err := textfile.Read(path)
		problem, _ := errors.AsType[diag.Problem](err)
		if got := problem.Kind + " " + strings.TrimPrefix(strings.TrimPrefix(problem.Pos.String(), path), ":"); got != c.want {
			t.Errorf("%.20q: got %q, want %q", c.content, got, c.want)
		}
	}
}

func TestSaveKeepsAnEditMadeMeanwhile(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"existing", "new"} {
		dir := testkit.Folder(t, map[string]string{"existing": "old"})
		f, err := textfile.ReadOrNew(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		testkit.Write(t, dir, map[string]string{name: "theirs"})
		if err := f.Save("ours"); !errors.Is(err, textfile.ErrChanged) || testkit.Read(t, dir, name) != "theirs" {
			t.Errorf("%s: got %v", name, err)
		}
		if left, _ := filepath.Glob(filepath.Join(dir, ".*")); len(left) > 0 {
			t.Errorf("%s: left %v", name, left)
		}
	}
}

func TestReplaceFollowsALinkAndKeepsTheMode(t *testing.T) {
	t.Parallel()
	dir := testkit.Folder(t, map[string]string{"script": "#!/bin/sh\n"})
	if err := os.Symlink("script", filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}
	if err := textfile.Replace(filepath.Join(dir, "link"), []byte("new")); err != nil {
		t.Fatal(err)
	}
	info, err := os.Stat(filepath.Join(dir, "script"))
	if err != nil || info.Mode()&0o100 == 0 || testkit.Read(t, dir, "script") != "new" {
		t.Errorf("got %v, %v", info, err)
	}
}
