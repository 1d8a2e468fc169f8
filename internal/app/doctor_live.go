package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"rein/internal/engine"
	"rein/internal/run/record"
	"rein/internal/settings"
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
func (a *App) callOnce(ctx context.Context, providerName string) *LiveCall {
	began, call := time.Now(), &LiveCall{}
	scratch, err := os.MkdirTemp("", "rein-doctor-")
	if err == nil {
		defer os.RemoveAll(scratch)
		err = a.runLiveFlow(ctx, filepath.Join(scratch, "doctor"), providerName, call)
	}
	if call.OK = err == nil; !call.OK {
		call.Error = err.Error()
	}
	call.Seconds = time.Since(began).Round(time.Millisecond).Seconds()
	return call
}

func (a *App) runLiveFlow(ctx context.Context, dir, providerName string, call *LiveCall) error {
	if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, "flow.yaml"), []byte(liveFlow), 0o600)); err != nil {
		return err
	}
	session, err := a.Start(ctx, Start{Flow: dir, Choices: Choices{Workdir: dir, Provider: providerName}})
	if err != nil {
		return err
	}
	defer func() {
		if log, _, err := session.store.Take(session.ID); err == nil {
			_ = log.Remove() // at worst it stays in the list of runs
			log.Close()
		}
	}()
	session.setup.settings.Notify = settings.Notify{}
	outcome, err := session.Drive(ctx, nil)
	if err != nil {
		return err
	}
	if call.Spend = outcome.Spend; outcome.Status != engine.RunOK {
		return errors.New(cmp.Or(outcome.Message, string(outcome.Status)))
	}
	call.Answer, err = outcome.Result.Head(200)
	return err
}
