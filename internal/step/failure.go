package step

import (
	"context"
	"errors"
	"fmt"

	"rein/internal/engine"
	"rein/internal/meter"
	"rein/internal/provider"
)

// failure is an error that says how the engine is to treat it.
type failure struct{ engine.Failure }

func (f *failure) Error() string { return f.Message }

func failf(cause engine.Cause, format string, args ...any) *failure {
	return &failure{engine.Failure{Cause: cause, Message: fmt.Sprintf(format, args...)}}
}

func (f *failure) retried(retry bool) *failure {
	f.Retry = retry
	return f
}

func (j *job) endIn(ctx context.Context, err error) {
	if ctx.Err() != nil {
		j.result.Ending = engine.EndCutOff
		return
	}
	why, known := errors.AsType[*failure](err)
	switch {
	case known:
	case errors.Is(err, provider.ErrTooLarge):
		why = tooLarge(err)
	case errors.Is(err, meter.ErrOverBudget):
		why = failf(engine.CauseBudget, "%v", err)
	default:
		why = failf(engine.CauseError, "%v", err)
	}
	why.Message = j.Secrets.String(why.Message)
	if !j.Roaming && !why.Account && j.launch.Phase != engine.PhaseMerge { // a worker's is gone by now, and a conflict names its own
		why.Worktree = j.folders.worktree
	}
	j.result.Ending, j.result.Failure = engine.EndFailed, &why.Failure
}

// errTimeout is the cause of a context whose step has run out of time.
var errTimeout = errors.New("timed out")
