package claude

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"rein/internal/provider/agent"
)

// open resumes the session itself, so that what the person adds is there for the step's next attempt.
func (u *user) open(ctx context.Context, l *agent.Invocation) error {
	u.pinSideCalls(l)
	if setEnvironment(l); l.Access.Kind == agent.API {
		if err := furnish(l); err != nil {
			return err
		}
	}
	// The folder's settings may be an agent's work, and their hooks would run unasked.
	l.Argv = append(l.Argv, "--resume", l.From.Session, "--setting-sources", "", "--strict-mcp-config", "--permission-mode", "default")
	l.Option("--model", l.Model)
	if rules := projectRules(l.Request); len(rules) > 0 {
		l.Argv = append(append(l.Argv, "--disallowedTools"), rules...)
	}
	return l.Interact(ctx)
}

// furnish gives claude a home in which it asks none of the questions of a first start.
func furnish(l *agent.Invocation) error {
	home, err := l.CleanHome("projects")
	if err != nil {
		return err
	}
	const keptOfKey = 20 // claude knows a key by its end
	type object = map[string]any
	key := l.Env.Get("ANTHROPIC_API_KEY")
	config, _ := json.Marshal(object{
		"hasCompletedOnboarding": true,
		"customApiKeyResponses":  object{"approved": []string{key[max(len(key)-keptOfKey, 0):]}},
		"projects":               object{l.Request.Dir: object{"hasTrustDialogAccepted": true}},
	})
	l.Env = l.Env.With("CLAUDE_CONFIG_DIR", home)
	return l.Unprepared(os.WriteFile(filepath.Join(home, ".claude.json"), config, 0o600))
}
