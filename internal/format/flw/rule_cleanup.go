package flw

import (
	"slices"

	"rein/internal/text/diag"
)

// cleanUp checks the nodes that end a run and tidy up after it.
func (c *checker) cleanUp(a *agent) {
	if a.usesOutputAgents() && a.role != ender {
		for _, w := range a.wired(targetAgents) {
			c.fail(a, w.pos, "wrong_output_key", "%s has %s in target_agents, which a %s does not read", a, w.name(), a.display).
				hint(`write "output_agents" in place of "target_agents"`)
		}
	}
	switch a.role {
	case ender:
		if cleans, backs := linkTo(a, cleaner), linkTo(a, flowBacker); cleans != nil && backs != nil {
			c.fail(a, cleans.pos, "ender_output", "%s leads both to %s and to %s", a, cleans.to, backs.to).
				hint("start the Cleaner from the FlowBacker, so that the logs are copied before they are deleted")
		}
	case cleaner:
		if ends, backs := linkFrom(a, ender), linkFrom(a, flowBacker); ends != nil && backs != nil {
			c.fail(a, ends.pos, "cleaner_input", "%s is fed both by %s and by %s", a, ends.from, backs.from).
				hint("keep only the edge from the FlowBacker")
		}
	case stopper:
		if patterns, sources := len(items(a.config.Get("patterns"))), len(a.wired(sourceAgents)); patterns != sources {
			c.fail(a, a.at("patterns"), "stopper_patterns", "%s has %s for %s", a, diag.Counted(patterns, "pattern"), diag.Counted(sources, "source")).
				hint("give patterns one entry for each source, in the same order")
		}
	}
}

func (c *checker) cleanUpEdge(l *link) {
	from, to := l.from, l.to
	if from.unknown || to.unknown {
		return
	}
	if to.role == cleaner && from.role != ender && from.role != flowBacker {
		c.fail(to, l.pos, "cleaner_input", "%s is fed by %s", to, from).hint("only an Ender or a FlowBacker may lead to a Cleaner")
	}
	if from.role == ender && to.role != cleaner && to.role != flowBacker {
		c.fail(from, l.pos, "ender_output", "%s leads to %s", from, to).hint("an Ender may lead only to Cleaners, or only to FlowBackers")
	}
	if to.role == flowBacker && !slices.Contains([]string{starter, ender, "forker", "asker"}, from.role) {
		c.fail(to, l.pos, "flowbacker_wiring", "%s is fed by %s", to, from).
			hint("only a Starter, an Ender, a Forker or an Asker may lead to a FlowBacker")
	}
	if from.role == flowBacker && to.role != cleaner {
		c.fail(from, l.pos, "flowbacker_wiring", "%s leads to %s", from, to).hint("a FlowBacker may lead only to Cleaners")
	}
}

func linkTo(a *agent, role string) *link {
	return firstLink(a.out, func(l *link) bool { return l.to.role == role })
}

func linkFrom(a *agent, role string) *link {
	return firstLink(a.in, func(l *link) bool { return l.from.role == role })
}

func firstLink(links []*link, matches func(*link) bool) *link {
	if i := slices.IndexFunc(links, matches); i >= 0 {
		return links[i]
	}
	return nil
}
