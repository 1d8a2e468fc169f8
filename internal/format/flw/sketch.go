package flw

import (
	"slices"

	"rein/internal/text/diag"
	"rein/internal/text/jsonnode"
)

// connectSketch draws connections written as from, to and kind.
func (c *compiler) connectSketch(list []*jsonnode.Node) {
	var slotless []connection
	for _, n := range list {
		from, to := c.ends(n, c.endByID, "from", "to")
		if from == nil || to == nil {
			continue
		}
		kind := c.kind(n, from)
		line := connection{from, to, n.Pos, sketchOutput(kind, from, to), plural(to.inputs[0]), kind == targetAgents}
		switch {
		case to.inputs.pair() == nil:
		case slices.Contains(to.inputs.pair(), kind):
			line.input = kind
		default:
			slotless = append(slotless, line)
			continue
		}
		c.draw(line)
	}
	for _, line := range slotless {
		line.input = c.gateInput(line.to, line.from)
		c.draw(line)
	}
}

func (c *compiler) kind(n *jsonnode.Node, from *agent) string {
	kind := first(n, "kind")
	if kind == nil {
		return targetAgents
	}
	if !slices.Contains(wiringKeys, kind.Text) {
		c.problems.Add(diag.Warnf(kind.Pos, "unknown_kind", "kind %s is not a wiring key, and is read as %s", shown(kind), targetAgents).
			WithHint("%s", diag.Choose(kind.Text, wiringKeys)).In(from.id))
		return targetAgents
	}
	return plural(kind.Text)
}

// sketchOutput is the key of from that a connection adds to, or "" if it is only watched.
func sketchOutput(kind string, from, to *agent) string {
	switch {
	case kind == sourceAgents:
		return ""
	case isInput(kind) && (from.outputs.pair() != nil || from.terminal()):
		return "" // the kind names a gate's input, so it picks no branch
	case kind == targetAgents && from.usesOutputAgents() && (from.role != ender || !to.usesOutputAgents()):
		return targetAgents // an Ender's kill list, or the wrong key
	case kind == "target_agents_b" || kind == "target_agents_g":
		return plural(from.outputs.key(2))
	default:
		return plural(from.outputs.key(1))
	}
}

// gateInput picks the input that already names the source, or else the first free one.
func (c *compiler) gateInput(gate, source *agent) string {
	inputs := gate.inputs.pair()
	for _, key := range inputs {
		if c.names(gate, key, source) {
			return key
		}
	}
	if !gate.hasFirstInput {
		return inputs[0]
	}
	return inputs[1]
}
