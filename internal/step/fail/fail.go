// Package fail has the errors with which a step says how the engine is to treat its failure.
package fail

import (
	"errors"
	"fmt"

	"rein/internal/engine/protocol"
	"rein/internal/meter"
	"rein/internal/provider"
)

// Error is a failure whose cause is known.
type Error struct{ protocol.Failure }

func (e *Error) Error() string { return e.Message }

// With makes an Error.
func With(cause protocol.Cause, format string, args ...any) *Error {
	return &Error{protocol.Failure{Cause: cause, Message: fmt.Sprintf(format, args...)}}
}

// From gives any error a cause.
func From(err error) *Error {
	switch why, known := errors.AsType[*Error](err); {
	case known:
		return why
	case errors.Is(err, provider.ErrTooLarge): // It is neither retried nor repaired, since that would fill the disk again.
		return With(protocol.CauseTooLarge, "%v, so it was stopped and none of that is kept; "+
			"have large data written to a file, and pass on the file's name", err)
	case errors.Is(err, meter.ErrOverBudget):
		return With(protocol.CauseBudget, "%v", err)
	default:
		return With(protocol.CauseError, "%v", err)
	}
}

// Retried says whether another attempt might succeed.
func (e *Error) Retried(retry bool) *Error {
	e.Retry = retry
	return e
}

// ErrTimeout is the cause of a context whose step has run out of time.
var ErrTimeout = errors.New("timed out")
