package agent

import (
	"slices"
	"strings"
	"testing"

	"rein/internal/flow"
	"rein/internal/provider"
)

func TestAccess(t *testing.T) {
	t.Parallel()
	const key = "dummy-key-for-tests"
	for _, c := range []struct {
		billing, env string
		hold         provider.Hold
		header       string
		child        string // its environment
		err          string
	}{
		{env: "A=1 OPENAI_API_KEY=x", hold: provider.Watched, child: "A=1"},
		{env: "ANTHROPIC_API_KEY=" + key + " COPY=" + key + " GEMINI_API_KEY=x A=1", hold: provider.HeldByGateway, header: "X-Api-Key", child: "A=1"},
		{env: "ANTHROPIC_AUTH_TOKEN=x CLAUDE_CODE_USE_BEDROCK=0", hold: provider.HeldByGateway, header: "Authorization"},
		{env: "CLAUDE_CODE_USE_BEDROCK=1 OPENAI_API_KEY=x", hold: provider.Watched, child: "CLAUDE_CODE_USE_BEDROCK=1"},
		{billing: "Subscription", env: "ANTHROPIC_API_KEY=x CLAUDE_CODE_USE_VERTEX=1", hold: provider.Watched},
		{billing: "api", err: "no key"},
		{billing: "free", err: "api or subscription"},
		{env: "ANTHROPIC_API_KEY=x ANTHROPIC_BASE_URL=example.com", err: "https://"},
	} {
		env := Env(strings.Fields(c.env))
		got, err := Anthropic.Access(preferring(env, provider.Config{Provider: flow.Provider{Billing: c.billing}}))
		if err != nil || c.err != "" {
			if err == nil || c.err == "" || !strings.Contains(err.Error(), c.err) {
				t.Errorf("%+v: %v", c, err)
			}
			continue
		}
		if got.hold() != c.hold || got.Vendor != nil && got.Vendor.Header != c.header || !slices.Equal(got.apply(&provider.Request{Env: env}), strings.Fields(c.child)) {
			t.Errorf("%+v: got %+v and %q", c, got, got.apply(&provider.Request{Env: env}))
		}
	}
}
