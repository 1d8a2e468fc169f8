package acp

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"rein/internal/provider/agent"
)

// client is rein's side of one run of a program. It is an agent.Stream and an agent.Dialogue.
type client struct {
	*agent.Invocation

	store   *store
	past    past
	shared  bool // see sharesSessions
	probing bool

	// The connection reads from here. It is given only requests and responses, since it hangs up on a program that
	// sends updates faster than they are dealt with.
	received *io.PipeReader
	forward  *io.PipeWriter
	agent    sdk.InitializeResponse

	// mu guards the rest, the store, and what the Invocation keeps.
	mu         sync.Mutex
	connection *sdk.Connection
	session    sdk.SessionId
	stage      stage
	cancelled  bool
	// interrupted says that the turn ended only after it was cancelled, so its last message is no answer.
	interrupted bool
	junk        string // the first line of output that was no message
	turn
	result  *sdk.PromptResponse
	failure error
}

// stage is how far the dialogue has got.
type stage int

const (
	greeting stage = iota
	opening        // a session, whose earlier messages the program may be replaying
	prompted
	answered
)

func newClient(l *agent.Invocation) (c *client, fence agent.Fence, err error) {
	c = &client{Invocation: l, shared: sharesSessions(l), turn: turn{calls: map[sdk.ToolCallId]*toolCall{}}}
	c.received, c.forward = io.Pipe()
	if l.From != nil {
		if c.past, err = readPast(filepath.Join(l.Config.StateDir, l.From.Session)); err != nil {
			return nil, fence, agent.ErrUnknownSession
		}
	}
	if c.store, err = newStore(l.Config.StateDir, c.past); err != nil {
		return nil, fence, l.Unprepared(err)
	}
	if fence, err = furnish(l, c.store.home()); err != nil {
		c.store.close()
		return nil, fence, err
	}
	setVariables(l)
	// A session belongs to its program, and to the folder that it was held in.
	if l.From == nil || l.Moved() || !slices.Equal(c.past.Command, l.Config.Command) ||
		copyHome(filepath.Join(l.Config.StateDir, l.From.Session, homeFolder), c.store.home()) != nil {
		c.past.note = note{}
	}
	return c, fence, nil
}

// Read implements agent.Stream.
func (c *client) Read(line []byte) {
	if c.takeUpdate(line) {
		return
	}
	_, _ = c.forward.Write(append(slices.Clip(line), '\n')) // It fails only when the program has ended.
}

// takeUpdate deals with a line, unless it is for the connection.
func (c *client) takeUpdate(line []byte) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	message := gjson.GetManyBytes(line, "jsonrpc", "id", "method", "params")
	version, id, method, params := message[0], message[1], message[2], message[3]
	switch {
	case !version.Exists() || !json.Valid(line):
		if c.junk == "" {
			c.junk = c.Process.Excerpt(string(bytes.TrimSpace(line)))
		}
	case id.Type != gjson.Null: // An error with a null id is no response to the prompt.
		if !method.Exists() && c.stage == prompted {
			c.stage, c.interrupted = answered, c.cancelled
		}
		return false
	case method.Str == sdk.ClientMethodSessionUpdate && c.stage == prompted && params.Get("sessionId").Str == string(c.session):
		c.update(params.Get("update"))
	}
	return true
}

// serve answers the program's requests. rein has no tools for a model, so it offers neither files nor terminals.
func (c *client) serve(_ context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	var request sdk.RequestPermissionRequest
	if err := json.Unmarshal(params, &request); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return sdk.RequestPermissionResponse{Outcome: c.decide(request, gjson.GetBytes(params, "toolCall"))}, nil
}

// Talk implements agent.Dialogue.
func (c *client) Talk(input io.Writer) {
	c.mu.Lock()
	c.connection = sdk.NewConnection(c.serve, input, c.received)
	c.connection.SetLogger(slog.New(slog.DiscardHandler))
	c.mu.Unlock()
	result, err := c.talk()
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.interrupted && !isLost(err) {
		c.result, c.failure = result, err
	}
}

// Cancel implements agent.Dialogue.
func (c *client) Cancel() {
	c.mu.Lock()
	working := c.stage == prompted
	c.cancelled = true
	connection, session := c.connection, c.session
	c.mu.Unlock()
	if working {
		// If it cannot be sent, the program has gone.
		_ = connection.SendNotification(context.Background(), sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: session})
	}
}

// HangUp implements agent.Dialogue.
func (c *client) HangUp() { _ = c.forward.Close() }

// call sends a request and waits for the response. Only the end of the program ends the wait.
func call[T any](c *client, method string, params any) (T, error) {
	result, err := sdk.SendRequest[T](c.connection, context.Background(), method, params)
	if refusal, ok := err.(*sdk.RequestError); ok { //nolint:errorlint // The library wraps none.
		return result, &refused{method, refusal}
	}
	return result, err
}
