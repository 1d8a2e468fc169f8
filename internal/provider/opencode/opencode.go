// Package opencode drives the opencode program through `opencode run --format json`.
package opencode

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/provider/agent"
	"rein/internal/sys/sandbox"
)

const ownTokens = 8000 // about how many opencode adds to a prompt

var quiet = agent.Env{"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1", "OPENCODE_DISABLE_SHARE=1"}

var login = agent.Login{
	Variable: "XDG_DATA_HOME", InHome: ".local/share", Files: []string{"opencode/auth.json"}, Token: "OPENCODE_AUTH_CONTENT",
	Remedy: func() string { return "set the vendor's key, or log in with `opencode auth login`" },
}

// New returns the provider named opencode.
func New(config provider.Config) provider.Provider {
	return agent.New(config, agent.Driver{
		Program: agent.Program{Name: "opencode", Install: "run `npm install -g opencode-ai`", Oldest: "1.18.33", Quiet: quiet},
		Access:  access, Launch: launch, Open: open,
		Login: login,
		Tiers: func(config provider.Config) map[string]string { return usualVendor(config).tiers() },
		Model: func(l *agent.Invocation) string { return cmp.Or(l.Model, usualVendor(l.Settings).tiers()["mid"]) },
		Capabilities: provider.Capabilities{
			// One permission covers writing and editing, and its * also matches a slash.
			Tools: true, Enforces: []flow.Tool{flow.ToolRead, flow.ToolGrep, flow.ToolShell, flow.ToolBrowser},
			Continues: true, MCP: true,
		},
	})
}

func launch(ctx context.Context, l *agent.Invocation) error {
	v, id := split(l.Model)
	state, err := relocate(l)
	if err = cmp.Or(l.Unprepared(err), configure(l, v, id)); err != nil {
		return err
	}
	fence := agent.Fence{State: state}
	var session []string
	if l.Moved() {
		copied, err := copySession(ctx, l, fence)
		if err != nil {
			return err
		}
		session = []string{"--session", copied}
	} else if l.From != nil {
		session = []string{"--fork", "--session", l.From.Session}
	}
	l.Argv = append(l.Argv, "run", "--format", "json", "--pure", "--title", "rein", "--agent", agentName, "--model", v.name+"/"+id, "--dir", l.Request.Dir)
	l.Argv = append(l.Argv, session...)
	plan := agent.Plan{
		OutputLimit: outputLimit, Model: id, Tokens: ownTokens, Stdin: l.Prompt, Fence: fence, Layer: agent.Permissions,
	}
	return l.Run(ctx, plan, &stream{Invocation: l, model: id})
}

// relocate moves opencode's folders into rein's state, and gives it empty settings.
// The variables that do so are read by its tools as well, so each leads to a folder
// of links to all else that the user has there. Only a login needs the user's own data.
func relocate(l *agent.Invocation) (state []string, err error) {
	sandbox.BuildCaches(l.Env) // so that they are there to be linked to
	settings := filepath.Join(l.Private, "settings")
	err = forestallInstall(settings)
	for _, place := range []struct {
		variable, usual, own string
	}{
		{"XDG_CONFIG_HOME", ".config", settings},
		{"XDG_CACHE_HOME", ".cache", filepath.Join(l.Config.CacheDir, "cache")},
		{"XDG_STATE_HOME", ".local/state", filepath.Join(l.Config.StateDir, "state")},
		{"XDG_DATA_HOME", ".local/share", filepath.Join(l.Config.StateDir, "data")},
	} {
		users, links := l.Env.Folder(place.variable, place.usual), filepath.Join(l.Private, place.variable)
		if place.variable == "XDG_DATA_HOME" && l.Gateway == nil {
			place.own = filepath.Join(users, "opencode")
		}
		isOwn := func(path string) bool { return path == filepath.Join(users, "opencode") }
		err = errors.Join(err, os.MkdirAll(place.own, 0o700), sandbox.LinkEntries(users, links, isOwn),
			os.Symlink(place.own, filepath.Join(links, "opencode")))
		l.Env, state = l.Env.With(place.variable, links), append(state, place.own)
	}
	return state, err
}

// forestallInstall makes a settings folder look as if it had opencode's kit for
// plugins, which is otherwise fetched from npm at every start, although none is loaded.
func forestallInstall(settings string) error {
	const lock = `{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}`
	if err := os.MkdirAll(filepath.Join(settings, "node_modules"), 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(settings, "package-lock.json"), []byte(lock), 0o600)
}
