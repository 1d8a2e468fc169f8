// Package opencode drives the opencode program through `opencode run --format json`.
package opencode

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/provider/agent"
	"rein/internal/sys/sandbox"
)

const ownTokens = 8000 // about how many opencode adds to a prompt

var quiet = agent.Env{"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1", "OPENCODE_DISABLE_SHARE=1"}

// New returns the provider named opencode.
func New(config provider.Config) provider.Provider {
	return agent.New(config, agent.Driver{
		Program: agent.Program{Name: "opencode", Install: "run `npm install -g opencode-ai`", Oldest: "1.18.33", Quiet: quiet},
		Access:  access, Launch: launch,
		Login: agent.Login{Variable: "XDG_DATA_HOME", InHome: ".local/share", Files: []string{"opencode/auth.json"}},
		Capabilities: provider.Capabilities{
			// One permission covers writing and editing, and its * also matches a slash.
			Tools: true, Enforces: []flow.Tool{flow.ToolRead, flow.ToolGrep, flow.ToolShell, flow.ToolBrowser},
			Continues: true, MCP: true, Tiers: provider.ClaudeTiers(),
		},
	})
}

// vendor is one that the gateway can stand in front of.
type vendor struct {
	agent.Vendor

	name   string // opencode's
	family string // how its models' ids start
	path   string // what opencode wants after the address
}

var vendors = []vendor{
	{agent.Anthropic, "anthropic", "claude-", "/v1"},
	{agent.OpenAI, "openai", "gpt-", ""},
	{agent.Google, "google", "gemini-", "/v1beta"},
}

// split reads a model as vendor/id, or as an id whose family tells its vendor.
func split(model string) (v vendor, id string) {
	model = cmp.Or(model, provider.ClaudeTiers()["mid"])
	name, id, named := strings.Cut(model, "/")
	for _, v := range vendors {
		if named && name == v.name {
			return v, id
		} else if !named && strings.HasPrefix(model, v.family) {
			return v, model
		}
	}
	if !named {
		return vendor{}, model
	}
	return vendor{name: name}, id
}

// access promises the gateway when any of its vendors has a key, and then refuses a
// step whose model would get round it.
func access(config provider.Config, model string) (agent.Access, error) {
	promised, err := usualAccess(config)
	if err != nil || model == "" && promised.Vendor == nil {
		return promised, err
	}
	v, id := split(model)
	switch {
	case model == "":
		return promised, nil
	case v.name == "":
		return promised, provider.Errorf(provider.Fatal, "opencode cannot tell whose model %q is; write it as vendor/%s", id, id)
	case v.Keys == nil && promised.Vendor == nil:
		promised.Needs = agent.Through(v.name, "").Needs
		return promised, nil
	case v.Keys == nil:
		return promised, provider.Errorf(provider.Fatal,
			"calls of %s cannot pass rein's gateway; to have them watched instead, set it as the provider's `model`", model)
	case promised.Vendor != nil:
		config.Billing = agent.API
	}
	return v.access(config)
}

func usualAccess(config provider.Config) (agent.Access, error) {
	if strings.Contains(config.Model, "/") {
		v, _ := split(config.Model)
		if v.Keys == nil { // opencode's own login or key pays, and rein cannot tell which
			return agent.Through(v.name, config.Billing), nil
		}
		return v.access(config)
	}
	for _, v := range vendors {
		if key, _ := config.Setting(v.Keys...); key != "" {
			return v.access(config)
		}
	}
	return vendors[0].access(config)
}

func (v vendor) access(config provider.Config) (agent.Access, error) {
	v.Resellers = nil // those are other programs' switches
	return v.Access(config)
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
		OutputLimit: outputLimit, Model: id, Tokens: ownTokens, Stdin: l.Prompt, Fence: fence, Layer: agent.Permissions}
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
		err = errors.Join(err, os.MkdirAll(place.own, 0o700), os.Mkdir(links, 0o700), os.Symlink(place.own, filepath.Join(links, "opencode")))
		entries, _ := os.ReadDir(users) // there may be none
		for _, entry := range entries {
			if entry.Name() != "opencode" {
				err = errors.Join(err, os.Symlink(filepath.Join(users, entry.Name()), filepath.Join(links, entry.Name())))
			}
		}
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
