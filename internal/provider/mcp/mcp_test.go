package mcp_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"rein/internal/flow"
	"rein/internal/meter/metertest"
	"rein/internal/provider"
	"rein/internal/provider/mcp"
	"rein/internal/provider/modelapi"
	"rein/internal/provider/modeltest"
	"rein/internal/provider/providertest"
	"rein/internal/testkit"
)

type question struct {
	Prompt string `json:"prompt"`
}

// TestMain lets the test binary be a user's server, whose tool passes its prompt to a model.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "relay" {
		os.Exit(m.Run())
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "relay"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "ask"}, func(ctx context.Context, call *sdk.CallToolRequest, q question) (*sdk.CallToolResult, any, error) {
		_ = call.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: call.Params.GetProgressToken(), Message: "asking"})
		var answer strings.Builder
		model := modelapi.NewAnthropic(provider.Config{Lookup: func(name string) (string, string) { return os.Getenv(name), "" }})
		_, err := model.Ask(ctx, &provider.Request{Prompt: q.Prompt, Answer: &answer, Meter: new(metertest.Account).Meter()})
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: answer.String()}}}, nil, err
	})
	if err := server.Run(context.Background(), &sdk.StdioTransport{}); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}

func relay(t *testing.T, replies ...modeltest.Reply) *providertest.Rig {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	server := modeltest.New(t, replies...)
	return providertest.NewRig(t, mcp.New, flow.Provider{Command: []string{self, "relay"}, Tool: "ask"}, server, server.Env(t))
}

func TestConformance(t *testing.T) {
	t.Parallel()
	providertest.Run(t, relay)
}

func TestProgressIsPassedOn(t *testing.T) {
	t.Parallel()
	if got := relay(t, modeltest.Say("ok")).Succeed(provider.Request{}); !strings.Contains(got.Progress, "asking\n") { // the server's stderr is there too
		t.Errorf("the progress was %q", got.Progress)
	}
}

// named is a provider whose settings have the server "old", with a tool that requires argument.
func named(t *testing.T, options flow.Provider, argument string) *providertest.Rig {
	script := filepath.Join(testkit.Root(), "internal/provider/mcpclient/testdata/old-server.sh")
	return providertest.NewRig(t, func(config provider.Config) provider.Provider {
		config.Servers = map[string]provider.Server{"old": {Command: []string{script, "solve", argument, "42"}, Env: map[string]string{"LOG": "log"}}}
		return mcp.New(config)
	}, options, nil, []string{"PATH=/usr/bin:/bin"})
}

func TestThePromptGoesInTheOnlyRequiredString(t *testing.T) {
	t.Parallel()
	rig := named(t, flow.Provider{Server: "old"}, "riddle")
	got := rig.Succeed(provider.Request{Prompt: "Why?"})
	if sent := testkit.Read(t, rig.Dir, "log"); got.Answer != "42" || !strings.Contains(sent, `"arguments":{"riddle":"Why?"}`) {
		t.Errorf("got %q for %s", got.Answer, sent)
	}
}

func TestMistakesAreFatal(t *testing.T) {
	t.Parallel()
	named(t, flow.Provider{Server: "old"}, "").Fail(provider.Request{}, provider.Fatal, "no place for the prompt")
	named(t, flow.Provider{Server: "old", Tool: "salve"}, "riddle").Fail(provider.Request{}, provider.Fatal, `did you mean "solve"`)
	named(t, flow.Provider{Server: "odl"}, "").Fail(provider.Request{}, provider.Fatal, `no MCP server "odl"`)
	named(t, flow.Provider{URL: "somewhere"}, "").Fail(provider.Request{}, provider.Fatal, "http://")
	named(t, flow.Provider{}, "").Fail(provider.Request{}, provider.Fatal, "has no server")
}
