package step_test

import (
	"testing"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/run"
	"rein/internal/run/runtest"
)

func TestRedFirstJudgesAFolderThatIsNotInGit(t *testing.T) {
	t.Parallel()
	for test, want := range map[string]engine.RunStatus{"grep -q fixed code": engine.RunOK, "true": engine.RunFailed} {
		p := runtest.New(t, `steps: [{id: a, ask: Fix., gates: [{gate: red-first, command: [sh, "{test}"]}]}]`, files{
			"code": "broken", runtest.RepliesFile: `a: {say: Done., writes: {code: fixed, code_test.sh: "` + test + `"}}`,
		})
		if done := p.Run(want, run.Start{}); want == engine.RunFailed && *done.Cause != protocol.CauseGate {
			t.Errorf("it stopped with %s: %s", *done.Cause, done.Message)
		}
	}
}
