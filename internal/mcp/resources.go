package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"rein/internal/journal"
)

const (
	runURI      = "flows://run/"
	jsonType    = "application/json"
	journalRuns = 100
)

func (s *Server) addResources(server *sdk.Server) {
	server.AddResource(&sdk.Resource{
		URI: "flows://journal", Name: "journal", MIMEType: jsonType, Description: "The latest runs, newest first.",
	}, inJSON(func(context.Context, string) (any, error) {
		history, err := s.App.Runs.History(journal.Filter{Limit: journalRuns})
		return map[string]any{"runs": history.Runs, "more": history.More}, err
	}))
	server.AddResource(&sdk.Resource{
		URI: "flows://rollup", Name: "rollup", MIMEType: jsonType, Description: "How each flow's runs went in the last seven days.",
	}, inJSON(func(context.Context, string) (any, error) {
		history, err := s.App.Runs.History(journal.Filter{Limit: 1})
		return map[string]any{"week": history.Week}, err
	}))
	server.AddResourceTemplate(&sdk.ResourceTemplate{
		URITemplate: runURI + "{id}", Name: "run", MIMEType: jsonType, Description: "All of a run: its result, and every pass with its gates and diff.",
	}, inJSON(s.wholeRun))
}

func (s *Server) wholeRun(ctx context.Context, uri string) (any, error) {
	id, err := url.PathUnescape(strings.TrimPrefix(uri, runURI))
	if err != nil {
		return nil, err
	}
	run, err := s.App.Runs.Account(ctx, id)
	if errors.Is(err, journal.ErrNoRun) {
		return nil, sdk.ResourceNotFoundError(uri)
	}
	return run, err
}

func inJSON(read func(ctx context.Context, uri string) (any, error)) sdk.ResourceHandler {
	return func(ctx context.Context, request *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		value, err := read(ctx, request.Params.URI)
		if err != nil {
			return nil, err
		}
		text, err := json.Marshal(value)
		return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{URI: request.Params.URI, MIMEType: jsonType, Text: string(text)}}}, err
	}
}
