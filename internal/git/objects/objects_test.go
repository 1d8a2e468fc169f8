package objects_test

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rein/internal/git/objects"
	"rein/internal/testkit"
)

type files = map[string]string

// store is one under test, whose methods stop the test at an error.
type store struct {
	objects.Store
	t *testing.T
}

func newStore(t *testing.T) store {
	t.Helper()
	testkit.Program(t, "git")
	s := store{objects.In(t.TempDir()), t}
	s.check(s.Create())
	return s
}

func (s store) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s store) git(input string, args ...string) string {
	s.t.Helper()
	g := s.Git()
	g.Stdin = input
	said, err := g.Line(s.t.Context(), args...)
	s.check(err)
	return said
}

// file stores a text. An empty one stands for a file that is absent.
func (s store) file(name, text string) objects.Entry {
	s.t.Helper()
	if text == "" {
		return objects.Entry{Name: name}
	}
	id, err := s.Put("blob", strings.NewReader(text), int64(len(text)))
	s.check(err)
	return objects.Entry{Name: name, Mode: objects.ModeFile, ID: id}
}

func (s store) edits(texts files) (edits objects.Edits) {
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		edits = append(edits, s.file(name, texts[name]))
	}
	return edits
}

func (s store) tree(texts files) objects.Entry {
	s.t.Helper()
	id, err := s.PutTree(s.edits(texts), 0)
	s.check(err)
	return objects.Entry{Mode: objects.ModeFolder, ID: id}
}

// gitsTree is the id that git's own index gives the same files.
func (s store) gitsTree(texts files) string {
	var lines strings.Builder
	for _, e := range s.edits(texts) {
		fmt.Fprintf(&lines, "%o %s\t%s\x00", e.Mode, e.ID, e.Name)
	}
	s.git("", "read-tree", "--empty")
	s.git(lines.String(), "update-index", "-z", "--index-info")
	return s.git("", "write-tree")
}

func (s store) text(file objects.Entry) (text string, err error) {
	err = s.Read(s.t.Context(), []objects.Entry{file}, func(_ objects.Entry, content io.Reader, _ int64) error {
		data, err := io.ReadAll(content)
		text = string(data)
		return err
	})
	return text, err
}

func (s store) loose(id objects.ID) string {
	return s.Path("objects", id.String()[:2], id.String()[2:])
}

// randomFiles has names that sort on both sides of a slash, and that are files in one tree and folders in another.
func randomFiles(random *rand.Rand, depth int) files {
	texts := files{}
	for _, name := range []string{"a", "a.b", "a0", "é x"} {
		if kind := random.IntN(3); kind == 0 {
			texts[name] = fmt.Sprintln(random.IntN(2))
		} else if kind == 1 && depth > 0 {
			for inner, text := range randomFiles(random, depth-1) {
				texts[name+"/"+inner] = text
			}
		}
	}
	return texts
}

func TestATreeHasTheIdThatGitGivesItWhetherItIsWrittenOrPatched(t *testing.T) {
	t.Parallel()
	s, random := newStore(t), rand.New(rand.NewPCG(1, 2))
	before := files{}
	for range 30 {
		after, difference := randomFiles(random, 2), files{}
		for _, name := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
			if before[name] != after[name] {
				difference[name] = after[name]
			}
		}
		patched, err := s.Patch(t.Context(), s.tree(before), s.edits(difference))
		s.check(err)
		if want, written := s.gitsTree(after), s.tree(after); written.ID.String() != want || patched.ID.String() != want {
			t.Fatalf("from %q to %q: wrote %s and patched %s, where git has %s", before, after, written.ID, patched.ID, want)
		}
		before = after
	}
	s.git("", "fsck", "--strict", "--no-dangling")
}

func TestAFileIsStoredWithItsModeAndALinkIsNotFollowed(t *testing.T) {
	t.Parallel()
	s, long := newStore(t), strings.Repeat("a line\r\n", 10_000)
	dir := testkit.Folder(t, files{"long": long, "script": "exit\n", "folder/file": "inside\n"})
	s.check(errors.Join(os.Chmod(filepath.Join(dir, "script"), 0o755), os.Symlink("long", filepath.Join(dir, "link"))))
	for name, want := range map[string]struct {
		mode uint32
		text string
	}{
		"long": {objects.ModeFile, long}, "script": {objects.ModeProgram, "exit\n"}, "link": {objects.ModeLink, "long"},
		"folder": {}, "absent": {}, "script/below": {},
	} {
		file, err := s.PutFile(dir, name)
		s.check(err)
		var text string
		if file.Mode != 0 {
			text, err = s.text(file)
			s.check(err)
		}
		if file.Name != name || file.Mode != want.mode || text != want.text {
			t.Errorf("%s is stored as %s, with the mode %o and %.20q", name, file.Name, file.Mode, text)
		}
	}
}

// changing is content that is different each time that it is read.
type changing struct{ reads byte }

func (c *changing) ReadAt(p []byte, _ int64) (int, error) {
	c.reads++
	return copy(p, []byte{c.reads}), nil
}

func TestContentThatChangesWhileItIsReadIsNotStored(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	for what, content := range map[string]io.ReaderAt{"changes": &changing{}, "shrinks": strings.NewReader("")} {
		if id, err := s.Put("blob", content, 1); !errors.Is(err, objects.ErrUnsettled) || s.Has(id) {
			t.Errorf("content that %s gave %v", what, err)
		}
	}
}

func TestAnObjectThatAPowerCutLeftEmptyIsWrittenAgain(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.check(os.Truncate(s.loose(s.file("f", "text\n").ID), 0))
	if text, err := s.text(s.file("f", "text\n")); text != "text\n" {
		t.Errorf("it reads as %q: %v", text, err)
	}
}

func TestOnlyWhatIsRetainedOutlastsTheLender(t *testing.T) {
	t.Parallel()
	s, lender := newStore(t), newStore(t)
	s.Lender = lender.Path("objects")
	large := strings.Repeat("too much for memory\n", 500_000)
	small, big, borrowed := lender.file("small", "small\n"), lender.file("big", large), lender.file("borrowed", "borrowed\n")
	s.check(s.Retain(t.Context(), []objects.Entry{small, big, {Name: "absent"}}))
	s.check(os.RemoveAll(s.Lender))

	missing, err := s.Missing(t.Context(), []objects.Entry{small, borrowed, big})
	if diff := cmp.Diff([]objects.Entry{borrowed}, missing); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
	if text, err := s.text(big); text != large {
		t.Errorf("the large file has %d bytes: %v", len(text), err)
	}
	if _, err := s.text(borrowed); err == nil || !strings.Contains(err.Error(), "is gone") {
		t.Errorf("reading what is lost gave %v", err)
	}
}

func TestContentThatIsNotWhatItsIdSaysIsRefused(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	honest := s.file("f", "honest\n")
	s.check(os.Rename(s.loose(s.file("f", "forged\n").ID), s.loose(honest.ID)))
	if _, err := s.text(honest); err == nil || !strings.Contains(err.Error(), "is not what its id says") {
		t.Errorf("reading it gave %v", err)
	}
}

func TestTwoSidesOfAFileAreMergedOrJoined(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	for _, c := range []struct{ what, name, base, ours, theirs, merged, joined string }{
		{"other lines", "f", "1\n2\n3\n", "one\n2\n3\n", "1\n2\nthree\n", "one\n2\nthree\n", ""},
		{"one line", "f", "1\n", "one\n", "uno\n", "", ""},
		{"a deletion", "f", "1\n", "", "1\n2\n", "", ""},
		{"lines at the end", "f", "1\n", "1\nours\n", "1\ntheirs\n", "", "1\nours\ntheirs\n"},
		{"an unfinished line", "f", "1\n", "1\nours", "1\ntheirs\n", "", ""},
		{"a new list", "f.log", "", "ours\n", "theirs\n", "", "ours\ntheirs\n"},
		{"a new document", "f.json", "", "{}\n", "[]\n", "", ""},
	} {
		three := [3]objects.Entry{s.file(c.name, c.base), s.file(c.name, c.ours), s.file(c.name, c.theirs)}
		merged, clean, err := s.MergeFile(t.Context(), three)
		if err != nil || clean != (c.merged != "") || clean && merged != s.file(c.name, c.merged) {
			t.Errorf("%s: merging gave %v, %v, %v", c.what, merged, clean, err)
		}
		joined, clean, err := s.JoinAppends(t.Context(), three)
		if err != nil || clean != (c.joined != "") || clean && joined != s.file(c.name, c.joined) {
			t.Errorf("%s: joining gave %v, %v, %v", c.what, joined, clean, err)
		}
	}
}

func TestTwoChangesTogetherLeaveOutWhatTheSecondTakesBack(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	change := func(before, after files) objects.Change {
		return objects.Change{Old: s.edits(before), New: s.edits(after)}
	}
	first := change(files{"twice": "1", "back": "", "early": "1"}, files{"twice": "2", "back": "new", "early": "2"})
	second := change(files{"twice": "2", "back": "new", "late": "1"}, files{"twice": "3", "back": "", "late": ""})
	want := change(files{"twice": "1", "early": "1", "late": "1"}, files{"twice": "3", "early": "2", "late": ""})
	if diff := cmp.Diff(want, first.Then(second)); diff != "" {
		t.Error(diff)
	}
}

func TestASweepLeavesWhatItsRootsReachLooseOrPacked(t *testing.T) {
	t.Parallel()
	for _, packed := range []bool{false, true} {
		s := newStore(t)
		kept, dropped := s.tree(files{"dir/both": "both", "a": "kept"}), s.tree(files{"dir/both": "both", "a": "dropped"})
		all := func() []string {
			return strings.Fields(s.git("", "cat-file", "--batch-all-objects", "--batch-check=%(objectname)"))
		}
		if packed {
			s.git(strings.Join(all(), "\n")+"\n", "pack-objects", "--quiet", s.Path("objects", "pack", "pack"))
			s.git("", "prune-packed")
		}
		reached, err := s.Reachable(t.Context(), []string{kept.ID.String()}, false)
		s.check(err)
		keep := map[string]bool{}
		for _, id := range reached {
			keep[id] = true
		}
		foreseen, err := s.Sweep(t.Context(), keep, true)
		if err != nil || !slices.Contains(all(), dropped.ID.String()) {
			t.Errorf("packed %v: a dry run removed something, or gave %v", packed, err)
		}
		freed, err := s.Sweep(t.Context(), keep, false)
		if err != nil || freed != foreseen || freed.Objects != 2 || len(all()) != 4 {
			t.Errorf("packed %v: foresaw %+v, freed %+v and left %v: %v", packed, foreseen, freed, all(), err)
		}
		s.git("", "archive", kept.ID.String())
	}
}

func TestPruningIsRefusedUntilTheLastHolderLetsGo(t *testing.T) {
	t.Parallel()
	state := t.TempDir()
	first, errFirst := objects.Hold(t.Context(), state)
	second, errSecond := objects.Hold(t.Context(), state)
	if err := errors.Join(errFirst, errSecond); err != nil {
		t.Fatal(err)
	}
	for _, release := range []func(){first, second} {
		if _, err := objects.ExcludeHolders(state); !errors.Is(err, objects.ErrInUse) {
			t.Errorf("with a holder, pruning gave %v", err)
		}
		release()
	}
	release, err := objects.ExcludeHolders(state)
	if err != nil {
		t.Fatal(err)
	}
	release()
}
