package change

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rein/internal/testkit"
	"rein/internal/text/textfile"
)

func sample(t *testing.T) Place {
	return Place{Dir: testkit.Folder(t, map[string]string{
		"edited": "old", "replaced": "old", "gone/a": "a", "moved/b": "b", "from/same": "same", "from/run": "#!/bin/sh", "to/same": "same",
	})}
}

func everything(set *Set) error {
	at := func(name string) string { return filepath.Join(set.place.Dir, name) }
	set.Write(at("new/deep/file"), []byte("new"))
	set.Write(at("replaced"), []byte("new"))
	set.Update(at("edited"), []byte("new"))
	set.Remove(at("gone"))
	set.Write(at("gone/a"), []byte("a"))
	set.Move(at("moved"), at("new/moved"))
	set.Write(at("new/moved/b"), []byte("new"))
	set.Copy(at("from"), at("to"))
	return nil
}

// contents lists a folder's files and folders, less what is kept.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(filepath.Join(dir, name)); !strings.HasPrefix(name, keptFolder) {
			found[name] = string(data)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func mustBe(t *testing.T, p Place, want map[string]string) {
	t.Helper()
	if diff := cmp.Diff(want, contents(t, p.Dir)); diff != "" {
		t.Fatal(diff)
	}
}

func TestADryRunPlansWhatARealOneDoes(t *testing.T) {
	t.Parallel()
	p := sample(t)
	before := contents(t, p.Dir)
	planned, err := Place{Dir: p.Dir, DryRun: true}.Change(t.Context(), "", everything)
	mustBe(t, p, before)
	made, err2 := p.Change(t.Context(), "", everything)
	if errors.Join(err, err2) != nil || !cmp.Equal(planned.Changes, made.Changes, cmp.Comparer(func(a, b Step) bool { return a.Action == b.Action && a.Path == b.Path })) {
		t.Fatalf("planned %v (%v), made %v (%v)", planned, err, made, err2)
	}
	if info, err := os.Stat(filepath.Join(p.Dir, "to/run")); err != nil || info.Mode()&0o100 == 0 || testkit.Read(t, p.Dir, "new/moved/b") != "new" {
		t.Errorf("it made %v", contents(t, p.Dir))
	}
}

func TestAFailureAtTheEndChangesNothing(t *testing.T) {
	t.Parallel()
	p, full := sample(t), errors.New("disk full")
	before := contents(t, p.Dir)
	_, err := p.Change(t.Context(), "", func(set *Set) error {
		set.Last = func() error { return full }
		return everything(set)
	})
	if !errors.Is(err, full) {
		t.Error(err)
	}
	mustBe(t, p, before)
}

func TestACrashAfterAnyStepIsUndone(t *testing.T) {
	t.Parallel()
	for reached, total := 0, 0; reached <= total; reached++ {
		p := sample(t)
		before, set := contents(t, p.Dir), &Set{place: p}
		err := errors.Join(everything(set), p.begin("", set))
		total = len(set.steps)
		for i, step := range set.steps[:reached] {
			err = errors.Join(err, step.do(slot(p.pending(), i)))
		}
		if _, next := p.Change(t.Context(), "", func(*Set) error { return nil }); errors.Join(err, next) != nil {
			t.Fatal(reached, err, next)
		}
		mustBe(t, p, before)
	}
}

func TestAnEditMadeMeanwhileWins(t *testing.T) {
	t.Parallel()
	p := sample(t)
	want := contents(t, p.Dir)
	want["edited"] = "theirs"
	_, err := p.Change(t.Context(), "", func(set *Set) error {
		file, err := textfile.Read(filepath.Join(p.Dir, "edited"))
		set.Remove(filepath.Join(p.Dir, "gone"))
		set.Save(file, "ours")
		testkit.Write(t, p.Dir, map[string]string{"edited": "theirs"})
		return err
	})
	if !errors.Is(err, textfile.ErrChanged) {
		t.Error(err)
	}
	mustBe(t, p, want)
}

func TestAConfinedPlaceDistrustsItsOwnRecord(t *testing.T) {
	t.Parallel()
	outside := testkit.Folder(t, map[string]string{"private": "text"})
	p := sample(t)
	p.Confined = true
	testkit.Write(t, p.pending(), map[string]string{
		recordFile: fmt.Sprintf(`{"steps": [{"action": "move", "path": %q, "from": %q}]}`, filepath.Join(outside, "private"), filepath.Join(p.Dir, "taken")),
	})
	if _, err := p.Change(t.Context(), "", everything); err == nil || testkit.Read(t, outside, "private") != "text" {
		t.Error(err)
	}
}
