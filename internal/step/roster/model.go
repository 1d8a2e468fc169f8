package roster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/text/diag"
	"rein/library"
)

// asked finds the strongest wish for a step's model.
func (r *Roster) asked(m *member, f *flow.Flow, s *flow.Step) (model, from string) {
	for _, wish := range [...]struct{ model, from string }{
		{cmp.Or(r.options.ModelFor[s.ID], r.options.ModelFor[s.Agent.Role]), "run"},
		{m.model, "provider"},
		{s.Agent.Model.Text, "step"},
		{f.Tiers[s.Agent.Role], "flow"},
		{m.fallback, "settings"},
	} {
		if wish.model != "" {
			return wish.model, wish.from
		}
	}
	return "", "default"
}

// ModelOf is the id of the model that would answer a step which asks for a tier and names no provider. It is empty if
// that is left to the provider, or the provider cannot be had.
func (r *Roster) ModelOf(tier string) string {
	f := &flow.Flow{}
	choice, _ := r.For(f, f, &flow.Step{Agent: &flow.Agent{Model: flow.Word{Text: tier}}})
	return choice.Model
}

func (r *Roster) variable(name string) string {
	value, _ := r.options.Settings.Lookup(name)
	return strings.TrimSpace(value)
}

// literal is the model if it is an id, and empty if it is a tier.
func literal(model string) string {
	if slices.Contains(flow.Tiers, strings.ToLower(model)) {
		return ""
	}
	return model
}

// ParseModelFor reads the values of --model-for: NAME=MODEL, with commas between
// several. A name is a role or the id of an agent step, in root or a sub-flow.
func ParseModelFor(values []string, root *flow.Flow) (map[string]string, error) {
	if len(values) == 0 {
		return nil, nil
	}
	known := map[string]bool{}
	for _, s := range agentSteps(root) {
		known[s.ID], known[cmp.Or(s.Agent.Role, s.ID)] = true, true
	}
	models := map[string]string{}
	for pair := range strings.SplitSeq(strings.Join(values, ","), ",") {
		name, model, _ := strings.Cut(pair, "=")
		name, model = strings.TrimSpace(name), strings.TrimSpace(model)
		if own := library.RoleAliases[root.Name][name]; known[own] && !known[name] {
			name = own
		}
		switch {
		case name == "" || model == "":
			return nil, fmt.Errorf("--model-for %q: write ROLE=MODEL, where MODEL is low, mid, high or a model's id", pair)
		case !known[name]:
			hint := cmp.Or(diag.Choose(name, slices.Sorted(maps.Keys(known))), "it asks no agent, so leave the flag out")
			return nil, fmt.Errorf("--model-for: %s has no role or agent step %q; %s", root.Name, name, hint)
		case models[name] != "":
			return nil, fmt.Errorf("--model-for names %q twice; keep one", name)
		}
		models[name] = model
	}
	return models, nil
}

// Unmapped lists the tiers that the flow asks of an acp program, and that stand for no model there.
func (r *Roster) Unmapped(root *flow.Flow) (tiers []string) {
	for f, s := range agentSteps(root) {
		choice, err := r.For(root, f, s)
		if tier := strings.ToLower(choice.Asked); err == nil && choice.Name == "acp" && tier != "" && choice.Model == "" && !slices.Contains(tiers, tier) {
			tiers = append(tiers, tier)
		}
	}
	return tiers
}
