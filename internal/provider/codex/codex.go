// Package codex drives OpenAI's codex program through `codex exec --json`.
package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/provider/agent"
	"rein/internal/sys/proc"
	"rein/internal/sys/sandbox"
)

const (
	ownTokens    = 12_000 // about how many codex adds to a prompt
	tokenSetting = "REIN_GATEWAY_TOKEN"
)

// New returns the provider named codex.
func New(config provider.Config) provider.Provider {
	return agent.New(config, agent.Driver{
		Program: agent.Program{Name: "codex", Install: "run `npm install -g @openai/codex`", Oldest: "0.169.0", Home: "CODEX_HOME"},
		Access:  func(config provider.Config, _ string) (agent.Access, error) { return agent.OpenAI.Access(config) },
		Login: agent.Login{
			Variable: "CODEX_HOME", InHome: ".codex", Ask: []string{"login", "status"}, Read: readLogin,
			Remedy: func() string { return loginRemedy },
		},
		Model:  func(l *agent.Invocation) string { return cmp.Or(l.Model, provider.OpenAITiers()["mid"]) },
		Launch: launch, Open: open,
		Capabilities: provider.Capabilities{
			// It reads through its shell, and its patch tool cannot be taken away.
			Tools: true, Enforces: []flow.Tool{flow.ToolBrowser}, Schema: true, Continues: true, MCP: true,
			Efforts: []string{"low", "medium", "high", "xhigh", "max"}, Tiers: provider.OpenAITiers(),
		},
	})
}

func launch(ctx context.Context, l *agent.Invocation) error {
	if l.Gateway != nil { // only a login needs the user's own folder
		l.Env = l.Env.With("CODEX_HOME", l.Config.StateDir)
		// Steps can write there, and what one left must not instruct the next.
		for _, name := range []string{"AGENTS.md", "AGENTS.override.md", ".env"} {
			if err := os.RemoveAll(filepath.Join(l.Config.StateDir, name)); err != nil {
				return l.Unprepared(err)
			}
		}
	}
	s := &stream{Invocation: l, home: l.Env.Folder("CODEX_HOME", ".codex"), model: l.Model}
	grant := l.Request.Permissions
	// A shell that was granted may have to build in the work folder.
	fence := agent.Fence{State: []string{s.home}, CloseWork: grant.ReadOnly && !grant.Has(flow.ToolShell)}
	if err := s.setOptions(fence); err != nil {
		return err
	}
	plan := agent.Plan{Model: s.model, Tokens: ownTokens, Stdin: l.Prompt, Fence: fence, Searches: true, SessionFile: s.sessionFile, OnRecord: s.onRecord}
	if !sandbox.Available() {
		plan.Layer = agent.Sandbox
	}
	return l.Run(ctx, plan, s)
}

// What would act beyond the grant, spend outside the meter, or outlive the step.
var unwanted = []string{
	"apps", "browser_use", "computer_use", "daemon_auto_start", "enable_request_compression", "fast_mode", "goals", "hooks",
	"image_generation", "multi_agent", "plugins", "shell_snapshot", "unbounded_connection_retries",
}

func (s *stream) setOptions(fence agent.Fence) error {
	l := s.Invocation
	l.Argv = append(l.Argv, "exec", "--json", "--skip-git-repo-check", "--ignore-user-config")
	if err := cmp.Or(s.setLoginStore(), setRules(l, s.home)); err != nil {
		return err
	}
	for _, feature := range unwanted {
		set(l, "features."+feature, false)
	}
	for _, key := range []string{"agents.enabled", "analytics.enabled", "check_for_update_on_startup", "allow_login_shell"} {
		set(l, key, false)
	}
	set(l, "features.omit_skill_descriptions", false) // Without them, an agent cannot tell which skill fits.
	set(l, "approval_policy", "never")                // Nobody is there to ask, and the agent is then told why a command was refused.
	set(l, "project_doc_fallback_filenames", []string{"CLAUDE.md"})
	l.Option("--model", l.Model)
	if l.Request.Effort != "" {
		set(l, "model_reasoning_effort", l.Request.Effort)
	}
	setVendor(l)
	setGrant(l, fence)
	if err := cmp.Or(setSchema(l), setServers(l)); err != nil {
		return err
	}
	if l.From != nil {
		l.Argv = append(l.Argv, "fork", l.From.Session)
	}
	l.Argv = append(l.Argv, "-")
	return nil
}

// set overrides one of codex's settings. JSON's strings, numbers and lists are TOML's too.
func set(l *agent.Invocation, key string, value any) {
	raw, _ := json.Marshal(value)
	l.Option("-c", key+"="+string(raw))
}

func setVendor(l *agent.Invocation) {
	const own = "model_providers.rein."
	switch {
	case l.Gateway != nil:
		l.Env = l.Env.With(tokenSetting, l.Gateway.Token)
		set(l, own+"base_url", l.Gateway.URL)
		set(l, own+"env_key", tokenSetting)
		set(l, own+"stream_idle_timeout_ms", 86_400_000) // rein keeps the time, and a request may wait for funds
	case l.Access.URL != "":
		set(l, own+"base_url", l.Access.URL)
		set(l, own+"requires_openai_auth", true)
	default:
		return
	}
	set(l, "model_provider", "rein")
	set(l, own+"name", "rein")
	set(l, own+"request_max_retries", 0)
	set(l, own+"stream_max_retries", 0)
}

// setGrant uses codex's own sandbox only where rein has no fence, since it cannot start inside one.
func setGrant(l *agent.Invocation, fence agent.Fence) {
	grant, search := l.Request.Permissions, "disabled"
	if grant.Has(flow.ToolBrowser) && l.Gateway == nil {
		search = "live"
	}
	set(l, "web_search", search)
	set(l, "features.shell_tool", grant.Has(flow.ToolShell, flow.ToolRead, flow.ToolGrep))
	switch {
	case sandbox.Available():
		l.Option("--sandbox", "danger-full-access")
	case fence.CloseWork:
		l.Option("--sandbox", "read-only")
	default:
		l.Env = l.Env.With("TMPDIR", l.Private)
		l.Option("--sandbox", "workspace-write")
		set(l, "sandbox_workspace_write.writable_roots", agent.Fence{}.Policy(l.Request, l.Env).WritableRoots())
		set(l, "sandbox_workspace_write.exclude_slash_tmp", true)
		set(l, "sandbox_workspace_write.network_access", true) // builds fetch modules, and tests listen on loopback
	}
}

func setSchema(l *agent.Invocation) error {
	if len(l.Request.Fields) == 0 {
		return nil
	}
	path, err := l.WriteFile("schema.json", []byte(flow.Format(provider.StrictSchema(l.Request.Fields))))
	l.Option("--output-schema", path)
	return err
}

// setServers keeps secrets out of the arguments: each travels in a variable of its own.
func setServers(l *agent.Invocation) error {
	carry := func(secret string) (variable string) {
		variable = fmt.Sprintf("REIN_MCP_%d_SECRET", len(l.Env))
		l.Env = l.Env.With(variable, secret)
		return variable
	}
	word := regexp.MustCompile(`[^\w-]`)
	servers := l.Request.Servers()
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		_, named := l.Request.MCP[name]
		server, key := servers[name], "mcp_servers."+word.ReplaceAllString(name, "_")+"."
		set(l, key+"required", named)
		set(l, key+"default_tools_approval_mode", "approve")
		if len(server.Command) == 0 {
			set(l, key+"url", server.URL)
			for header, value := range server.Headers {
				set(l, key+"env_http_headers."+header, carry(value))
			}
			continue
		}
		script, variables := "", []string{"TMPDIR", proc.MarkVariable}
		for variable, value := range server.Env {
			if word.MatchString(variable) || strings.Contains(variable, "-") {
				return provider.Errorf(provider.Fatal, "codex cannot give the MCP server %s a variable named %q; rename it", name, variable)
			}
			variables = append(variables, carry(value))
			script += fmt.Sprintf(`export %s="$%s"; `, variable, variables[len(variables)-1])
		}
		argv := server.Command
		if script != "" {
			argv = append([]string{"sh", "-c", script + `exec "$@"`, "sh"}, argv...)
		}
		set(l, key+"command", argv[0])
		set(l, key+"args", argv[1:])
		set(l, key+"env_vars", variables)
	}
	return nil
}
