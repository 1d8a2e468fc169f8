package yamledit_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"rein/internal/text/yamledit"
)

// Each case is three files: NAME.yaml, the edited NAME.json, and NAME.want.
func TestApply(t *testing.T) {
	t.Parallel()
	archive, err := txtar.ParseFile(filepath.Join("testdata", "edits.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(archive.Files); i += 3 {
		before, edited, want := archive.Files[i], archive.Files[i+1], archive.Files[i+2]
		t.Run(before.Name, func(t *testing.T) {
			t.Parallel()
			got, err := yamledit.Apply("flow.yaml", string(before.Data), edited.Data)
			if diff := cmp.Diff(string(want.Data), got); err != nil || diff != "" {
				t.Errorf("error %v, and (-want +got):\n%s", err, diff)
			}
		})
	}
}

func TestReadKeepsOrderAndSpelling(t *testing.T) {
	t.Parallel()
	got, err := yamledit.Read("flow.yaml", "z: &z {b: 1.10, a: yes}\ny: {<<: *z, a: 2.5}\nx: [true, '3', 007, ~]\n")
	if want := `{"z":{"b":"1.10","a":"yes"},"y":{"a":2.5,"b":"1.10"},"x":[true,"3","007",null]}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestRefusesWhatDoesNotParse(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"a: [1\n", "a: 1\na: 2\n", "a: 1\n---\nb: 2\n", "- a\n", "a: {{ task }}\n"} {
		if got, err := yamledit.Apply("flow.yaml", text, []byte(`{"a": 3}`)); err == nil {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestNoFinalNewline(t *testing.T) {
	t.Parallel()
	got, err := yamledit.Apply("flow.yaml", "a: |\n  text", []byte(`{"a": "text", "b": 1}`))
	if want := "a: \"text\"\nb: 1"; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func BenchmarkApply(b *testing.B) {
	text := "steps:\n" + strings.Repeat("  - run: make\n    timeout: 5m # generous\n", 500)
	read, _ := yamledit.Read("flow.yaml", text)
	edited := []byte(strings.Replace(string(read), "5m", "6m", 1))
	for b.Loop() {
		if _, err := yamledit.Apply("flow.yaml", text, edited); err != nil {
			b.Fatal(err)
		}
	}
}

func readFiles(t *testing.T, paths []string) (texts []string) {
	t.Helper()
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(data))
	}
	if len(texts) == 0 {
		t.Fatal("there are no files")
	}
	return texts
}

type failer interface{ Fatalf(string, ...any) }

func decode(t failer, text string) (document map[string]any) {
	read, err := yamledit.Read("flow.yaml", text)
	if err != nil || json.Unmarshal(read, &document) != nil {
		t.Fatalf("reading: %v\n%s", err, text)
	}
	return document
}

func apply(t failer, text string, document map[string]any) string {
	edited, _ := json.Marshal(document)
	got, err := yamledit.Apply("flow.yaml", text, edited)
	if err != nil {
		t.Fatalf("%v\nedited: %s\n%s", err, edited, text)
	}
	return got
}
