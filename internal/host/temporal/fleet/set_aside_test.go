package fleet

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/journal/blob"
	"rein/internal/step"
	"rein/internal/step/detail"
	"rein/internal/sys/paths"
	"rein/internal/testkit"
	"rein/internal/text/secret"
)

func TestWhatAStepSetsAsideTravelsWithoutTheWorkersSecrets(t *testing.T) {
	t.Parallel()
	there, here := testkit.Folder(t, map[string]string{
		"kept/007/refused/a": "uses hunter2-hunter2", "kept/007/ignored/.env": "A=b", "replaced/007/b": "old", "kept/008/c": "another pass's",
	}), t.TempDir()
	if err := os.Symlink("/nowhere", filepath.Join(there, "kept/007/link")); err != nil {
		t.Fatal(err)
	}
	runner := &step.Runner{Dir: there, Blobs: &blob.Store{Dir: t.TempDir()}, Secrets: secret.NewRedactor([]string{"DB_PASSWORD=hunter2-hunter2"})}
	record, _ := json.Marshal(detail.Detail{Notes: []string{"kept in " + there + "/replaced/007"}})
	result := protocol.Result{Record: record}
	packSetAside(runner, &protocol.Launch{Pass: 7}, &result)
	if len(textsIn(result)) != 1 {
		t.Fatalf("the result names no archive: %s", result.Record)
	}
	for range 2 {
		UnpackSetAside(runner.Blobs, here, &result)
	}

	link, _ := os.Readlink(filepath.Join(here, "kept/007/link"))
	if got := testkit.Read(t, here, "kept/007/refused/a") + " " + testkit.Read(t, here, "replaced/007/b") + " " + link; got != "uses [redacted DB_PASSWORD] old /nowhere" {
		t.Errorf("what arrived is %q", got)
	}
	if paths.Exists(filepath.Join(here, "kept/007/ignored/.env")) || paths.Exists(filepath.Join(here, "kept/008")) {
		t.Error("a file of keys, or another pass's file, has travelled")
	}
	if notes := detail.Of(engine.Pass{Result: result}).Notes; len(notes) != 2 || notes[0] != "kept in "+here+"/replaced/007" || !strings.Contains(notes[1], ".env") {
		t.Errorf("the notes are %q", notes)
	}
}
