package mcp

import (
	"context"
	"fmt"

	"rein/internal/app/flows"
	"rein/internal/run"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"rein/internal/format"
	"rein/internal/text/diag"
)

type flowArguments struct {
	Flow string `json:"flow" jsonschema:"a name from list_flows"`
}

func (s *Server) addFlowTools(server *sdk.Server) {
	addTool(server, readOnly("list_flows", "List the flows that can be run here, with the task and inputs that each needs."), s.listFlows)
	addTool(server, readOnly("describe_flow", "Describe a flow: its steps, what each may do, its promises and its cap in dollars. Runs nothing."), s.describeFlow)
	addTool(server, readOnly("check_flow", "Find every problem in a flow's files, each with its place and remedy. Runs nothing."), s.checkFlow)
}

func (s *Server) listFlows(context.Context, struct{}) (any, error) {
	flows, err := s.App.Flows.List()
	return map[string]any{"flows": flows}, err
}

func (s *Server) describeFlow(_ context.Context, in flowArguments) (any, error) {
	path, err := s.pathOf(in.Flow)
	if err != nil {
		return nil, err
	}
	return s.App.Flows.Plan(run.Start{Flow: path})
}

func (s *Server) checkFlow(_ context.Context, in flowArguments) (any, error) {
	path, err := s.pathOf(in.Flow)
	if err != nil {
		return nil, err
	}
	return s.App.Flows.Check(flows.Check{Flows: []string{path}})
}

// pathOf looks up a name among the listed flows, so that a client's input is never used as a path.
func (s *Server) pathOf(name string) (string, error) {
	flows := s.App.Runs.Finder().List()
	if at, found := format.Named(name, flows); found {
		return at.Path, nil
	}
	var names []string
	for _, at := range flows {
		names = append(names, at.Name)
	}
	return "", fmt.Errorf("there is no flow named %q, and paths are not taken; %s", name, diag.Choose(name, names))
}
