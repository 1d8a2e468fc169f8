package armaflow

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

// branch compiles an /if as a condition, two sides and a join.
func (c *compiler) branch(b *block) {
	id := c.do("condition", &flow.Step{Kind: flow.KindCondition, Pos: b.pos, Condition: c.condition(b.arg("expression"))})
	before := c.state
	var sides [2]state
	for i, body := range [][]*block{b.body, b.otherwise} {
		outcome := flow.Edge{From: id, On: c.step(id).Outcomes()[i]}
		c.state = before.clone()
		c.cursor, c.branches = []flow.Edge{outcome}, append(slices.Clip(before.branches), outcome)
		c.blocks(body)
		sides[i] = c.state
	}
	changed := changedAgents(before, sides)
	var ends []flow.Edge
	for i := range sides {
		c.state = sides[i]
		for _, name := range changed {
			c.flush(name) // keep one branch's messages out of the other
		}
		ends = append(ends, c.endOfSide(b.pos)...)
		sides[i] = c.state
	}
	c.state = before
	c.moveTo(flow.Edge{From: c.add(&flow.Step{ID: c.newID("endif", false), Kind: flow.KindJoin, Pos: b.pos, Needs: ends})})
	for _, name := range changed {
		c.agents[name] = c.mergeAgent(name, b.pos, sides)
	}
	c.mergeVariables(b.pos, sides)
}

func changedAgents(before state, sides [2]state) (names []string) {
	for _, side := range sides {
		for name, a := range side.agents {
			if !reflect.DeepEqual(a, before.agents[name]) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// endOfSide gives edges that are taken only if this side was.
func (c *compiler) endOfSide(pos diag.Pos) []flow.Edge {
	if c.leavesBranch(c.cursor) {
		c.do("waited", &flow.Step{Kind: flow.KindJoin, Pos: pos})
	}
	return c.cursor
}

// mergeAgent combines an agent's states from the two sides of a condition. If it took a turn on either side, it gets a
// join step, so that later lines can still wait for it.
func (c *compiler) mergeAgent(name string, pos diag.Pos, sides [2]state) agent {
	before, yes, no := c.agents[name], sides[0].agents[name], sides[1].agents[name]
	if reflect.DeepEqual(yes, no) {
		return yes
	}
	merged := agent{exists: yes.exists || no.exists, life: max(yes.life, no.life), pos: pos, split: pos, open: before.open}
	if yes.life != no.life || yes.lost || no.lost {
		merged.lost = true
		return merged
	}
	join := &flow.Step{Kind: flow.KindJoin, Pos: pos}
	answers := 0
	for _, side := range sides {
		a, entry := side.agents[name], side.branches[len(side.branches)-1]
		last := entry
		if n := len(a.open); n > 0 && c.index[a.open[n-1]] > c.index[entry.From] {
			last = flow.Edge{From: a.open[n-1]}
		}
		if last.From == a.result {
			answers++
		}
		join.Needs = append(join.Needs, last)
	}
	join.ID = c.newID(name+"-result", false)
	c.merges[c.add(join)] = true
	if merged.open = append(slices.Clip(before.open), join.ID); answers == len(sides) {
		merged.result = join.ID
	}
	return merged
}

func (c *compiler) mergeVariables(pos diag.Pos, sides [2]state) {
	merge := func(yes, no variable) variable {
		if yes.split != no.split || yes.value.String() != no.value.String() {
			return variable{split: pos}
		}
		return yes
	}
	yes, no := sides[0], sides[1]
	for _, side := range sides {
		for name := range maps.Keys(side.variables) {
			c.variables[name] = merge(yes.variables[name], no.variables[name])
		}
	}
	if c.allow = merge(yes.allow, no.allow); !slices.Equal(yes.joined, no.joined) {
		c.joined = nil
	}
}

// refuseSplit refuses something whose value depends on a branch that has ended.
func (c *compiler) refuseSplit(at diag.Pos, what string, split diag.Pos) {
	c.refuse(at, "differs_by_branch", fmt.Sprintf("%s depends on which way the condition on line %d goes", what, split.Line),
		"move this line into each branch")
}
