package step

import (
	"context"
	"errors"

	"rein/internal/engine/protocol"
	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/step/fail"
)

func (j *job) endIn(ctx context.Context, err error) {
	if ctx.Err() != nil {
		j.result.Ending = protocol.EndCutOff
		return
	}
	why, known := errors.AsType[*fail.Error](err)
	switch {
	case known:
	case errors.Is(err, provider.ErrTooLarge):
		why = tooLarge(err)
	case errors.Is(err, meter.ErrOverBudget):
		why = fail.With(protocol.CauseBudget, "%v", err)
	default:
		why = fail.With(protocol.CauseError, "%v", err)
	}
	why.Message = j.Secrets.String(why.Message)
	if !j.Roaming && !why.Account && j.launch.Phase != protocol.PhaseMerge { // a worker's is gone by now, and a conflict names its own
		why.Worktree = j.folders.worktree
	}
	j.result.Ending, j.result.Failure = protocol.EndFailed, &why.Failure
}

// tooLarge is neither retried nor repaired, since another attempt would fill the disk again.
func tooLarge(err error) *fail.Error {
	return fail.With(protocol.CauseTooLarge, "%v, so it was stopped and none of that is kept; "+
		"have large data written to a file, and pass on the file's name", err)
}
