package acp

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"rein/internal/provider"
	"rein/internal/provider/agent"
)

// vendor is an API that the gateway can stand in front of.
type vendor struct {
	agent.Vendor

	tiers func() map[string]string
}

var vendors = map[string]vendor{
	"anthropic": {agent.Anthropic, provider.ClaudeTiers},
	"openai":    {agent.OpenAI, provider.OpenAITiers},
	"google":    {agent.Google, provider.GeminiTiers},
}

// What the provider's env may have in its values.
const (
	urlMark   = "{url}"
	keyMark   = "{key}"
	modelMark = "{model}"
)

func mentions(env map[string]string, mark string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(env)), func(value string) bool { return strings.Contains(value, mark) })
}

// access is the gateway if the vendor is known and has a key. Otherwise only the user can say how the program is paid for.
func access(config provider.Config, _ string) (a agent.Access, err error) {
	if v, known := vendors[config.Vendor]; known {
		v.Resellers = nil // Those are other programs' switches.
		if a, err = v.Access(config); err != nil || a.Vendor != nil {
			return a, err
		}
	}
	a = agent.Access{Kind: config.Billing, URL: a.URL, Unknown: true}
	if agent.WantsLogin(config) {
		a.Kind = agent.Subscription
	}
	return a, nil
}

// setVariables tells the program where its vendor is, in that vendor's usual variables and then in the user's.
func setVariables(l *agent.Invocation) {
	v := vendors[l.Config.Vendor]
	url, key := cmp.Or(l.Access.URL, v.UsualURL), ""
	if l.Gateway != nil {
		url, key = l.Gateway.URL, l.Gateway.Token
		// claude sends its second key as a bearer token, and Google's general one is for any of its services.
		for _, name := range v.Keys {
			if name != "ANTHROPIC_AUTH_TOKEN" && name != "GOOGLE_API_KEY" {
				l.Env = l.Env.With(name, key)
			}
		}
	}
	if l.Gateway != nil || l.Access.URL != "" {
		l.Env = l.Env.With(v.URL, url)
	}
	filled := strings.NewReplacer(urlMark, url, keyMark, key, modelMark, l.Model)
	for _, name := range slices.Sorted(maps.Keys(l.Config.Env)) {
		if value := filled.Replace(l.Config.Env[name]); value != "" {
			l.Env = l.Env.With(name, value)
		} else {
			l.Env = l.Env.Without(name)
		}
	}
}
