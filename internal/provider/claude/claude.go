// Package claude drives Anthropic's claude program through its streamed JSON.
package claude

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/provider/agent"
)

var program = agent.Program{
	Name:    "claude",
	Install: "run `npm install -g @anthropic-ai/claude-code`",
	Oldest:  "2.1.295",
	Quiet:   agent.Env{"DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"},
}

// Any of these moves claude from a subscription to metered billing.
var meteredBy = []string{
	"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY",
}

const carryOn = "You were paused while the budget was checked, so your last tool call may not have finished. Carry on with the task."

type claude struct{ config provider.Config }

// New returns the provider named claude.
func New(config provider.Config) provider.Provider { return &claude{config} }

func (*claude) Capabilities() provider.Capabilities {
	return provider.Capabilities{
		Tools: true, Enforces: flow.AllTools, Paths: true, Schema: true, Seed: true, Continues: true, MCP: true,
		Efforts: []string{"low", "medium", "high", "xhigh", "max"}, Tiers: provider.ClaudeTiers(),
	}
}

// installation is the program as this machine has it.
type installation struct {
	argv    []string
	version string
	billing agent.Billing
}

func (c *claude) locate(ctx context.Context) (found installation, err error) {
	if found.argv, err = program.Find(c.config); err != nil {
		return found, err
	}
	if found.version, err = program.Version(ctx, c.config, found.argv); err != nil {
		return found, err
	}
	found.billing, err = agent.ChooseBilling(c.config, meteredBy...)
	return found, err
}

func (c *claude) Ready(ctx context.Context) (provider.Status, error) {
	found, err := c.locate(ctx)
	status := provider.Status{Version: found.version, Billing: found.billing.Kind, KeyOrigin: found.billing.KeyOrigin, Hold: provider.Watched}
	if len(found.argv) > 0 {
		status.Program = found.argv[0]
	}
	return status, err
}

func (c *claude) Ask(ctx context.Context, request *provider.Request) (provider.Reply, error) {
	found, err := c.locate(ctx)
	reply := provider.Reply{Hold: provider.Watched, Version: found.version}
	if err != nil {
		return reply, err
	}
	from, err := parseConversation(request.Continue)
	if err != nil {
		return reply, err
	}
	next := launch{
		request: request, argv: slices.Clip(found.argv), env: c.environment(request, found.billing),
		model: cmp.Or(request.Model, c.config.Model), prompt: request.Prompt, from: from,
	}
	for {
		reached, err := next.run(ctx, &reply)
		switch {
		case errors.Is(err, agent.ErrUnfunded):
			next.from, next.prompt = reached, carryOn
		case errors.Is(err, errUnknownSession) && next.from.Unfinished:
			next.from, next.prompt = next.from.Parent, request.Prompt
		case errors.Is(err, errUnknownSession):
			return reply, provider.Errorf(provider.Fatal,
				"claude no longer has the conversation %s; run the step that began it again, with `rein resume --from`", next.from.Session)
		default:
			return reply, err
		}
	}
}

func (c *claude) environment(request *provider.Request, billing agent.Billing) agent.Env {
	env := billing.Apply(request.Env).Inherit(c.config, "ANTHROPIC_BASE_URL").
		Without("CLAUDECODE", "CLAUDE_CODE_SIMPLE"). // left by a claude that started rein
		With("CLAUDE_CODE_MAX_RETRIES", "0").
		With("CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK", "1").
		With("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1").
		With("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1"). // unreviewed notes would become standing instructions
		With("DISABLE_AUTOUPDATER", "1")
	if c.config.URL != "" {
		env = env.With("ANTHROPIC_BASE_URL", c.config.URL)
	}
	if c.config.MaxTokens > 0 {
		env = env.With("CLAUDE_CODE_MAX_OUTPUT_TOKENS", strconv.FormatInt(c.config.MaxTokens, 10))
	}
	return env
}
