package check

import (
	"cmp"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/text/diag"
)

// provider reports features that a step asks for and its provider lacks. It is an error if the feature would be
// ignored, and a warning if rein can check it only after the step has run.
func (c *checker) provider(_ int, s *flow.Step) {
	if s.Media != nil && s.Media.Type != "" && c.env.Media != nil { // a misspelt type is reported already
		if err := c.env.Media(c.flow, s); err != nil {
			c.add(asProblem(err, s.Media.Driver.Pos, "unsupported", "`rein media` lists the drivers and what each can make"))
		}
	}
	a := s.Agent
	if a == nil {
		return
	}
	c.problems.Add(Tier(a.Model)...)
	for _, server := range a.MCP {
		c.server(server)
	}
	var chosenAt diag.Pos
	if chosen := cmp.Or(a.Provider, c.flow.Provider); chosen != nil {
		chosenAt = chosen.Pos
		c.server(flow.Word{Text: chosen.Server, Pos: chosenAt})
	}
	if c.env.Capabilities == nil {
		return
	}
	name, can, err := c.env.Capabilities(c.flow, s)
	if err != nil {
		c.add(asProblem(err, cmp.Or(chosenAt, c.flow.Pos), "bad_provider", "`rein doctor` lists the providers"))
		return
	}
	c.options(a, name, can)
	c.grant(s, name, can)
	if a.Temperature != nil && can.Temperature && c.env.Model != nil {
		if model := c.env.Model(c.flow, s); provider.RefusesTemperature(model) {
			c.add(diag.Warnf(diag.Pos{}, "unsupported", "%s refuses a request that sets a temperature", model).
				WithHint("remove temperature, or choose another model for this step"))
		}
	}
}

func (c *checker) providerName(s *flow.Step) string {
	if c.env.Capabilities == nil {
		return ""
	}
	name, _, _ := c.env.Capabilities(c.flow, s)
	return name
}

// Tier catches a misspelt tier, which would otherwise be sent as a model's id.
func Tier(model flow.Word) (problems diag.List) {
	near := diag.Suggest(model.Text, flow.Tiers)
	if model.Text == "medium" {
		near = "mid"
	}
	if near != "" && !slices.Contains(flow.Tiers, model.Text) {
		problems.Add(diag.Warnf(model.Pos, "unknown_tier", "%q is not a tier, so it is sent as a model's id", model.Text).OrSuggest(near))
	}
	return problems
}

func (c *checker) server(name flow.Word) {
	if name.Text != "" && c.env.MCPServers != nil && !slices.Contains(c.env.MCPServers, name.Text) {
		c.add(diag.Errorf(name.Pos, "unknown_server", "the settings have no MCP server %q", name.Text).
			WithHint("%s", cmp.Or(diag.Choose(name.Text, c.env.MCPServers), "add it to rein.yaml")))
	}
}

func (c *checker) options(a *flow.Agent, name string, can provider.Capabilities) {
	refuse := func(pos diag.Pos, key, what string) {
		c.add(diag.Errorf(pos, "unsupported", "%s %s", name, what).WithHint("remove %s, or choose another provider for this step", key))
	}
	if a.Temperature != nil && !can.Temperature {
		refuse(diag.Pos{}, "temperature", "takes no temperature")
	}
	if a.Continues.Text != "" && !can.Continues {
		refuse(a.Continues.Pos, "continues", "cannot carry a conversation on")
	}
	if len(a.MCP) > 0 && !can.MCP {
		refuse(a.MCP[0].Pos, "mcp", "cannot be given MCP servers")
	}
	switch effort := a.Effort; {
	case effort.Text == "" || slices.Contains(can.Efforts, effort.Text):
	case len(can.Efforts) == 0:
		refuse(effort.Pos, "effort", "takes no effort")
	default:
		c.add(diag.Errorf(effort.Pos, "unsupported", "%s has no effort %q", name, effort.Text).WithHint("%s", diag.Choose(effort.Text, can.Efforts)))
	}
	if len(a.Seed) > 0 && !can.Seed {
		c.add(diag.Warnf(a.Seed[0].Pos, "unsupported", "%s cannot start from earlier messages, so the seed is written into its prompt", name).
			WithHint("for a real history, choose another provider for this step"))
	}
}

func (c *checker) grant(s *flow.Step, name string, can provider.Capabilities) {
	if !can.Tools {
		c.unusableGrant(s, name)
		return
	}
	a := s.Agent
	const hint = "rein states the limit in the prompt and looks for breaches afterwards; for a fence, choose another provider"
	var loose []string
	for _, tool := range flow.AllTools {
		if !a.Has(tool) && !slices.Contains(can.Enforces, tool) {
			loose = append(loose, string(tool))
		}
	}
	if len(loose) > 0 {
		c.add(diag.Warnf(diag.Pos{}, "unenforced", "%s cannot withhold %s", name, strings.Join(loose, ", ")).WithHint(hint))
	}
	if !can.Paths && (a.Writes != nil && len(*a.Writes) > 0 || len(a.Protect) > 0) {
		c.add(diag.Warnf(diag.Pos{}, "unenforced", "%s cannot be held to writes and protect", name).WithHint(hint))
	}
}

// unusableGrant reports permissions that are given to a provider that has no tools.
func (c *checker) unusableGrant(s *flow.Step, name string) {
	a := s.Agent
	switch writes := a.Writes != nil && len(*a.Writes) > 0; {
	case writes && s.HasCommandGate(), s.HasTestsGate():
		c.add(diag.Errorf(diag.Pos{}, "unsupported", "%s has no tools, so it cannot write the files that the step's gate judges", name).
			WithHint("choose an agent program, such as claude or codex"))
	case writes || a.Tools != nil && len(*a.Tools) > 0 || len(a.Allow) > 0:
		c.add(diag.Warnf(diag.Pos{}, "no_effect", "%s has no tools, so the step cannot use what it is granted", name).
			WithHint("put what it should read in its prompt, or choose an agent program"))
	}
}
