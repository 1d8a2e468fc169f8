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

func TestAResellerGetsOnlyItsOwnCloudsCredentials(t *testing.T) {
	t.Parallel()
	resold := func(v Vendor, name string) Access {
		a, _ := v.Access(preferring(Env{name + "=1"}, provider.Config{}))
		return a
	}
	request := &provider.Request{Withheld: strings.Fields("AWS_PROFILE=x AZURE_CLIENT_ID=x GCLOUD_PROJECT=x ANTHROPIC_FOUNDRY_API_KEY=x")}
	for want, a := range map[string]Access{
		"AWS_PROFILE=x ANTHROPIC_FOUNDRY_API_KEY=x CLAUDE_CODE_USE_MANTLE=1 /h/.aws":        resold(Anthropic, "CLAUDE_CODE_USE_MANTLE"),
		"AZURE_CLIENT_ID=x ANTHROPIC_FOUNDRY_API_KEY=x CLAUDE_CODE_USE_FOUNDRY=1 /h/.azure": resold(Anthropic, "CLAUDE_CODE_USE_FOUNDRY"),
		"GCLOUD_PROJECT=x GOOGLE_GENAI_USE_VERTEXAI=1 /h/.config/gcloud":                    resold(Google, "GOOGLE_GENAI_USE_VERTEXAI"),
		"AWS_PROFILE=x /h/.aws": Through("amazon-bedrock", ""),
		"":                      Through("openrouter", ""),
	} {
		got := slices.Concat(a.apply(request), a.credentials(Env{"HOME=/h"}))
		if !slices.Equal(strings.Fields(strings.Join(got, " ")), strings.Fields(want)) {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}
