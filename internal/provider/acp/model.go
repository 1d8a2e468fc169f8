package acp

import (
	"cmp"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"rein/internal/provider"
	"rein/internal/text/diag"
)

// setModel is the method that goes with opened.Models.
const setModel = "session/set_model"

// chooseModel has the session use the step's model, and returns the one that it will use, if that is known.
func (c *client) chooseModel(session opened) (model string, err error) {
	option := modelOption(session.ConfigOptions)
	switch asked := cmp.Or(c.Request.Model, c.Config.Model) != ""; {
	case c.Model == "" && option != nil:
		return string(option.CurrentValue), nil
	case c.Model == "" && session.Models != nil:
		return session.Models.Current, nil
	case c.Model == "", mentions(c.Config.Env, modelMark):
		return c.Model, nil
	case option != nil:
		return c.Model, c.setOption(session.SessionID, option)
	case session.Models != nil:
		_, err = call[struct{}](c, setModel, map[string]any{"sessionId": session.SessionID, "modelId": c.Model})
		return c.Model, err
	case asked:
		return "", provider.Errorf(provider.Fatal, "%s offers no choice of model, so it cannot be given %s; "+
			"name the variable that it reads under the provider's `env`, as in `MODEL: \"{model}\"`, or ask for no model", c.Name, c.Model)
	default:
		return "", nil
	}
}

func modelOption(options []sdk.SessionConfigOption) *sdk.SessionConfigOptionSelect {
	for _, option := range options {
		if s := option.Select; s != nil && (s.Id == "model" || s.Category != nil && *s.Category == sdk.SessionConfigOptionCategoryModel) {
			return s
		}
	}
	return nil
}

func (c *client) setOption(session sdk.SessionId, option *sdk.SessionConfigOptionSelect) error {
	offered := valuesOf(option.Options)
	value := match(offered, c.Config.Vendor, c.Model)
	if value == "" {
		return provider.Errorf(provider.Fatal, "%s has no model %q; %s", c.Name, c.Model,
			cmp.Or(c.Process.Excerpt(diag.Choose(c.Model, offered)), "it offers none, so it may need a key or a login"))
	}
	now, err := call[opened](c, sdk.AgentMethodSessionSetConfigOption, sdk.SetSessionConfigOptionRequest{
		ValueId: &sdk.SetSessionConfigOptionValueId{SessionId: session, ConfigId: option.Id, Value: sdk.SessionConfigValueId(value)},
	})
	if kept := modelOption(now.ConfigOptions); err == nil && kept != nil && string(kept.CurrentValue) != value {
		return provider.Errorf(provider.Fatal, "%s was asked for the model %s, and kept %s; ask for that one, or for none", c.Name, value, kept.CurrentValue)
	}
	return err
}

func valuesOf(options sdk.SessionConfigSelectOptions) (values []string) {
	var all []sdk.SessionConfigSelectOption
	if options.Ungrouped != nil {
		all = *options.Ungrouped
	}
	if options.Grouped != nil {
		for _, group := range *options.Grouped {
			all = append(all, group.Options...)
		}
	}
	for _, option := range all {
		values = append(values, string(option.Value))
	}
	return values
}

// match finds a model by its id, before which a program may put its vendor. With a gateway only that vendor's will do.
func match(offered []string, vendor, model string) string {
	for _, name := range []string{model, vendor + "/" + model} {
		if slices.Contains(offered, name) {
			return name
		}
	}
	sold := slices.DeleteFunc(slices.Clone(offered), func(name string) bool { return !strings.HasSuffix(name, "/"+model) })
	if vendor == "" && len(sold) == 1 {
		return sold[0]
	}
	return ""
}
