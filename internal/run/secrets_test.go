package run_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rein/internal/engine"
	"rein/internal/journal"
	"rein/internal/run"
	"rein/internal/run/clean"
	"rein/internal/run/runtest"
	"rein/internal/testkit"
)

// The password has what JSON must escape. The token is in no variable, and in pieces for scanners' sake.
const (
	password = `hunter2"hunter\2`
	token    = "ghp_" + "R8d2Kq0ZxV7mN4bT1yLw9cFh3JsA6uEo5PiG"
	config   = "password: " + password + "\ntoken: " + token + "\ntyped: [redacted DB_PW]\n"
)

func withSecrets(t *testing.T, text string, more files) *runtest.Project {
	t.Helper()
	p := runtest.New(t, text, more)
	testkit.Write(t, p.StartDir, files{"apps/web/.env.local": "DB_PW='" + password + "'\n", "config": config})
	return p
}

func wantFiles(t *testing.T, p *runtest.Project, want files) {
	t.Helper()
	for name, text := range want {
		if got := testkit.Read(t, filepath.Join(p.StartDir, name)); got != text {
			t.Errorf("%s holds %q, not %q", name, got, text)
		}
	}
}

func wantCleanRecord(t *testing.T, p *runtest.Project) {
	t.Helper()
	err := filepath.WalkDir(p.Home, func(path string, entry fs.DirEntry, err error) error {
		// Snapshots and private copies hold the project's files as they are.
		if name, _ := filepath.Rel(p.Home, path); name == "secrets" || name == "trees" || name == "workspaces" {
			return fs.SkipDir
		} else if err != nil || entry.IsDir() {
			return err
		}
		if text := testkit.Read(t, path); strings.Contains(text, `"hunter\`) || strings.Contains(text, token) {
			t.Errorf("%s holds a secret", path)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryMachineGetsATextAsItWasAfterItsVariableHasGone(t *testing.T) {
	t.Parallel()
	p := withSecrets(t, `
inputs: {pass: {}}
steps:
  - {id: read, run: cat config}
  - {id: news, wait: news}
  - {id: stdin, needs: [read, news], run: cat > joined}
  - {id: file, run: 'cat {{ read.file }} > file; printf %s {{ task }} {{ inputs.pass }} > given'}
  - {id: again, run: cat config, gates: [{gate: command, command: 'cmp config {{ read.file }}'}, {gate: regex, pattern: hunter2}]}
  - {id: save, write: written}
  - {id: same, if: 'read.text contains "hunter2"', write: content, content: "{{ read.text }}"}
  - {id: lines, each: 'split(read.text, "\n")', run: 'printf "%s\n" {{ item }}'}
  - {id: items, write: items, content: "{{ lines.items[0].text }}|{{ lines.items[1].item }}"}
  - {id: fields, run: cat fields.json, output: {pass: text}}
  - {id: sub, flow: sub, with: {pass: "{{ fields.pass }}"}}
  - {id: path, write: "named-{{ sub.text }}", content: x}
  - {id: ask, ask: "{{ task }} {{ read.text }} {{ fields.pass }}"}
  - {id: last, run: cat config}
`, files{
		"fields.json":         `{"pass": "hunter2\"hunter\\2"}`,
		"flows/sub/flow.yaml": "inputs: {pass: {}}\nsteps: [{run: 'printf %s {{ inputs.pass }}'}]",
	})
	id := p.Run(engine.RunParked, run.Start{Task: new("use " + token), Inputs: map[string]string{"pass": password}}).ID
	testkit.Write(t, p.StartDir, files{"apps/web/.env.local": "DB_PW=another-one-99\n"})

	delivery, err := p.Signal(t.Context(), run.Signal{Run: id, Event: "news", Data: "now " + password})
	done := p.Drive(engine.RunOK, delivery.Session, err)
	wantFiles(t, p, files{
		"joined": config + "\nnow " + password, "file": config, "given": "use " + token + password, "written": config,
		"content": strings.TrimSpace(config), "items": "password: " + password + "|token: " + token, "named-" + password: "x",
	})
	if got, want := p.Result(done), "password: [redacted DB_PW]\ntoken: [redacted github-pat]\ntyped: [redacted DB_PW]\n"; got != want {
		t.Errorf("the result is %q", got)
	}
	wantCleanRecord(t, p)

	vault := journal.VaultDir(p.Home, id)
	if info, err := os.Stat(filepath.Join(vault, "values")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the vault is %v, %v", info, err)
	}
	if _, err := clean.Runs(t.Context(), p.Service, clean.Options{OlderThan: -time.Hour}); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(vault); err == nil {
		t.Error("the vault has outlived its run")
	}
}

func TestALostSecretFailsItsStepByName(t *testing.T) {
	t.Parallel()
	p := withSecrets(t, `steps: [{run: cat config}, {approve: Go}, {run: cat > out}]`, nil)
	id := p.Run(engine.RunParked, run.Start{}).ID
	if err := os.RemoveAll(journal.VaultDir(p.Home, id)); err != nil {
		t.Fatal(err)
	}
	delivery, err := p.Decide(t.Context(), run.Decision{Run: id, Approve: true})
	if failed := p.Drive(engine.RunFailed, delivery.Session, err); !strings.Contains(failed.Message, "the secret DB_PW") {
		t.Errorf("it failed with %q", failed.Message)
	}
	if _, err := os.Stat(filepath.Join(p.StartDir, "out")); err == nil {
		t.Error("the command was started")
	}
}

func TestAnEditedOutputKeepsItsSecrets(t *testing.T) {
	t.Parallel()
	p := withSecrets(t, `steps: [{id: read, run: cat config}, {run: test -e ready && cat > out}]`, nil)
	output := filepath.Join(journal.Dir(p.Home, p.Run(engine.RunFailed, run.Start{}).ID), "outputs")
	edit := func(text string) string { return "# checked\n" + strings.Replace(text, "password:", "pass:", 1) }
	testkit.Write(t, output, files{"read.md": edit(testkit.Read(t, filepath.Join(output, "read.md")))})
	testkit.Write(t, p.StartDir, files{"ready": ""})
	p.CarryOn(engine.RunOK, run.Resume{})
	wantFiles(t, p, files{"out": edit(config)})
	wantCleanRecord(t, p)
}
