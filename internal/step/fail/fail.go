// Package fail has the errors with which a step says how the engine is to treat its failure.
package fail

import (
	"errors"
	"fmt"

	"rein/internal/engine/protocol"
)

// Error is a failure whose cause is known.
type Error struct{ protocol.Failure }

func (e *Error) Error() string { return e.Message }

// With makes an Error.
func With(cause protocol.Cause, format string, args ...any) *Error {
	return &Error{protocol.Failure{Cause: cause, Message: fmt.Sprintf(format, args...)}}
}

// Retried says whether another attempt might succeed.
func (e *Error) Retried(retry bool) *Error {
	e.Retry = retry
	return e
}

// ErrTimeout is the cause of a context whose step has run out of time.
var ErrTimeout = errors.New("timed out")
