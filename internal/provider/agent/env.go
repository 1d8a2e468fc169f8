package agent

import (
	"slices"
	"strings"

	"rein/internal/provider"
)

// Env is a child's environment, as NAME=value. Its methods return changed copies.
type Env []string

// Get returns a variable's value.
func (e Env) Get(name string) string {
	for _, pair := range slices.Backward(e) {
		if value, found := strings.CutPrefix(pair, name+"="); found {
			return value
		}
	}
	return ""
}

// With sets a variable.
func (e Env) With(name, value string) Env { return append(e.Without(name), name+"="+value) }

// Without removes variables.
func (e Env) Without(names ...string) Env {
	return slices.DeleteFunc(append(Env{}, e...), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(names, name)
	})
}

// Inherit sets a variable from the settings, unless it is set already.
func (e Env) Inherit(config provider.Config, name string) Env {
	if value, _ := config.Setting(name); value != "" && e.Get(name) == "" {
		return e.With(name, value)
	}
	return e
}

// Secrets lists the values that must stay out of messages, going by their names.
func (e Env) Secrets() (values []string) {
	for _, pair := range e {
		name, value, _ := strings.Cut(pair, "=")
		if strings.HasSuffix(name, "KEY") || strings.HasSuffix(name, "TOKEN") || strings.HasSuffix(name, "SECRET") {
			values = append(values, value)
		}
	}
	return values
}

// The ways to pay for an agent program.
const (
	API          = "api"
	Subscription = "subscription"
)

// Billing is how a program's calls are paid for.
type Billing struct {
	Kind      string // API or Subscription
	KeyOrigin string

	config provider.Config
	keys   []string
}

// ChooseBilling follows the billing option, or else does as the program would:
// any of the keys, which are names of variables, means metered billing.
func ChooseBilling(config provider.Config, keys ...string) (Billing, error) {
	b := Billing{Kind: Subscription, config: config, keys: keys}
	_, origin := config.Setting(keys...)
	switch wanted := strings.ToLower(config.Billing); {
	case wanted != "" && wanted != API && wanted != Subscription:
		return Billing{}, provider.Errorf(provider.Fatal, "billing is %q; it can be api or subscription", config.Billing)
	case wanted == API && origin == "":
		return Billing{}, provider.Errorf(provider.Fatal, "billing is api, but there is no key; set %s in the environment or in .env", keys[0])
	case wanted != Subscription && origin != "":
		b.Kind, b.KeyOrigin = API, origin
	}
	return b, nil
}

// Apply makes a child's environment agree with the billing.
func (b Billing) Apply(env Env) Env {
	if b.Kind == Subscription {
		return env.Without(b.keys...)
	}
	for _, name := range b.keys {
		env = env.Inherit(b.config, name)
	}
	return env
}
