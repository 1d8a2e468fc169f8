// Package claude drives Anthropic's claude program through its streamed JSON.
package claude

import (
	"strconv"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/provider/agent"
)

const outputLimit = "CLAUDE_CODE_MAX_OUTPUT_TOKENS"

var program = agent.Program{
	Name:    "claude",
	Install: "run `npm install -g @anthropic-ai/claude-code`",
	Oldest:  "2.1.295",
	Quiet:   agent.Env{"DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"},
}

// New returns the provider named claude.
func New(config provider.Config) provider.Provider {
	u := newUser(config)
	return agent.New(config, agent.Driver{
		Program: program, Launch: u.launch, Open: u.open, Headers: provider.AnthropicHeaders,
		Access: u.access, Tiers: u.tiers, Model: u.model,
		Login: agent.Login{
			Variable: "CLAUDE_CONFIG_DIR", InHome: ".claude", Token: loginToken, Remedy: u.remedy,
			Ask: []string{"--setting-sources", "", "auth", "status"}, Read: readLogin, // A step reads no settings either.
		},
		Capabilities: provider.Capabilities{
			Tools: true, Enforces: flow.AllTools, Paths: true, Schema: true, Seed: true, Continues: true, MCP: true,
			Efforts: []string{"low", "medium", "high", "xhigh", "max"},
		},
	})
}

// setEnvironment returns the folder that claude keeps its state in. Only a login
// needs the user's own.
func setEnvironment(l *agent.Invocation) (state string) {
	l.Env = l.Env.
		Without("CLAUDECODE", "CLAUDE_CODE_SIMPLE"). // left by a claude that started rein
		With("CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK", "1").
		With("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1").
		With("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1").      // unreviewed notes would become standing instructions
		With("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1"). // it would end its turn to wait for one, which ends the step
		With("CLAUDE_CODE_TMPDIR", l.Private).
		With("DISABLE_AUTOUPDATER", "1")
	if l.Request.Idle == 0 && l.Env.Get("BASH_MAX_TIMEOUT_MS") == "" {
		l.Env = l.Env.With("BASH_MAX_TIMEOUT_MS", "86400000") // the step has a timeout of its own for a long build
	}
	if l.Config.MaxTokens > 0 {
		l.Env = l.Env.With(outputLimit, strconv.FormatInt(l.Config.MaxTokens, 10))
	}
	if l.Gateway != nil {
		l.Env = l.Env.With("ANTHROPIC_BASE_URL", l.Gateway.URL).With("ANTHROPIC_API_KEY", l.Gateway.Token).
			With("CLAUDE_CODE_MAX_RETRIES", "0").
			With("API_TIMEOUT_MS", "86400000").With("CLAUDE_STREAM_IDLE_TIMEOUT_MS", "1800000") // the most that each takes
	} else {
		// Only the notice of a retry says how long the vendor asked it to wait.
		if l.Env = l.Env.With("CLAUDE_CODE_MAX_RETRIES", "2"); l.Access.URL != "" {
			l.Env = l.Env.With("ANTHROPIC_BASE_URL", l.Access.URL)
		}
	}
	if l.Access.Kind == agent.API {
		l.Env = l.Env.With("CLAUDE_CONFIG_DIR", l.Config.StateDir)
	}
	return l.Env.Folder("CLAUDE_CONFIG_DIR", ".claude")
}
