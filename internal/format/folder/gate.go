package folder

import (
	"rein/internal/flow"
	"rein/internal/text/diag"
	"rein/internal/text/yamlnode"
)

// gateName is the key that every gate has besides its options.
var gateName = flow.Section{Keys: []flow.Key{{Name: "gate"}}}

// gate reads a gate, or gives nil when n names none.
func (l *loader) gate(n *yamlnode.Node) *flow.Gate {
	if n == nil {
		return nil
	}
	name := n.Get("gate")
	if n.Kind == yamlnode.Scalar {
		name, n = n, &yamlnode.Node{Kind: yamlnode.Map, Pos: n.Pos}
	}
	section := l.gateSection(n, name)
	if section == nil {
		return nil
	}
	// An option that this gate lacks reads as nil, and so stays zero.
	b := l.block(n, section, &gateName)
	gate := &flow.Gate{
		Name: section.Name, Pos: n.Pos,
		MaxLines: l.Int(b.or("max_lines"), 0), MinLines: l.Int(b.or("min_lines"), 0),
		Pattern: l.word(b.or("pattern")), Present: l.Bool(b.or("present")),
		Command: l.command(b.or("command")), Expect: l.Int(b.or("expect"), 0), Timeout: l.timeout(b.or("timeout")),
		Red: l.Bool(b.or("red")), Marker: l.Text(b.or("marker")), Results: b.choice("results"),
		Claim: b.choice("claim"), Passes: l.Int(b.or("passes"), 0),
		Report: l.Text(b.or("report")), Floor: b.choice("floor"), Paths: l.Texts(b.or("paths")),
		Source: l.Text(b.or("source")),
	}
	if written := b.get("cold"); written != nil {
		cold := l.namedBlock(written, "cold")
		if command := l.command(cold.get("command")); command != nil {
			gate.Cold = &flow.Cold{Command: *command, Threshold: l.Float(cold.or("threshold"))}
		}
	}
	return gate
}

func (l *loader) gateSection(n, name *yamlnode.Node) *flow.Section {
	language := flow.Language()
	if name != nil {
		if section := language.Gate(name.Text); section != nil {
			return section
		}
	}
	var names []string
	for _, gate := range language.Gates {
		names = append(names, gate.Name)
	}
	if name == nil {
		l.add(diag.Errorf(n.Pos, "missing_key", "a gate needs its name, as in gate: length").WithHint("%s", diag.Choose("", names)))
	} else {
		l.add(diag.Errorf(name.Pos, "unknown_gate", "there is no gate %q", name.Text).WithHint("%s", diag.Choose(name.Text, names)))
	}
	return nil
}
