// Package mcp is rein's MCP server: a thin front over app with which an agent can find, check and start flows, and read
// runs. It has no tool to approve, reject or resume, because those decisions belong to a person.
package mcp

import (
	"context"
	"fmt"
	"io"
	"log"

	"rein/internal/run"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"rein/internal/app"
)

const instructions = `rein runs flows: multi-step agent workflows that are held to a budget and recorded.
Find one with list_flows, see what it needs and may cost with describe_flow, start it with start_run, and follow it with read_run.
A parked or stopped run is for a person to decide on. Tell them what it waits for and the commands in its "next"; do not run those yourself.`

// Server serves one client.
type Server struct {
	App     *app.App
	Version string
	Log     *log.Logger // for a person; it must not write to the protocol's stream

	runs *run.Background
}

// Serve answers until the input or ctx ends. It then interrupts the runs that it
// started, and returns when they have stopped and can be resumed.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	s.runs = run.NewBackground(ctx, s.stopped)
	defer s.runs.Close()

	server := sdk.NewServer(&sdk.Implementation{Name: "rein", Version: s.Version}, &sdk.ServerOptions{
		Instructions: instructions,
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}, Resources: &sdk.ResourceCapabilities{}},
	})
	s.addFlowTools(server)
	s.addRunTools(server)
	s.addResources(server)
	if err := server.Run(ctx, &sdk.IOTransport{Reader: io.NopCloser(in), Writer: unclosed{out}}); err != nil && ctx.Err() == nil {
		return fmt.Errorf("serving MCP, which is one JSON-RPC message a line: %w", err)
	}
	return nil
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// addTool offers a function as a tool. The fields of In are its arguments, and no others are taken.
func addTool[In any](server *sdk.Server, tool *sdk.Tool, do func(context.Context, In) (any, error)) {
	sdk.AddTool(server, tool, func(ctx context.Context, _ *sdk.CallToolRequest, in In) (*sdk.CallToolResult, any, error) {
		out, err := do(ctx, in)
		return nil, out, err
	})
}

func readOnly(name, description string) *sdk.Tool {
	return &sdk.Tool{Name: name, Description: description, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}}
}
