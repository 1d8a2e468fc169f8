package flw

import (
	"slices"

	"rein/internal/text/diag"
)

// gate checks the number of inputs of a join, and of outputs of a brancher.
func (c *checker) gate(a *agent) {
	for _, key := range a.inputs.pair() {
		c.gateInput(a, key)
	}
	for _, key := range a.outputs.pair() {
		if len(a.wired(key)) == 0 {
			c.fail(a, a.at(key), "gate_branches", "branch %s of %s leads nowhere", slotName(key), a).
				hint("connect that output, or name a node in %s", key)
		}
	}
	if a.role != barrier {
		return
	}
	if sources := len(a.wired(sourceAgents)); sources < 2 {
		c.fail(a, a.at(sourceAgents), "gate_inputs", "%s has %s, and a Barrier joins two or more", a, diag.Counted(sources, "source")).
			hint("connect another node to it, or remove it")
	}
}

func (c *checker) gateInput(a *agent, key string) {
	wires := a.wired(key)
	drawn := slices.DeleteFunc(slices.Clone(wires), func(w *wire) bool { return !w.drawn })
	switch {
	case len(wires) == 0:
		c.fail(a, a.at(key), "gate_inputs", "input %s of %s is not set", slotName(key), a).
			hint("connect that input, or name a node in %s", key)
	case len(drawn) > 1:
		c.fail(a, drawn[1].pos, "gate_inputs", "input %s of %s has %d connections: %s", slotName(key), a, len(drawn), wireNames(drawn)).
			hint("each of the two inputs takes one; a Barrier joins more")
	case len(wires) > 1:
		c.warn(a, wires[1].pos, "gate_inputs", "input %s of %s is set to %s, so %s is not watched", slotName(key), a, wires[0].name(), wires[1].name()).
			hint("make %s and the connection agree", key)
	}
}
