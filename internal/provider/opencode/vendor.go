package opencode

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"rein/internal/provider"
	"rein/internal/provider/agent"
)

// vendor is one that the gateway can stand in front of.
type vendor struct {
	agent.Vendor

	name   string // opencode's
	family string // how its models' ids start
	path   string // what opencode wants after the address
	tiers  func() map[string]string
}

var vendors = []vendor{
	{agent.Anthropic, "anthropic", "claude-", "/v1", provider.ClaudeTiers},
	{agent.OpenAI, "openai", "gpt-", "", provider.OpenAITiers},
	{agent.Google, "google", "gemini-", "/v1beta", provider.GeminiTiers},
}

// split reads a model as vendor/id, or as an id whose family tells its vendor.
func split(model string) (v vendor, id string) {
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

// usualVendor is the one whose models the tiers are: the first that has a key, or else the first that has a login.
func usualVendor(config provider.Config) vendor {
	for _, v := range vendors {
		if key, _ := config.Setting(v.keys(config)...); key != "" && !agent.WantsLogin(config) {
			return v
		}
	}
	known := logins(config)
	return vendors[max(slices.IndexFunc(vendors, func(v vendor) bool { return known[v.name].Exists() }), 0)]
}

// keys leaves out Google's general key for a user who has logged in, since it may be meant for any of its services.
func (v vendor) keys(config provider.Config) []string {
	if len(logins(config)) == 0 {
		return v.Keys
	}
	return slices.DeleteFunc(slices.Clone(v.Keys), func(name string) bool { return name == "GOOGLE_API_KEY" })
}

// logins is what opencode has stored for each vendor.
func logins(config provider.Config) map[string]gjson.Result {
	var env agent.Env
	for _, name := range []string{"HOME", "USERPROFILE", login.Variable, login.Token} {
		env = env.Inherit(config, name)
	}
	stored, _ := os.ReadFile(filepath.Join(env.Folder(login.Variable, login.InHome), login.Files[0])) // There may be none.
	return gjson.Parse(cmp.Or(env.Get(login.Token), string(stored))).Map()
}

// access promises the gateway when any of its vendors has a key, and then refuses a
// step whose model would get round it.
func access(config provider.Config, model string) (agent.Access, error) {
	promised, err := usualAccess(config)
	if err != nil || model == "" {
		return promised, err
	}
	v, id := split(model)
	switch {
	case v.name == "":
		return promised, provider.Errorf(provider.Fatal, "opencode cannot tell whose model %q is; write it as vendor/%s", id, id)
	case v.Keys == nil && promised.Vendor == nil:
		return v.through(config), nil
	case v.Keys == nil:
		return promised, provider.Errorf(provider.Fatal,
			"calls of %s cannot pass rein's gateway; to have them watched instead, set it as the provider's `model`", model)
	case promised.Vendor != nil:
		config.Billing = agent.API
	}
	return v.access(config)
}

func usualAccess(config provider.Config) (agent.Access, error) {
	if !strings.Contains(config.Model, "/") {
		return usualVendor(config).access(config)
	}
	v, _ := split(config.Model)
	if v.Keys == nil {
		return v.through(config), nil
	}
	return v.access(config)
}

// through is for another vendor, which opencode's own login or key pays. Only the user can say that a key is a plan's.
func (v vendor) through(config provider.Config) agent.Access {
	a := agent.Through(v.name, config.Billing)
	if a.URL = config.URL; agent.WantsLogin(config) || a.Kind == "" && logins(config)[v.name].Get("type").Str == "oauth" {
		a.Kind = agent.Subscription
	}
	return a
}

func (v vendor) access(config provider.Config) (agent.Access, error) {
	v.Resellers, v.Keys = nil, v.keys(config) // Those are other programs' switches.
	a, err := v.Access(config)
	stored := logins(config)[v.name]
	a.StoredKey = a.Kind == agent.Subscription && stored.Exists() && stored.Get("type").Str != "oauth"
	return a, err
}
