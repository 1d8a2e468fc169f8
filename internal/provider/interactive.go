package provider

import (
	"context"
	"encoding/json"
	"os"
)

// Interactive is a Provider whose program a person can use at a terminal.
type Interactive interface {
	// Open shows the conversation in request.Continue on request.Terminal until the person leaves it, with
	// request.Dir as its folder. The program asks them before it acts, so request.Permissions does not apply.
	// It returns the conversation as they left it, even with an error, if that is not the one that was given.
	Open(ctx context.Context, request *Request) (conversation json.RawMessage, err error)
}

// Terminal is where a person is.
type Terminal struct{ In, Out *os.File }
