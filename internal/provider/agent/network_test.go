package agent

import (
	"testing"

	"rein/internal/provider"
)

func TestTheAuthorizationThatAProgramAloneWouldSend(t *testing.T) {
	t.Parallel()
	for want, c := range map[string]struct {
		vendor Vendor
		env    Env
	}{
		"":             {Google, Env{"GEMINI_API_KEY=key", "ANTHROPIC_AUTH_TOKEN=token"}},
		"Bearer key":   {Google, Env{"GEMINI_API_KEY=key", "GEMINI_API_KEY_AUTH_MECHANISM=bearer"}},
		"Bearer token": {Anthropic, Env{"ANTHROPIC_API_KEY=key", "ANTHROPIC_AUTH_TOKEN=token"}},
		"Basic own":    {Anthropic, Env{"ANTHROPIC_AUTH_TOKEN=token", "ANTHROPIC_CUSTOM_HEADERS=authorization: Basic own"}},
		"Bearer own":   {OpenAI, Env{"OPENAI_API_KEY=key", "OPENAI_CUSTOM_HEADERS=Authorization: Bearer own"}},
	} {
		access, err := c.vendor.Access(preferring(c.env, provider.Config{}))
		if err != nil {
			t.Fatal(err)
		}
		if got := access.Vendor.Headers.Get("Authorization"); got != want {
			t.Errorf("%v gives %q, not %q", c.env, got, want)
		}
	}
}
