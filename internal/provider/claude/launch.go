package claude

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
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

// launch is one start of the program.
type launch struct {
	request *provider.Request
	argv    []string
	env     agent.Env
	model   string
	prompt  string
	from    *conversation // nil starts afresh
}

// run adds what happens to reply, and returns the conversation as far as it got.
func (l launch) run(ctx context.Context, reply *provider.Reply) (*conversation, error) {
	private, err := os.MkdirTemp("", "rein-claude-")
	if err != nil {
		return nil, provider.Errorf(provider.Fatal, "making a folder for claude's options: %v", err)
	}
	defer os.RemoveAll(private)
	reached := &conversation{Session: uuid.NewString(), Unfinished: true, Parent: l.from}
	if err := l.prepare(private, reached); err != nil {
		return nil, provider.Errorf(provider.Fatal, "preparing claude's options: %v", err)
	}
	process := agent.NewProcess(ctx, l.request, l.argv, l.env)
	defer process.Stop(nil)
	process.Command.Interrupt = true // on SIGINT it ends its tools and reports its cost
	watch, err := agent.NewWatch(ctx, l.request.Meter, pricedAs(l.model), reached.Prompt, process.Stop)
	if err != nil {
		return nil, err
	}
	if l.request.Checkpoint != nil {
		l.request.Checkpoint(reached.encode())
	}
	s := newStream(l.request, process, watch)
	defer s.lines.Close()
	code, err := process.Run(bytes.NewReader(l.stdin()), s.lines)
	s.close(l.from == nil, err != nil)
	if l.from != nil && s.lostSession() {
		return nil, errUnknownSession
	}
	if err = s.verdict(code, err); err == nil {
		reached.Unfinished, reached.Parent = false, nil
	}
	reached.Prompt = cmp.Or(s.context, reached.Prompt)
	reply.Argv, reply.Session, reply.Conversation = l.argv, reached.Session, reached.encode()
	s.report(reply)
	if err != nil {
		return reached, err
	}
	return reached, s.deliver()
}

// prepare completes argv and prompt. What is long or secret goes in files in private.
func (l *launch) prepare(private string, reached *conversation) error {
	l.argv = slices.Concat(l.argv, []string{
		"-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages", "--input-format", "stream-json",
		"--session-id", reached.Session,
	}, grantFlags(l.request))
	l.option("--model", l.model)
	l.option("--effort", l.request.Effort)
	if len(l.request.Fields) > 0 {
		l.option("--json-schema", schema(l.request.Fields))
	}
	system, turns := provider.SplitSystem(l.request.Seed)
	system = strings.TrimSpace(projectInstructions(l.request) + "\n\n" + system)
	if l.from != nil {
		l.option("--resume", l.from.Session)
		turns, reached.Prompt = nil, l.from.Prompt
	}
	// claude would put a reply of its own after a history that ends with the user.
	for len(turns) > 0 && turns[len(turns)-1].Role == "user" {
		l.prompt, turns = turns[len(turns)-1].Text+"\n\n"+l.prompt, turns[:len(turns)-1]
	}
	seeded := history(turns)
	for _, file := range []struct {
		flag, name string
		content    []byte
	}{
		{"--append-system-prompt-file", "instructions.md", []byte(system)},
		{"--mcp-config", "mcp.json", mcpConfig(l.request.MCP)},
		{"--resume", "seed.jsonl", seeded},
	} {
		if len(file.content) == 0 {
			continue
		}
		path := filepath.Join(private, file.name)
		if err := os.WriteFile(path, file.content, 0o600); err != nil {
			return err
		}
		l.option(file.flag, path)
	}
	if l.from != nil || len(turns) > 0 {
		l.argv = append(l.argv, "--fork-session")
	}
	own := systemTokens + toolTokens*int64(len(toolNames(l.request.Grant))) + meter.EstimateTokens(int64(len(system)+len(seeded)))
	reached.Prompt = max(reached.Prompt, own) + meter.EstimateTokens(int64(len(l.prompt)))
	return nil
}

func (l *launch) option(flag, value string) {
	if value != "" {
		l.argv = append(l.argv, flag, value)
	}
}

// stdin marks the prompt as client_composed. Otherwise claude sends the file for
// each @path in it, and runs a leading /word as one of its commands.
func (l *launch) stdin() []byte {
	line, _ := json.Marshal(map[string]any{
		"type": "user", "client_composed": true, "message": map[string]any{"role": "user", "content": l.prompt},
	})
	return append(line, '\n')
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

// pricedAs is the model that claude is expected to call when it is given this name.
func pricedAs(model string) string {
	tiers := provider.ClaudeTiers()
	aliases := map[string]string{"": tiers["high"], "opus": tiers["high"], "sonnet": tiers["mid"], "haiku": tiers["low"]}
	return cmp.Or(aliases[model], model)
}
