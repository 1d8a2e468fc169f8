package armaflow

import (
	"maps"
	"slices"

	"rein/internal/flow"
)

// state is what is known at one line of the script, on one way through its branches.
type state struct {
	cursor    []flow.Edge     // the script is here once these are taken
	done      map[string]bool // the steps that have ended by then
	branches  []flow.Edge     // the outcomes that lead here, outermost first
	agents    map[string]agent
	variables map[string]variable
	allow     variable // the folders of the latest /allow, with NULs between them
	joined    []word   // the agents whose results the next /chain gets
}

func (s state) clone() state {
	s.done, s.agents, s.variables = maps.Clone(s.done), maps.Clone(s.agents), maps.Clone(s.variables)
	return s
}

// after gives the fewest edges that follow both the cursor and the steps.
func (c *compiler) after(ids ...string) []flow.Edge {
	edges := slices.Clone(c.cursor)
	for _, id := range ids {
		if !c.done[id] {
			edges = append(edges, flow.Edge{From: id})
		}
	}
	return c.fewest(edges)
}

func (c *compiler) fewest(edges []flow.Edge) []flow.Edge {
	implied := map[flow.Edge]bool{}
	for _, edge := range edges {
		c.climb(edge.From, func(e flow.Edge) bool {
			e = flow.Edge{From: e.From, On: e.On}
			fresh := !implied[e]
			implied[e] = true
			return fresh && !c.done[e.From]
		})
	}
	return slices.DeleteFunc(edges, func(e flow.Edge) bool {
		spare := implied[e]
		implied[e] = true
		return spare
	})
}

// climb visits a step's incoming edges, and continues upstream wherever visit returns true. It stops at a merge, which
// may start on any one edge, so no step above it is known to have ended.
func (c *compiler) climb(id string, visit func(flow.Edge) bool) {
	if c.merges[id] {
		return
	}
	for _, edge := range c.step(id).Needs {
		if visit(edge) {
			c.climb(edge.From, visit)
		}
	}
}

func (c *compiler) moveTo(edges ...flow.Edge) {
	c.cursor = edges
	mark := func(e flow.Edge) bool {
		fresh := !c.done[e.From]
		c.done[e.From] = true
		return fresh
	}
	for _, edge := range edges {
		if !c.together && mark(edge) {
			c.climb(edge.From, mark)
		}
	}
}

// await makes the following lines wait until the given steps have ended.
func (c *compiler) await(ids ...string) { c.moveTo(c.after(ids...)...) }

// add lists a step whose edges are set.
func (c *compiler) add(s *flow.Step) string {
	c.index[s.ID] = len(c.flow.Steps)
	c.flow.Steps = append(c.flow.Steps, s)
	return s.ID
}

// start adds a step that the script does not wait for. It follows the cursor, the
// given steps and those that it reads.
func (c *compiler) start(s *flow.Step, ids ...string) string {
	s.Needs = c.after(append(ids, stepsIn(s.Refs())...)...)
	s.NeedsAll = c.leavesBranch(s.Needs)
	return c.add(s)
}

// do adds a step that the script waits for.
func (c *compiler) do(stem string, s *flow.Step) string {
	s.ID = c.newID(stem, false)
	c.moveTo(flow.Edge{From: c.start(s)})
	return s.ID
}

// leavesBranch reports whether an edge comes from before the branch, and so would
// start a step whichever way the condition went.
func (c *compiler) leavesBranch(edges []flow.Edge) bool {
	return len(c.branches) > 0 && slices.ContainsFunc(edges, func(e flow.Edge) bool {
		return c.index[e.From] < c.index[c.branches[len(c.branches)-1].From]
	})
}

func stepsIn(refs []flow.Ref) (ids []string) {
	for _, ref := range refs {
		if ref.Source == flow.FromStep {
			ids = append(ids, ref.Name)
		}
	}
	return ids
}

func (c *compiler) parallel(b *block) {
	from, joined, outer := c.cursor, c.joined, c.together
	ends, left := slices.Clone(from), joined
	c.together = true
	for _, member := range b.body {
		c.cursor, c.joined = from, joined
		c.blocks([]*block{member})
		ends = append(ends, c.cursor...)
		if !slices.Equal(c.joined, joined) {
			left = c.joined
		}
	}
	c.together, c.joined = outer, left
	c.moveTo(c.fewest(ends)...)
}
