package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"rein/internal/testkit"
)

func TestEveryExampleRunsWithNoKey(t *testing.T) {
	t.Parallel()
	results := map[string]string{
		"minimal": "A flow is a folder", "review": "dates before 1970", "fan-out": "hola", "approval": "Sent:\nThe office is closed",
	}
	dir := filepath.Join(testkit.Root(), "examples")
	found, _ := filepath.Glob(filepath.Join(dir, "*", "flow.yaml"))
	if len(found) != len(results) {
		t.Fatalf("the examples are %q", found)
	}
	for name, want := range results {
		p := newProject(t, nil)
		done := p.start("run", name, "--force", "--flows", dir).wait()
		if done.Status == "parked" {
			done = p.rein(0, "approve", "last")
		}
		if done.code != 0 || !strings.Contains(done.Result, want) || strings.Contains(done.stderr, "warning") {
			t.Errorf("%s gave %q:\n%s", name, done.Result, done.stderr)
		}
		wantIn(t, testkit.Read(t, dir, "README.md"), "rein run "+name+" ")
	}
}
