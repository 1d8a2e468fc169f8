// Package registry builds a provider from its name.
package registry

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/provider/acp"
	"rein/internal/provider/claude"
	"rein/internal/provider/codex"
	"rein/internal/provider/command"
	"rein/internal/provider/fake"
	"rein/internal/provider/gemini"
	"rein/internal/provider/mcp"
	"rein/internal/provider/modelapi"
	"rein/internal/provider/opencode"
	"rein/internal/text/diag"
)

var builders = map[string]func(provider.Config) provider.Provider{
	"acp":       acp.New,
	"anthropic": modelapi.NewAnthropic,
	"api":       modelapi.NewAPI,
	"claude":    claude.New,
	"cli":       command.NewCLI,
	"command":   command.New,
	"fake":      fake.New,
	"opencode":  opencode.New,
	"gemini":    gemini.New,
	"codex":     codex.New,
	"mcp":       mcp.New,
	"openai":    modelapi.NewOpenAI,
}

// Names lists the providers, sorted.
func Names() []string { return slices.Sorted(maps.Keys(builders)) }

// Canonical is the name of the provider that a block chooses. No name is claude,
// and so is cli unless its command is another program.
func Canonical(p flow.Provider) string {
	name := strings.ToLower(strings.TrimSpace(p.Name))
	if name != "" && name != "cli" {
		return name
	}
	if len(p.Command) == 0 {
		return "claude"
	}
	program := filepath.Base(p.Command[0])
	if strings.EqualFold(strings.TrimSuffix(program, filepath.Ext(program)), "claude") {
		return "claude"
	}
	return "cli"
}

// New builds a provider, with no I/O. A mistake in the block is a diag.Problem.
func New(config provider.Config) (provider.Provider, error) {
	build, known := builders[Canonical(config.Provider)]
	if !known {
		return nil, diag.Errorf(config.Pos, "unknown_provider", "there is no provider named %q", config.Name).
			WithHint("%s", diag.Choose(config.Name, Names()))
	}
	if Canonical(config.Provider) == "acp" {
		if err := acp.Check(config.Provider); err != nil {
			return nil, err
		}
	}
	return build(config), nil
}
