package flw

import (
	"slices"
	"strings"

	"rein/internal/text/diag"
	"rein/internal/text/jsonnode"
)

const mappingsKey = "_parametrizer_mappings"

// intended are the doctor's warnings that a plan may have. Its other warnings are for old files, and fail a new one.
var intended = []string{"cycle", "terminal_outbound"}

// Build makes a .flw file of a model's answer, which is a JSON list of {agent_type, config} that is wired by pool
// names. It returns the file, which the doctor has passed, or else all that is wrong with the plan.
func (s *Selection) Build(answer string) ([]byte, diag.List) {
	plan, problems := listIn(answer, jsonnode.Object)
	if plan == nil {
		return nil, problems
	}
	problems.Add(plan.Duplicates()...)
	nodes := &jsonnode.Node{Kind: jsonnode.Array}
	for _, entry := range plan.Items {
		problems.Add(entryProblems(entry)...)
		nodes.Items = append(nodes.Items, objectOf(entry.Pos, map[string]*jsonnode.Node{
			"text": entry.Get("agent_type"), "configData": entry.Get("config"),
		}))
	}
	m, more := compile(objectOf(plan.Pos, map[string]*jsonnode.Node{"nodes": nodes, "connections": {Kind: jsonnode.Array}}), s.catalog)
	problems = slices.Concat(problems, more, s.planProblems(m))
	file, err := m.save()
	if err != nil {
		return nil, append(problems, diag.Errorf(plan.Pos, "parse", "the plan cannot be saved: %v", err))
	}
	if problems.Add(diagnose(file, s.catalog)...); len(problems) > 0 {
		return nil, problems
	}
	return file, nil
}

func objectOf(pos diag.Pos, values map[string]*jsonnode.Node) *jsonnode.Node {
	object := &jsonnode.Node{Kind: jsonnode.Object, Pos: pos}
	for key, value := range values {
		if value != nil {
			object.Members = append(object.Members, jsonnode.Member{Key: &jsonnode.Node{Kind: jsonnode.String, Text: key}, Value: value})
		}
	}
	return object
}

func entryProblems(entry *jsonnode.Node) (problems diag.List) {
	const hint = `write {"agent_type": ..., "config": {...}}; a node's name comes from its type and its place in the list`
	if scalar(entry.Get("agent_type")) == "" {
		problems.Add(diag.Errorf(entry.Pos, "missing_key", "the node on line %d has no agent_type", entry.Pos.Line).WithHint(hint))
	}
	for _, m := range entry.Members {
		if m.Key.Text != "agent_type" && m.Key.Text != "config" {
			problems.Add(diag.Errorf(m.Key.Pos, "unknown_key", "a node has no key %q", m.Key.Text).WithHint(hint))
		}
	}
	return problems
}

// planProblems finds what a file may do and a plan may not.
func (s *Selection) planProblems(m *model) diag.List {
	c := checker{model: m}
	for _, a := range m.agents {
		if !a.unknown && !slices.Contains(s.types, a.agentType) {
			c.fail(a, a.pos, "unselected_type", "%s is not among the selected types", a.name).
				hint("use only %s", strings.Join(s.names(), ", "))
		}
		if a.config == nil {
			continue
		}
		for _, member := range a.config.Members {
			if key := member.Key.Text; strings.HasPrefix(key, "_") && (key != mappingsKey || a.role != parametrizer) {
				c.fail(a, member.Key.Pos, "unknown_config_key", "%s has no setting %q", a, key).hint("remove it")
			}
		}
	}
	for _, l := range m.links {
		if inputs := l.to.inputs.pair(); inputs != nil && len(m.slotsNaming(l.to, l.to.inputs, l.from)) == 0 {
			c.fail(l.to, l.pos, "gate_inputs", "%s starts %s, but is on neither of its inputs", l.from, l.to).
				hint("name it in %s or %s, or start the gate only from those two", inputs[0], inputs[1])
		}
	}
	return c.problems
}

// diagnose checks a new file as `rein check` does.
func diagnose(file []byte, catalog *Catalog) diag.List {
	root, problems := jsonnode.Parse("the file", string(file), "nodes")
	if root == nil {
		return problems
	}
	m, problems := compile(root, catalog)
	problems.Add(check(m, false)...)
	return slices.DeleteFunc(problems, func(p diag.Problem) bool {
		// An edge is left undrawn only when it has no slot, which is reported as such.
		return p.Severity == diag.Warning && slices.Contains(intended, p.Kind) || p.Kind == "undrawn_edge"
	})
}
