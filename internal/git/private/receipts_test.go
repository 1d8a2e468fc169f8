package private

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"rein/internal/git/provision"
	"rein/internal/sys/paths"
	"rein/internal/testkit"
)

func TestADeliveryThatWasKilledIsStillTheRuns(t *testing.T) {
	t.Parallel()
	from, to := testkit.Folder(t, files{"out/whole": "1", "out/cut": "2", "out/theirs": "3"}), testkit.Folder(t, nil)
	made, due := provision.Ledger{}, map[string]receipt{}
	if err := made.AddAll(filepath.Join(from, "out"), "out"); err != nil {
		t.Fatal(err)
	}
	for _, name := range filesOf(made) {
		due[filepath.Join(to, name)] = receipt{Source: made[name].Source, Due: true}
	}
	r := &Receipts{Path: filepath.Join(testkit.Folder(t, nil), "receipts")}
	if err := provision.Save(r.Path, due); err != nil {
		t.Fatal(err)
	}
	// The kill falls in the second file, and a person then makes the third.
	if err := Keep(t.Context(), filepath.Join(from, "out/whole"), to, "out/whole"); err != nil {
		t.Fatal(err)
	}
	testkit.Write(t, to, files{"out/" + provision.PartialName: "", "out/theirs": "mine"})
	if err := os.Chtimes(filepath.Join(to, "out/theirs"), time.Time{}, time.Unix(1, 0)); err != nil {
		t.Fatal(err)
	}
	undone, _, err := r.Undo(t.Context(), to, testkit.Folder(t, nil), false)
	if left, _ := os.ReadDir(filepath.Join(to, "out")); err != nil || len(undone) != 1 || len(left) != 1 || left[0].Name() != "theirs" {
		t.Errorf("it took out %q and left %v: %v", undone, left, err)
	}
}

func TestAFileThatCannotBeCopiedWholeDoesNotAppear(t *testing.T) {
	t.Parallel()
	from, to := testkit.Folder(t, files{"f": "new"}), testkit.Folder(t, files{provision.PartialName + "/blocked": ""})
	if err := Keep(t.Context(), filepath.Join(from, "f"), to, "f"); err == nil || paths.Exists(filepath.Join(to, "f")) {
		t.Errorf("it was written under its own name: %v", err)
	}
}
