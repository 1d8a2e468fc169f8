package claude

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/google/uuid"

	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/agent"
)

// About how many tokens claude adds to a prompt.
const (
	systemTokens = 2000
	toolTokens   = 700 // for each tool
)

func (u *user) launch(ctx context.Context, l *agent.Invocation) error {
	if err := u.plan.limit(); err != nil {
		return err
	}
	u.pinSideCalls(l)
	session, state := uuid.NewString(), setEnvironment(l)
	tokens, err := setOptions(l, session)
	if err != nil {
		return err
	}
	fence := agent.Fence{State: []string{state}}
	if l.Gateway == nil { // A Console account's key is there.
		fence.Reads = []string{l.Env.Folder("", ".claude.json")}
	}
	return l.Run(ctx, agent.Plan{
		Model: l.Model, Tokens: tokens, Stdin: stdin(l.Prompt), Session: session,
		Fence: fence, Layer: agent.Permissions, Searches: true, OutputLimit: outputLimit,
		Interrupt: true, // it then ends its tools and reports its cost
	}, &stream{Invocation: l, user: u, charged: map[string]bool{}, pending: map[string]string{}})
}

// setOptions completes the arguments and the prompt, and guesses how many tokens claude will add.
func setOptions(l *agent.Invocation, session string) (tokens int64, err error) {
	l.Argv = slices.Concat(l.Argv, []string{
		"-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages", "--input-format", "stream-json",
		"--session-id", session,
	}, grantFlags(l))
	l.Option("--model", l.Model)
	l.Option("--effort", l.Request.Effort)
	if len(l.Request.Fields) > 0 {
		l.Option("--json-schema", schema(l.Request.Fields))
	}
	system, turns := provider.SplitSystem(l.Request.Seed)
	system = strings.TrimSpace(agent.Instructions(l.Request) + agent.Skills(l.Request, ".claude/skills") + "\n\n" + system)
	if l.From != nil {
		l.Option("--resume", l.From.Session)
		turns = nil
	}
	// claude would put a reply of its own after a history that ends with the user.
	for len(turns) > 0 && turns[len(turns)-1].Role == "user" {
		l.Prompt, turns = turns[len(turns)-1].Text+"\n\n"+l.Prompt, turns[:len(turns)-1]
	}
	seeded := history(turns)
	for _, file := range []struct {
		flag, name string
		content    []byte
	}{
		{"--append-system-prompt-file", "instructions.md", []byte(system)},
		{"--mcp-config", "mcp.json", mcpConfig(l.Request.Servers())},
		{"--settings", "settings.json", projectSettings(l.Request)},
		{"--resume", "seed.jsonl", seeded},
	} {
		if len(file.content) == 0 {
			continue
		}
		path, err := l.WriteFile(file.name, file.content)
		if err != nil {
			return 0, err
		}
		l.Option(file.flag, path)
	}
	if l.From != nil || len(turns) > 0 {
		l.Argv = append(l.Argv, "--fork-session")
	}
	return systemTokens + toolTokens*int64(len(toolNames(l))) + meter.EstimateTokens(int64(len(system)+len(seeded))), nil
}

// stdin marks the prompt as client_composed. Otherwise claude sends the file for
// each @path in it, and runs a leading /word as one of its commands.
func stdin(prompt string) string {
	line, _ := json.Marshal(map[string]any{
		"type": "user", "client_composed": true, "message": map[string]any{"role": "user", "content": prompt},
	})
	return string(line) + "\n"
}

// schema gives a json field every type by name. Where there is none, claude
// turns a text such as "12" into a number.
func schema(fields []flow.Field) string {
	whole := flow.Schema(fields)
	properties, _ := whole["properties"].(map[string]any)
	for _, property := range properties {
		if p, ok := property.(map[string]any); ok && p["type"] == nil {
			p["type"] = []string{"object", "array", "string", "number", "boolean", "null"}
		}
	}
	return flow.Format(whole)
}

func mcpConfig(servers map[string]provider.Server) []byte {
	if len(servers) == 0 {
		return nil
	}
	type entry struct {
		Type    string            `json:"type"`
		Command string            `json:"command,omitempty"`
		Args    []string          `json:"args,omitempty"`
		Env     map[string]string `json:"env,omitempty"`
		URL     string            `json:"url,omitempty"`
		Headers map[string]string `json:"headers,omitempty"`
	}
	entries := map[string]entry{}
	for name, s := range servers {
		entries[name] = entry{Type: "http", URL: s.URL, Headers: s.Headers}
		if len(s.Command) > 0 {
			entries[name] = entry{Type: "stdio", Command: s.Command[0], Args: s.Command[1:], Env: s.Env}
		}
	}
	config, _ := json.Marshal(map[string]any{"mcpServers": entries})
	return config
}
