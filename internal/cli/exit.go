package cli

import (
	"context"
	"errors"
	"fmt"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/run"
	"rein/internal/run/record"
	"rein/internal/text/diag"
)

const (
	exitDone        = 0
	exitNotStarted  = 1
	exitFailed      = 2
	exitParked      = 3
	exitOverBudget  = 4
	exitRefused     = 5
	exitInterrupted = 130
)

// errShown ends a command whose output has already said what is wrong.
var errShown = errors.New("problems were found")

// stopped ends a command whose run, already shown, did not finish well.
type stopped struct{ *record.Report }

func (s stopped) Error() string { return fmt.Sprintf("run %s is %s", s.ID, s.Status) }

// brokenOff is an error that came after a run had begun.
type brokenOff struct{ error }

func (b brokenOff) Unwrap() error { return b.error }

func exitCode(ctx context.Context, err error) int {
	run, isRun := errors.AsType[stopped](err)
	switch {
	case err == nil:
		return exitDone
	case ctx.Err() != nil, isRun && run.Status == engine.RunInterrupted:
		return exitInterrupted
	case errors.As(err, &brokenOff{}):
		return exitFailed
	case !isRun:
		return exitNotStarted
	case run.Status == engine.RunParked, run.Status == engine.RunRunning: // another process has carried it on
		return exitParked
	case run.Status == engine.RunOverBudget:
		return exitOverBudget
	case run.Cause != nil && *run.Cause == protocol.CauseRefused:
		return exitRefused
	default:
		return exitFailed
	}
}

// finish says what is left to say, and picks the exit code.
func (c *CLI) finish(ctx context.Context, err error) int {
	if code, is := errors.AsType[relayed](err); is {
		return int(code)
	}
	if err != nil && !errors.Is(err, errShown) && !errors.As(err, &stopped{}) {
		c.explain(err)
	}
	if lost := c.out.Err(); lost != nil {
		c.log.Error(fmt.Errorf("writing to stdout: %w", lost))
		if err == nil {
			err = lost
		}
	}
	return exitCode(ctx, err)
}

func (c *CLI) explain(err error) {
	problems := diag.List{}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	if invalid, ok := errors.AsType[*run.Invalid](err); ok {
		problems = invalid.Problems
		c.log.Problems(problems, invalid.Source)
		c.log.Error(errors.New(diag.NewReport(problems).Summary))
	} else if problem, ok := errors.AsType[diag.Problem](err); ok {
		problems.Add(problem)
		c.log.Problems(problems, nil)
	} else {
		c.log.Error(err)
	}
	if c.json && !c.emitted {
		_ = c.out.JSON(map[string]any{"error": err.Error(), "problems": problems}) // texts and problems always encode
	}
}
