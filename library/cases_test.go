package library_test

import (
	"os"
	"path/filepath"
	"testing"

	"rein/internal/eval"
	"rein/internal/format"
	"rein/internal/run/runtest"
	"rein/internal/testkit"
)

// passes fails the test unless the flow has cases, and all of them pass.
func passes(t *testing.T, flow string) *eval.Report {
	t.Helper()
	t.Parallel()
	tests := &eval.Service{Runs: runtest.New(t, "", nil).Service}
	report, err := tests.Test(t.Context(), eval.Test{Flows: []string{flow}})
	if err != nil {
		t.Fatal(err)
	}
	for _, result := range report.Cases {
		if !result.OK() {
			t.Errorf("%s is %s:\n%s", result.Title(), result.Verdict, result.Explanation())
		}
	}
	return report
}

func TestTheCasesOfEveryFlowPassAndReachEveryBranch(t *testing.T) {
	t.Parallel()
	for _, at := range new(format.Finder{NoProject: true}).List() {
		t.Run(at.Name, func(t *testing.T) {
			for _, gap := range passes(t, at.Name).Unreached {
				t.Errorf("%s: no case reaches %s %s", gap.Pos, gap.Step, gap.Branch)
			}
		})
	}
}

func TestTheCasesOfEveryExamplePass(t *testing.T) {
	t.Parallel()
	examples := filepath.Join(testkit.Root(), "examples")
	entries, err := os.ReadDir(examples)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != "github-actions" {
			t.Run(entry.Name(), func(t *testing.T) { passes(t, filepath.Join(examples, entry.Name())) })
		}
	}
}
