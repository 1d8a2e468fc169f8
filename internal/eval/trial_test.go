package eval_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"rein/internal/eval"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/run/record"
	"rein/internal/run/runtest"
	"rein/internal/sys/paths"
)

// shipping approves whatever it is asked, and wants the file that the flow's last step makes.
type shipping struct{}

func (shipping) Name() string { return "shipping" }

func (shipping) SetUp(_ context.Context, dir string) (run.Start, error) {
	return run.Start{Task: new("ship it")}, os.WriteFile(filepath.Join(dir, "rein.yaml"), []byte("no such key: 1\n"), 0o644)
}

func (shipping) Answer(record.Waiting, int) (run.Decision, bool) {
	return run.Decision{Approve: true}, true
}

func (shipping) Digest(context.Context) (string, error) { return "", nil }

func (shipping) Judge(_ context.Context, dir string, _ *run.Outcome) ([]eval.Difference, error) {
	if !paths.Exists(filepath.Join(dir, "shipped")) {
		return []eval.Difference{{What: "file shipped", Want: "a file", Got: "none"}}, nil
	}
	return nil, nil
}

func TestATrialThatTheCapEndedIsCarriedOn(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `
steps:
  - {id: plan, ask: "{{ task }}"}
  - {id: ask, approve: "Ship it?"}
  - {id: ship, run: touch shipped}
`, map[string]string{
		"rein.yaml":    "notify: {command: [touch, notified]}\n",
		"replies.yaml": "plan: {say: Ready, usage: {output: 100000}}\n",
	})
	trials := &eval.Service{Runs: p.Service}
	trial := eval.Trial{
		Case: shipping{}, Flow: "f", Choices: run.Choices{Replies: "replies.yaml"}, MaxCost: meter.Dollar / 100, Dir: filepath.Join(t.TempDir(), "project"),
	}
	trial.Began = func(id string) error {
		trial.Run = id
		return nil
	}
	if result, err := trials.Try(t.Context(), trial); err != nil || result.Verdict != eval.Unfinished || result.Run != trial.Run {
		t.Fatalf("under a cap of a cent: %+v, %v", result, err)
	}
	trial.MaxCost = 10 * meter.Dollar
	for range 2 {
		if result, err := trials.Try(t.Context(), trial); err != nil || result.Verdict != eval.Passed || result.Spent.Calls != 1 {
			t.Fatalf("carried on: %+v, %v", result, err)
		}
	}
	for _, name := range []string{"notified", "shipped"} {
		if _, err := os.Stat(filepath.Join(p.StartDir, name)); err == nil {
			t.Errorf("the user's folder has %s", name)
		}
	}
}
