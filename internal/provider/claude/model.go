package claude

import (
	"cmp"
	"strings"

	"rein/internal/provider"
	"rein/internal/provider/agent"
)

// aliasOf is claude's name for each tier.
var aliasOf = map[string]string{"low": "haiku", "mid": "sonnet", "high": "opus"}

const foundry = "CLAUDE_CODE_USE_FOUNDRY"

// onResellers is what an alias means where that differs. The clouds get a new model later than Anthropic's API does.
var onResellers = []struct{ setting, sonnet, opus string }{
	{"CLAUDE_CODE_USE_BEDROCK", "claude-sonnet-4-5", ""},
	{foundry, "claude-sonnet-4-5", "claude-opus-4-6"},
	{"CLAUDE_CODE_USE_ANTHROPIC_AWS", "claude-sonnet-4-6", ""},
	{"CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", "", ""},
	{"CLAUDE_CODE_USE_MANTLE", "claude-sonnet-4-5", ""},
	{"CLAUDE_CODE_USE_VERTEX", "claude-sonnet-4-5", ""},
}

func pinOf(alias string) string { return "ANTHROPIC_DEFAULT_" + strings.ToUpper(alias) + "_MODEL" }

// tiers follow the models that the user has pinned on a reseller or a gateway, which may have no others.
func (u *user) tiers(config provider.Config) map[string]string {
	tiers := provider.ClaudeTiers()
	access, _ := u.access(config, "") // Ready reports its error.
	for tier, alias := range aliasOf {
		tiers[tier] = cmp.Or(u.pinned(config, access, pinOf(alias)), tiers[tier])
	}
	return tiers
}

// pinned reads a choice of model that was made for a reseller, or for the gateway in the user's file.
func (u *user) pinned(config provider.Config, access agent.Access, name string) string {
	if !access.Resold() && !u.pays(config) {
		return ""
	}
	value, _ := config.Setting(name)
	return cmp.Or(value, u.file().env[name])
}

func (u *user) pin(l *agent.Invocation, name string) string {
	return cmp.Or(l.Env.Get(name), u.pinned(l.Settings, l.Access, name))
}

// model gives no model, and each of claude's aliases, a meaning that does not change with claude's version.
func (u *user) model(l *agent.Invocation) string {
	asked := l.Model
	if asked == "" && l.From != nil {
		asked = l.From.Model
	}
	if asked = cmp.Or(asked, u.pin(l, "ANTHROPIC_MODEL"), "default"); strings.EqualFold(asked, "default") {
		asked = u.usualAlias(l)
	}
	name, window, marked := strings.Cut(asked, "[")
	id := u.resolve(l, strings.ToLower(name))
	switch {
	case id == "":
		return asked
	case marked && !strings.Contains(id, "["):
		return id + "[" + window
	default:
		return id
	}
}

func (u *user) usualAlias(l *agent.Invocation) string {
	onlySonnet := u.pin(l, pinOf("sonnet")) != "" && u.pin(l, pinOf("opus")) == ""
	switch {
	case l.Access.Resold() && (onlySonnet || l.Env.Get(foundry) != ""):
		return "sonnet"
	case l.Access.Kind == agent.Subscription && l.Env.Get(loginToken) != "": // A bare token does not tell claude its plan.
		return "sonnet"
	default:
		return "opus"
	}
}

// resolve returns nothing for a name that is no alias.
func (u *user) resolve(l *agent.Invocation, alias string) string {
	alias = cmp.Or(map[string]string{"best": "opus", "opusplan": "sonnet"}[alias], alias) // No step is in plan mode.
	tiers := provider.ClaudeTiers()
	ids := map[string]string{"haiku": tiers["low"], "sonnet": tiers["mid"], "opus": tiers["high"], "fable": "claude-fable-5-2"}
	if ids[alias] == "" {
		return ""
	}
	for _, reseller := range onResellers {
		if l.Env.Get(reseller.setting) != "" {
			ids["haiku"], ids["sonnet"], ids["opus"] = "claude-haiku-4-5", cmp.Or(reseller.sonnet, ids["sonnet"]), cmp.Or(reseller.opus, ids["opus"])
			break
		}
	}
	return cmp.Or(u.pin(l, pinOf(alias)), ids[alias])
}

// pinSideCalls fixes the model with which claude does its own chores, such as summing up a page that it has fetched.
// A reseller may lack that model, and claude then knows what else to use.
func (u *user) pinSideCalls(l *agent.Invocation) {
	if name := pinOf("haiku"); !l.Access.Resold() || u.pin(l, name) != "" {
		l.Env = l.Env.With(name, u.resolve(l, "haiku"))
	}
}
