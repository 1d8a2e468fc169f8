package flw

import "slices"

const removeEdge = "remove the connection, and the names that the two nodes have for each other"

func (c *checker) edge(l *link) {
	switch from, to := l.from, l.to; {
	case from.is(singleton):
		c.fail(from, l.pos, "singleton", "%s is never wired, but leads to %s", from, to).hint(removeEdge)
	case to.is(singleton):
		c.fail(to, l.pos, "singleton", "%s is never wired, but %s leads to it", to, from).hint(removeEdge)
	case from == to:
		c.fail(from, l.pos, "self_loop", "%s leads to itself", from).hint("remove the edge; to repeat a node, loop through a Counter")
	case to.is(noInput):
		c.fail(to, l.pos, "starter_input", "%s takes no input, but %s leads to it", to, from).
			hint("lead the edge to the node after %s", to)
	default:
		c.targetsKey(l)
		c.terminalOutbound(l)
		c.branchChosen(l)
		c.cleanUpEdge(l)
		c.undrawn(l)
	}
}

func (c *checker) targetsKey(l *link) {
	if !c.literal || !l.asTargets || !l.to.usesOutputAgents() {
		return
	}
	found := c.fail(l.to, l.pos, "wrong_output_key", "a target_agents edge leads from %s into %s, which is wired by output_agents", l.from, l.to)
	if c.dialect == Sketch {
		found.hint(`write "output_agents" in place of "target_agents"`)
	} else {
		found.hint("Tlamatini itself saves such edges; check without --strict to allow them")
	}
}

func (c *checker) terminalOutbound(l *link) {
	from, to := l.from, l.to
	if !l.emitted || !from.terminal() && from.role != notifier {
		return
	}
	switch {
	case c.literal && l.asTargets:
		c.fail(from, l.pos, "terminal_outbound", "%s is terminal, but has a target_agents edge to %s", from, to).
			hint("remove the edge; a node that watches %s names it in source_agents only", from)
	case to.role == ender || l.watched && to.watches():
	case from.role == notifier:
		c.warn(from, l.pos, "terminal_outbound", "%s starts %s only on a match, and never in oneshot mode", from, to).
			hint("if %s must always run, start it from the node before %s", to, from)
	default:
		c.fail(from, l.pos, "terminal_outbound", "%s never starts anything, but leads to %s", from, to).
			hint("start %s from another node, or from a Raiser that watches %s", to, from)
	}
}

func (c *checker) branchChosen(l *link) {
	branches := l.from.outputs.pair()
	if branches == nil || slices.ContainsFunc(branches, func(key string) bool { return c.names(l.from, key, l.to) }) {
		return
	}
	report := c.fail
	if l.watched && l.to.watches() {
		report = c.warn
	}
	report(l.to, l.pos, "branch_unspecified", "%s follows %s, but is on neither of its branches", l.to, l.from).
		hint("add %q to %s or %s of %s", l.to.pool, branches[0], branches[1], l.from)
}

// undrawn warns of an edge that has no connection. It exempts an Ender's source_agents, which old files use as its kill
// list.
func (c *checker) undrawn(l *link) {
	if !l.drawn && (l.emitted || l.to.role != ender) {
		c.warn(l.from, l.pos, "undrawn_edge", "%s leads to %s, but no connection shows it", l.from, l.to).
			hint("draw the connection, or remove the name")
	}
}
