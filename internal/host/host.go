// Package host is what the hosts have in common. A host carries out the engine's
// commands and feeds events back to it, and does nothing more.
package host

import (
	"context"
	"errors"

	"rein/internal/engine/protocol"
	"rein/internal/step"
)

// Steps carries out launches. It is safe for concurrent use.
type Steps interface {
	// Do returns once everything that the launch started has ended. If ctx is cancelled, it stops the work and reports
	// the launch as cut off.
	Do(ctx context.Context, launch *protocol.Launch, link step.Link) protocol.Result
}

// ErrAborted is the cause of a launch's context when the engine has stopped it.
var ErrAborted = errors.New("stopped")
