// Package gemini drives Google's gemini program through its streamed JSON.
//
// Each launch has a home folder of its own in rein's state, so that no user's
// settings widen the grant and none are changed. The folder's name is the session's.
package gemini

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/uuid"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/provider/agent"
)

const (
	ownTokens   = 12_000 // about how many gemini adds to a prompt
	loginRemedy = "set GEMINI_API_KEY: Google has ended logins for personal accounts, and only one with a Code Assist licence can log in by running `gemini`"
)

// New returns the provider named gemini.
func New(config provider.Config) provider.Provider {
	return agent.New(config, agent.Driver{
		Program: agent.Program{
			Name: "gemini", Install: "run `npm install -g @google/gemini-cli`", Oldest: "0.61.0", Home: "GEMINI_CLI_HOME",
			Quiet: agent.Env{"GEMINI_CLI_NO_RELAUNCH=true", "GEMINI_TELEMETRY_ENABLED=false"},
		},
		Access: func(config provider.Config, _ string) (agent.Access, error) { return agent.Google.Access(config) },
		Login: agent.Login{
			Variable: "GEMINI_CLI_HOME", Files: []string{".gemini/oauth_creds.json", ".gemini/gemini-credentials.json"},
			Remedy: func() string { return loginRemedy },
		},
		Model:  func(l *agent.Invocation) string { return cmp.Or(l.Model, provider.GeminiTiers()["mid"]) },
		Launch: launch, Open: open, Headers: provider.GeminiHeaders,
		Capabilities: provider.Capabilities{
			// Its rules see a path as the model spelt it, so they cannot hold it to one.
			Tools: true, Enforces: flow.AllTools, Continues: true, MCP: true,
			Tiers: provider.GeminiTiers(),
		},
	})
}

func launch(ctx context.Context, l *agent.Invocation) error {
	session := uuid.NewString()
	home := filepath.Join(l.Config.StateDir, session)
	defer tidy(home)
	s := &stream{Invocation: l, pending: map[string]string{}, charged: map[string]bool{}}
	stdin, err := s.importSession()
	if err != nil {
		return err
	}
	if err := cmp.Or(l.Unprepared(furnish(l, home)), setOptions(l, home)); err != nil {
		return err
	}
	return l.Run(ctx, agent.Plan{
		Model: l.Model, Tokens: ownTokens, Stdin: stdin, Session: session,
		Fence: agent.Fence{State: []string{home}}, Layer: agent.Permissions, Searches: true,
		SessionFile: func() string { return sessionFile(home) }, OnRecord: s.onRecord,
	}, s)
}

var loginFiles = []string{"oauth_creds.json", "google_accounts.json", "gemini-credentials.json"}

// furnish makes the home folder, with a copy of the user's login if that is what pays.
func furnish(l *agent.Invocation, home string) error {
	if err := os.MkdirAll(filepath.Join(home, ".gemini"), 0o700); err != nil || l.Access.Kind != agent.Subscription {
		return err
	}
	for _, name := range loginFiles {
		content, err := os.ReadFile(filepath.Join(l.Env.Folder("GEMINI_CLI_HOME", ""), ".gemini", name))
		if err == nil {
			err = os.WriteFile(filepath.Join(home, ".gemini", name), content, 0o600)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// tidy leaves no secret beside the session.
func tidy(home string) {
	for _, name := range loginFiles {
		_ = os.Remove(filepath.Join(home, ".gemini", name))
	}
}
