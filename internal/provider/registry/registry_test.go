package registry_test

import (
	"strings"
	"testing"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/provider/registry"
)

func TestCanonical(t *testing.T) {
	t.Parallel()
	for block, want := range map[string]string{
		"": "claude", "cli": "claude", "cli /opt/bin/claude.exe": "claude", "cli llm": "cli", "OpenAI": "openai", "command claude": "command",
	} {
		name, command, _ := strings.Cut(block, " ")
		if got := registry.Canonical(flow.Provider{Name: name, Command: strings.Fields(command)}); got != want {
			t.Errorf("%q is %s, want %s", block, got, want)
		}
	}
}

func TestAMisspeltNameGetsASuggestion(t *testing.T) {
	t.Parallel()
	_, err := registry.New(provider.Config{Provider: flow.Provider{Name: "antropic"}})
	if err == nil || !strings.Contains(err.Error(), "anthropic") || strings.Contains(err.Error(), "openai") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyTheFakeIsReadyWithNoSettings(t *testing.T) {
	t.Parallel()
	for _, name := range registry.Names() {
		p, err := registry.New(provider.Config{Provider: flow.Provider{Name: name}})
		if err == nil {
			_, err = p.Ready(t.Context())
		}
		if (err == nil) != (name == "fake") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
