package library_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rein/internal/flow"
	"rein/internal/flow/shell"
	"rein/internal/step/gate"
	"rein/internal/testkit"
)

type files = map[string]string

// bench runs a flow's own commands in a folder, with values in place of earlier steps.
type bench struct {
	t      *testing.T
	dir    string
	env    []string
	values map[string]any // by reference, as a template spells it
}

func newBench(t *testing.T, files map[string]string) *bench {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "my prøject")
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	testkit.Write(t, dir, files)
	return &bench{t: t, dir: dir, values: map[string]any{"inputs.test": ""}, env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "PYTHONDONTWRITEBYTECODE=1", "npm_config_update_notifier=false",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir),
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}}
}

func (b *bench) lookup(ref flow.Ref) (any, error) {
	if value, ok := b.values[ref.String()]; ok {
		return value, nil
	}
	return nil, fmt.Errorf("the test gives no %s", ref)
}

func (b *bench) step(flowName, id string) *flow.Step {
	b.t.Helper()
	steps := load(b.t, flowName).Steps
	i := slices.IndexFunc(steps, func(s *flow.Step) bool { return s.ID == id })
	if i < 0 {
		b.t.Fatalf("%s has no step %s", flowName, id)
	}
	return steps[i]
}

// run gives a step's text, or its stderr as the error.
func (b *bench) run(flowName, id string) (string, error) {
	b.t.Helper()
	prepared, err := shell.Prepare(*b.step(flowName, id).Run, b.lookup)
	if err != nil {
		b.t.Fatal(err)
	}
	defer prepared.Close()
	out, err := b.exec(prepared.Argv, prepared.Env)
	b.values[id+".text"] = strings.TrimSuffix(out, "\n")
	return strings.TrimSuffix(out, "\n"), err
}

func (b *bench) exec(argv, env []string) (string, error) {
	cmd := exec.CommandContext(b.t.Context(), argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = b.dir, slices.Concat(b.env, env)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w: %s", err, exit.Stderr)
	}
	return string(out), err
}

func (b *bench) sh(script string) string {
	b.t.Helper()
	out, err := b.exec([]string{"sh", "-ec", script}, nil)
	if err != nil {
		b.t.Fatalf("%s: %v", script, err)
	}
	return out
}

// wantGate holds an answer and the folder to a step's gate.
func (b *bench) wantGate(flowName, id, answer string, status gate.Status, detail string) {
	b.t.Helper()
	got := gate.Judge(b.t.Context(), b.step(flowName, id).Gates[0], &gate.Subject{
		Dir: b.dir, Env: b.env, Lookup: b.lookup,
		File: func() (string, error) { return b.file(answer), nil },
	})
	if got.Status != status || !strings.Contains(got.Detail, detail) {
		b.t.Errorf("%s/%s: got %s, want %s with %q\n%s", flowName, id, got.Status, status, detail, got.Detail)
	}
}

func (b *bench) file(text string) string {
	return filepath.Join(testkit.Folder(b.t, map[string]string{"text": text}), "text")
}

// want expects a step to say all the words, in its text or, after "error", in its failure.
func (b *bench) want(flowName, id string, words ...string) string {
	b.t.Helper()
	got, err := b.run(flowName, id)
	if (err != nil) != (words[0] == "error") {
		b.t.Fatalf("%s/%s: got %q and %v, want %q", flowName, id, got, err, words)
	} else if err != nil {
		got = "error: " + err.Error()
	}
	for _, word := range words {
		if !strings.Contains(got, word) {
			b.t.Errorf("%s/%s lacks %q:\n%s", flowName, id, word, got)
		}
	}
	return got
}
