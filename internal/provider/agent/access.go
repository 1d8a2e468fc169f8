package agent

import (
	"cmp"
	"slices"
	"strings"

	"rein/internal/provider"
	"rein/internal/provider/gateway"
	"rein/internal/sys/environ"
)

// The ways to pay for an agent program.
const (
	API          = "api"
	Subscription = "subscription"
	ExtraUsage   = "extra-usage" // a subscription that may go on past its limit, for money
)

// WantsLogin reports whether the options keep the keys from a program.
func WantsLogin(config provider.Config) bool {
	return strings.EqualFold(config.Billing, Subscription) || strings.EqualFold(config.Billing, ExtraUsage)
}

// On reports whether a variable's value turns a switch on.
func On(value string) bool {
	return !slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(value))
}

// Vendor is the settings that lead to one vendor's API.
type Vendor struct {
	Keys       []string // any of these is a key for it
	Resellers  []string // any of these moves the calls to a cloud that the gateway cannot sign for
	ResoldWith []string // globs of the program's own settings for those
	URL        string   // the setting of its address
	UsualURL   string
	Header     string // carries the key
	Headers    string // the setting of the user's own headers
}

// The vendors that the gateway can stand in front of.
var (
	Anthropic = Vendor{
		Keys: []string{"ANTHROPIC_API_KEY", bearerKey},
		Resellers: []string{
			"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY",
			"CLAUDE_CODE_USE_ANTHROPIC_AWS", "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", "CLAUDE_CODE_USE_MANTLE",
		},
		ResoldWith: []string{"ANTHROPIC_*", "CLAUDE_CODE_*"},
		URL:        "ANTHROPIC_BASE_URL", UsualURL: "https://api.anthropic.com", Header: "X-Api-Key",
		Headers: provider.AnthropicHeaders,
	}
	OpenAI = Vendor{
		Keys: []string{"CODEX_API_KEY", "OPENAI_API_KEY"},
		URL:  "OPENAI_BASE_URL", UsualURL: "https://api.openai.com/v1", Header: "Authorization",
		Headers: provider.OpenAIHeaders,
	}
	Google = Vendor{
		Keys:      []string{"GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY"},
		Resellers: []string{"GOOGLE_GENAI_USE_VERTEXAI"},
		URL:       "GOOGLE_GEMINI_BASE_URL", UsualURL: "https://generativelanguage.googleapis.com", Header: "X-Goog-Api-Key",
		Headers: provider.GeminiHeaders,
	}
)

const bearerKey = "ANTHROPIC_AUTH_TOKEN"

// Through returns the access of a program that calls the named vendor with a key or a login of its own.
func Through(vendor, billing string) Access {
	name := strings.ToUpper(strings.ReplaceAll(vendor, "-", "_"))
	a := Access{Kind: strings.ToLower(billing), Needs: []string{name + "_*", "OPENCODE_*"}}
	a.useCloud(name)
	return a
}

// Access is how a program's calls reach a model and are paid for.
type Access struct {
	Kind      string // API, or Subscription for the program's own login
	StoredKey bool   // that login is known to be a key
	Unknown   bool   // rein knows neither the program's vendor nor whether it will report its usage
	KeyOrigin string
	URL       string          // the address that the user chose, if any
	Vendor    *gateway.Vendor // nil where the gateway cannot be used

	// Needs are globs of the user's variables that the program needs in order to call its model.
	Needs []string

	kept   Env // the settings that a reseller needs
	clouds []cloud
}

// Access follows the billing option, or else does as a program would: a key or a
// reseller means metered billing.
func (v Vendor) Access(config provider.Config) (Access, error) {
	key, keyOrigin := config.Setting(v.Keys...)
	resold, reseller := v.reseller(config)
	set, _ := config.Setting(v.URL)
	a := Access{Kind: API, KeyOrigin: cmp.Or(reseller, keyOrigin), URL: cmp.Or(config.URL, set)}
	switch wanted := strings.ToLower(config.Billing); {
	case wanted != "" && wanted != API && !WantsLogin(config):
		return Access{}, provider.Errorf(provider.Fatal, "billing is %q; it can be api or subscription, or %s", config.Billing, ExtraUsage)
	case wanted == API && a.KeyOrigin == "":
		return Access{}, provider.Errorf(provider.Fatal, "billing is api, but there is no key; set %s in the environment or in .env", strings.Join(v.Keys, " or "))
	case WantsLogin(config) || a.KeyOrigin == "":
		return Access{Kind: Subscription, URL: a.URL}, nil
	case reseller != "":
		a.kept, a.Needs = resold, v.ResoldWith
		for _, name := range v.Resellers {
			if resold.Get(name) != "" {
				a.useCloud(name)
			}
		}
		return a, nil
	}
	if err := provider.CheckKey(key, keyOrigin); err != nil {
		return a, err
	}
	address := provider.WebAddress(cmp.Or(a.URL, v.UsualURL))
	if address == nil {
		return a, provider.Errorf(provider.Fatal, "the address must start with https:// or http://; check the provider's `url` and %s", v.URL)
	}
	a.Vendor = &gateway.Vendor{URL: address, Header: v.Header, Key: key, KeyOrigin: keyOrigin}
	if strings.HasPrefix(keyOrigin, bearerKey) {
		a.Vendor.Header = "Authorization"
	}
	return a, v.connect(a.Vendor, config)
}

// reseller keeps every switch that is on, since some go together.
func (v Vendor) reseller(config provider.Config) (settings Env, origin string) {
	for _, name := range v.Resellers {
		if value, place := config.Setting(name); On(value) {
			for _, name := range append([]string{name}, v.Keys...) {
				settings = settings.Inherit(config, name)
			}
			origin = cmp.Or(origin, place)
		}
	}
	return settings, origin
}

func (a Access) hold() provider.Hold {
	switch {
	case a.Vendor != nil:
		return provider.HeldByGateway
	case a.Unknown:
		return provider.Unmetered
	default:
		return provider.Watched
	}
}

// apply takes every vendor's key out of a child's environment, since a call made
// with one would pass no meter. Only a reseller's settings go back in.
func (a Access) apply(request *provider.Request) Env {
	env := Env(append(environ.Only(request.Withheld, a.Needs...), request.Env...))
	for _, v := range []Vendor{Anthropic, OpenAI, Google} {
		env = env.Without(slices.Concat(v.Keys, v.Resellers)...)
	}
	if a.Kind == Subscription || a.Vendor != nil {
		env = env.Without("CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR")
	}
	if a.Vendor != nil {
		env = env.Without("CLAUDE_CODE_OAUTH_TOKEN", "OPENCODE_API_KEY", "OPENCODE_AUTH_CONTENT", "OPENROUTER_API_KEY")
		for _, key := range a.Vendor.Secrets() {
			env = slices.DeleteFunc(env, func(pair string) bool { // the same key under another name
				return len(key) >= shortestKey && strings.Contains(pair, key)
			})
		}
	}
	return append(env, a.kept...)
}

// shortestKey tells a real key from a placeholder, which may be an ordinary word.
const shortestKey = 16

// preferring lets a step's own variables override the settings.
func preferring(env Env, config provider.Config) provider.Config {
	settings := config.Lookup
	config.Lookup = func(name string) (value, origin string) {
		if settings != nil {
			value, origin = settings(name)
		}
		if own := env.Get(name); own != "" && own != value {
			return own, "the step's environment"
		}
		return value, origin
	}
	return config
}
