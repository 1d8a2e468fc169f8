// Package mcp makes a tool of an MCP server the agent: it is given the prompt,
// and its result is the answer.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/agent"
	"rein/internal/provider/mcpclient"
	"rein/internal/sys/awake"
	"rein/internal/text/diag"
)

type tool struct{ config provider.Config }

// New returns the provider named mcp.
func New(config provider.Config) provider.Provider { return &tool{config} }

func (*tool) Capabilities() provider.Capabilities { return provider.Capabilities{Tools: true} }

// server is the one that the options name or describe, with its program as a full path.
func (t *tool) server() (server provider.Server, err error) {
	config := t.config
	server, known := config.Servers[config.Server]
	if config.Server == "" {
		server = provider.Server{Command: config.Command, URL: config.URL}
	} else if !known {
		return server, provider.Errorf(provider.Fatal, "the settings have no MCP server %q; %s",
			config.Server, cmp.Or(diag.Choose(config.Server, slices.Sorted(maps.Keys(config.Servers))), "add it to rein.yaml"))
	}
	switch {
	case len(server.Command) > 0:
		config.Command = server.Command
		server.Command, err = agent.Program{Install: "install it"}.Find(config)
	case server.URL == "":
		err = provider.Errorf(provider.Fatal, "the mcp provider has no server; set its `server`, `command` or `url` option")
	case mcpclient.Host(server.URL) == "":
		err = provider.Errorf(provider.Fatal, "the MCP server's url must start with http:// or https:// and a host")
	}
	return server, err
}

func (t *tool) Ready(context.Context) (provider.Status, error) {
	server, err := t.server()
	status := provider.Status{Program: mcpclient.Host(server.URL), Hold: provider.Unmetered}
	if len(server.Command) > 0 {
		status.Program = server.Command[0]
	}
	return status, err
}

func (t *tool) Ask(ctx context.Context, request *provider.Request) (provider.Reply, error) {
	server, err := t.server()
	reply := provider.Reply{Hold: provider.Unmetered, Argv: server.Command, Model: cmp.Or(request.Model, t.config.Model, t.config.Tool, "mcp")}
	if err != nil {
		return reply, err
	}
	return reply, request.Retry(ctx, "the MCP server "+t.config.Server, func(func()) error {
		usage := meter.Usage{Input: meter.EstimateTokens(int64(len(request.Prompt))), Output: meter.OutputFloor}
		held, err := request.Meter.Reserve(ctx, reply.Model, usage)
		if err != nil {
			return err
		}
		defer held.Release()
		answer, err := t.call(ctx, server, request)
		err = classify(err, slices.Concat(request.Withheld, request.Env))
		if usage.Output = meter.EstimateTokens(int64(len(answer))); provider.MayBeBilled(err) {
			held.Estimate(reply.Model, usage)
		}
		if err != nil {
			return err
		}
		return request.Deliver(strings.NewReader(answer))
	})
}

func (t *tool) call(ctx context.Context, server provider.Server, request *provider.Request) (string, error) {
	call := mcpclient.Call{
		Server: server, Tool: t.config.Tool, Dir: request.Dir, Env: slices.Concat(request.Withheld, request.Env), Mark: request.Mark,
		Arguments: func(tool mcpclient.Tool) (map[string]any, error) {
			name, err := promptArgument(tool)
			return map[string]any{name: request.Prompt}, err
		},
	}
	ctx, silence, cancel := awake.WithTimeout(ctx, request.Idle, provider.SilentFor("the MCP server", request.Idle))
	defer cancel()
	call.Progress = func(text string) {
		silence.Reset()
		request.Tell(text)
	}
	return call.Do(ctx)
}

func promptArgument(tool mcpclient.Tool) (string, error) {
	if slices.Contains(tool.Texts, "prompt") {
		return "prompt", nil
	}
	required := slices.DeleteFunc(slices.Clone(tool.Required), func(name string) bool { return !slices.Contains(tool.Texts, name) })
	if len(required) != 1 {
		return "", fmt.Errorf("its tool %s has no place for the prompt; choose one with a string argument that is named prompt, or is the only one required", tool.Name)
	}
	return required[0], nil
}

func classify(err error, env agent.Env) error {
	failed, ok := errors.AsType[*mcpclient.Error](err)
	if !ok {
		return err
	}
	failure := provider.Classify(failed.Status, provider.Excerpt(failed.Message, env.Secrets()...))
	failure.OwnCommand = failed.Status == 0 // A status is an HTTP server's.
	// A tool's own error may speak of a connection or a limit that has nothing to do with the server.
	if failure.Outage = failure.Outage && failed.Status != 0; failed.Lasting {
		failure.Fault = provider.Fatal
	}
	return failure
}
