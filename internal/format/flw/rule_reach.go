package flw

import (
	"slices"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

// reach reports the nodes that no run can start.
func (c *checker) reach() {
	hasStarter := slices.ContainsFunc(c.agents, func(a *agent) bool { return a.role == starter })
	if !hasStarter {
		c.problems.Add(diag.Errorf(c.listPos, "no_starter", "the flow has no Starter").WithHint("add one, and connect it to the first node"))
	}
	started := c.started()
	for _, a := range c.agents {
		switch {
		case a.unknown || a.is(noInput) || a.is(singleton):
		case !slices.ContainsFunc(a.in, func(l *link) bool { return l.from != a }):
			c.fail(a, a.pos, "no_input", "nothing leads to %s", a).hint("connect a node to it, or remove it")
		case hasStarter && !started[a]:
			c.warn(a, a.pos, "never_started", "no path from a Starter starts %s", a).
				hint("connect it to a node that starts its targets; watching a node does not start the watcher")
		}
	}
}

// started returns the nodes that a run can start. That includes the Enders, which the Stop button launches, and what
// follows them.
func (c *checker) started() map[*agent]bool {
	started := make(map[*agent]bool, len(c.agents))
	var pending []*agent
	visit := func(a *agent) {
		if !started[a] {
			started[a], pending = true, append(pending, a)
		}
	}
	for _, a := range c.agents {
		if a.role == starter || a.role == ender {
			visit(a)
		}
	}
	for ; len(pending) > 0; pending = pending[1:] {
		for _, l := range pending[0].out {
			if l.starts {
				visit(l.to)
			}
		}
	}
	return started
}

// cycles warns of loops in which no node can choose to exit.
func (c *checker) cycles() {
	var agents []*agent
	var steps []*flow.Step
	for _, a := range c.agents {
		if a.outputs.pair() != nil || a.watches() || a.is(noInput) || a.role == ender {
			continue
		}
		step := &flow.Step{ID: a.unique}
		for _, l := range a.out {
			if l.starts && l.to != a {
				step.Needs = append(step.Needs, flow.Edge{From: l.to.unique}) // a cycle is listed in the order of needs
			}
		}
		agents, steps = append(agents, a), append(steps, step)
	}
	for _, cycle := range flow.NewGraph(&flow.Flow{Steps: steps}).Cycles() {
		ids := make([]string, len(cycle))
		for i, member := range cycle {
			ids[i] = agents[member].String()
		}
		head, next := agents[cycle[0]], agents[cycle[1]]
		pos := firstLink(head.out, func(l *link) bool { return l.to == next }).pos
		c.warn(head, pos, "cycle", "this loop has no branch that leaves it: %s starts %s", listed(ids, " starts "), head).
			hint("put a Counter, a Forker or an Asker in it, unless it should run until it is stopped")
	}
}
