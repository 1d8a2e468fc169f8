package flw

import (
	"cmp"
	"slices"
	"strings"

	"rein/internal/text/diag"
)

type checker struct {
	*model
	literal  bool // the two rules about target_agents hold without exceptions
	problems diag.List

	types, pools diag.Speller
	schemas      map[*agentType]*schema
	markers      map[place]map[string]bool
}

func check(m *model, strict bool) diag.List {
	c := checker{
		model: m, literal: strict || m.dialect == Sketch, types: diag.Speller{Words: m.catalog.names},
		schemas: map[*agentType]*schema{}, markers: map[place]map[string]bool{},
	}
	for _, a := range m.agents {
		c.pools.Words = append(c.pools.Words, a.pool)
	}
	for _, a := range m.agents {
		c.knownType(a)
		c.references(a)
		c.config(a)
		c.gate(a)
		c.cleanUp(a)
	}
	for _, l := range m.links {
		c.edge(l)
	}
	c.singletons()
	c.parametrizers()
	c.reach()
	c.cycles()
	return c.problems.Sorted()
}

// finding is a problem without its hint. It is reported when the hint is added.
type finding struct {
	problem diag.Problem
	into    *diag.List
}

func (c *checker) fail(a *agent, pos diag.Pos, kind, format string, args ...any) finding {
	return finding{diag.Errorf(pos, kind, format, args...).In(a.id), &c.problems}
}

func (c *checker) warn(a *agent, pos diag.Pos, kind, format string, args ...any) finding {
	return finding{diag.Warnf(pos, kind, format, args...).In(a.id), &c.problems}
}

func (f finding) hint(format string, args ...any) { f.into.Add(f.problem.WithHint(format, args...)) }

func (c *checker) knownType(a *agent) {
	if a.unknown && a.label != "" {
		c.fail(a, a.pos, "unknown_type", "there is no node type %q", a.label).
			hint("%s", cmp.Or(diag.DidYouMean(c.types.Suggest(a.name)), "use a known type, or give a newer flow_catalog.json with --catalog"))
	}
}

func (c *checker) references(a *agent) {
	for _, w := range a.wires {
		if w.other == nil {
			c.fail(a, w.pos, "dangling_reference", "%s of %s names %s, which is no node", w.key, a, w.dangling).
				hint("%s", c.poolHint(strings.Trim(w.dangling, `"`)))
		}
	}
	if a.role != cleaner {
		return
	}
	for _, key := range []string{"agents_to_clean", "cleaned_agents"} {
		for _, item := range items(a.config.Get(key)) {
			if name := scalar(item); name != "" && c.byPool[name] == nil {
				c.warn(a, item.Pos, "dangling_reference", "%s of %s names %q, which is no node", key, a, name).hint("%s", c.poolHint(name))
			}
		}
	}
}

func (c *checker) poolHint(name string) string {
	if first := normalise(name) + "_1"; c.byPool[first] != nil {
		return diag.DidYouMean(first)
	}
	return cmp.Or(diag.DidYouMean(c.pools.Suggest(name)), "remove the name, or write a node's id with _ for -")
}

func (c *checker) singletons() {
	seen := map[*agentType]*agent{}
	for _, a := range c.agents {
		if !a.is(singleton) {
			continue
		}
		if earlier := seen[a.agentType]; earlier != nil {
			c.fail(a, a.pos, "singleton", "a flow has only one %s, and there is one on line %d", a.display, earlier.pos.Line).hint("remove one")
			continue
		}
		seen[a.agentType] = a
	}
}

// listed joins the first few of a list that may be very long.
func listed(words []string, separator string) string {
	const most = 12
	if len(words) > most {
		words = append(slices.Clip(words[:most]), "...")
	}
	return strings.Join(words, separator)
}

func wireNames(wires []*wire) string {
	names := make([]string, len(wires))
	for i, w := range wires {
		names[i] = w.name()
	}
	return listed(names, ", ")
}
