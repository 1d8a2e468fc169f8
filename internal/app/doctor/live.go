package doctor

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"rein/internal/engine"
	"rein/internal/run"
	"rein/internal/run/record"
)

// LiveCall is what came of one small call.
type LiveCall struct {
	OK      bool         `json:"ok"`
	Error   string       `json:"error,omitempty"`
	Answer  string       `json:"answer"`
	Seconds float64      `json:"seconds"`
	Spend   record.Spend `json:"spend"`
}

const liveFlow = `max_cost: 0.50
max_calls: 1
steps:
  - {ask: "Answer with the one word: ready", model: low, tools: [], retries: 0, timeout: 120}
`

// callOnce makes the call as a run would, capped and billed, and then forgets that run.
func (svc *Service) callOnce(ctx context.Context, providerName string) *LiveCall {
	began, call := time.Now(), &LiveCall{}
	scratch, err := os.MkdirTemp("", "rein-doctor-")
	if err == nil {
		defer os.RemoveAll(scratch)
		err = svc.runLiveFlow(ctx, filepath.Join(scratch, "doctor"), providerName, call)
	}
	if call.OK = err == nil; !call.OK {
		call.Error = err.Error()
	}
	call.Seconds = time.Since(began).Round(time.Millisecond).Seconds()
	return call
}

func (svc *Service) runLiveFlow(ctx context.Context, dir, providerName string, call *LiveCall) error {
	if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, "flow.yaml"), []byte(liveFlow), 0o600)); err != nil {
		return err
	}
	session, err := svc.Runs.Start(ctx, run.Start{Flow: dir, Choices: run.Choices{Workdir: dir, Provider: providerName}})
	if err != nil {
		return err
	}
	defer session.Forget() //nolint:errcheck // At worst it stays in the list of runs.
	outcome, err := session.DriveQuietly(ctx, nil)
	if err != nil {
		return err
	}
	if call.Spend = outcome.Spend; outcome.Status != engine.RunOK {
		return errors.New(cmp.Or(outcome.Message, string(outcome.Status)))
	}
	call.Answer, err = outcome.Result.Head(200)
	return err
}
