// Package mcpclient calls one tool of an MCP server, which it starts and ends
// itself or reaches over streamable HTTP.
package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"rein/internal/provider"
	"rein/internal/sys/awake"
	"rein/internal/sys/sandbox"
)

// longestMessage bounds what is held in memory of one message from a server.
const longestMessage = 64 << 20

// Call is one use of a tool, on a connection of its own.
type Call struct {
	Server provider.Server
	Tool   string // may be left out when the server has only one
	// Arguments builds the tool's arguments, once the server has described the tool.
	Arguments func(Tool) (map[string]any, error)
	Timeout   time.Duration // for the whole call; zero is no limit
	// Progress takes the server's progress messages and its stderr, one at a time. It may be nil.
	Progress func(text string)

	// These apply only to a server that is started as a child process.
	Dir     string
	Env     []string // Server.Env is added to this
	Mark    string
	Sandbox *sandbox.Policy
}

// Error is a call that failed.
type Error struct {
	Message string // with the server's header and variable values redacted
	Lasting bool   // retrying the same call cannot succeed
	Status  int    // of the HTTP response that refused it, if one did
}

func (e *Error) Error() string { return e.Message }

// link is one connection to a server.
type link interface {
	transport() mcp.Transport
	// explain adds what the link knows about the cause of a failure.
	explain(err error) *Error
	close()
}

// Do calls the tool and returns the text of its result. If it started the server, the server has exited when it
// returns. The error is an *Error, or the cause of ctx's cancellation.
func (c Call) Do(ctx context.Context) (string, error) {
	limited, _, cancel := awake.WithTimeout(ctx, c.Timeout, context.DeadlineExceeded)
	defer cancel()
	text, failure := c.negotiate(limited)
	switch {
	case failure == nil:
		return text, nil
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case limited.Err() != nil:
		failure = &Error{Message: fmt.Sprintf("it gave no answer within %s; give it a longer timeout", c.Timeout)}
	}
	failure.Message = fmt.Sprintf("the MCP server %s: %s", c.name(), provider.Excerpt(failure.Message, c.secrets()...))
	return "", failure
}

// negotiate tries protocol versions until the server accepts one. It starts with a version that uses the initialize
// handshake, because an old server may hang or crash on the newest protocol's probe. It then tries the oldest version,
// and the newest last.
func (c Call) negotiate(ctx context.Context) (text string, failure *Error) {
	var first *Error
	for _, version := range []string{"2025-11-25", "2024-11-05", ""} {
		var refused bool
		if text, refused, failure = c.attempt(ctx, version); !refused {
			return text, failure
		}
		first = cmp.Or(first, failure)
	}
	return "", first
}

func (c Call) attempt(ctx context.Context, version string) (text string, refused bool, failure *Error) {
	said := &progressWriter{progress: c.Progress}
	link := c.open(ctx, said)
	defer link.close()
	client := mcp.NewClient(&mcp.Implementation{Name: "rein", Version: "1"}, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{},
		ProgressNotificationHandler: func(_ context.Context, n *mcp.ProgressNotificationClientRequest) {
			fmt.Fprintln(said, cmp.Or(n.Params.Message, fmt.Sprint("progress: ", n.Params.Progress)))
		},
	})
	session, err := client.Connect(ctx, link.transport(), &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		return "", isRefusal(err), link.explain(err)
	}
	defer session.Close()
	text, err = c.use(ctx, session)
	if failure, known := errors.AsType[*Error](err); known || err == nil {
		return text, false, failure
	}
	return "", false, link.explain(err)
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*jsonrpc.Error](err)
	return refused
}

func (c Call) open(ctx context.Context, said *progressWriter) link {
	if len(c.Server.Command) > 0 {
		return c.start(ctx, said)
	}
	return &remote{ctx: ctx, server: c.Server}
}

func (c Call) use(ctx context.Context, session *mcp.ClientSession) (string, error) {
	tool, err := findTool(ctx, session, c.Tool)
	if err != nil {
		return "", err
	}
	arguments, err := c.Arguments(tool)
	if err = cmp.Or(err, tool.check(arguments)); err != nil {
		return "", &Error{Message: err.Error(), Lasting: true}
	}
	params := &mcp.CallToolParams{Name: tool.Name}
	if arguments != nil {
		params.Arguments = arguments
	}
	params.SetProgressToken("call")
	result, err := session.CallTool(ctx, params)
	if err != nil {
		return "", err
	}
	if result.IsError {
		return "", &Error{Message: fmt.Sprintf("its tool %s failed: %s", tool.Name, cmp.Or(textOf(result), "it did not say why"))}
	}
	return textOf(result), nil
}

// textOf joins the text parts of a result. If there are none, it returns the structured content as JSON.
func textOf(result *mcp.CallToolResult) string {
	var texts []string
	for _, content := range result.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			texts = append(texts, content.Text)
		case *mcp.EmbeddedResource:
			if content.Resource != nil && content.Resource.Text != "" {
				texts = append(texts, content.Resource.Text)
			}
		}
	}
	if len(texts) == 0 && result.StructuredContent != nil {
		data, _ := json.Marshal(result.StructuredContent) // it came as JSON
		return string(data)
	}
	return strings.Join(texts, "\n")
}

func (c Call) name() string {
	if len(c.Server.Command) > 0 {
		return c.Server.Command[0]
	}
	return "at " + Host(c.Server.URL)
}

func (c Call) secrets() []string {
	secrets := slices.Collect(maps.Values(c.Server.Env))
	for _, value := range c.Server.Headers {
		secrets = append(secrets, value[strings.LastIndex(value, " ")+1:]) // what follows a scheme such as Bearer
	}
	return secrets
}
