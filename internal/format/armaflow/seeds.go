package armaflow

import (
	"slices"
	"strconv"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

// life distinguishes successive agents of one name, since an agent can be killed and spawned again.
type life struct {
	name   string
	number int
}

type seed struct {
	flow.Seed
	branches []flow.Edge
	steps    int // the number of steps compiled before its line
}

// opener is the first turn of a conversation. Each branch can have its own.
type opener struct {
	life
	step     *flow.Step
	branches []flow.Edge
}

var seedRoles = []string{"user", "assistant", "system"}

func (c *compiler) seed(l *line) {
	file, role := l.arg("file"), l.arg("role")
	if !c.has(l, `NAME ROLE "TEXT"`, "target", "role") || file.text == "" && !c.has(l, `NAME ROLE "TEXT"`, "content") {
		return
	}
	if !slices.Contains(seedRoles, role.text) {
		c.refuse(role.pos, "bad_value", "there is no role "+strconv.Quote(role.text), diag.Choose(role.text, seedRoles))
	}
	text := c.template(l.arg("content"), warily)
	if file.text != "" && c.inside(file) {
		text = flow.Paragraphs(text, flow.Template{Parts: []flow.Part{{Ref: &flow.Ref{Source: flow.FromFile, Name: file.text, Pos: file.pos}}}})
	}
	if name, ok := c.named(l.arg("target")); ok {
		of := life{name, c.agents[name].life}
		c.seeds[of] = append(c.seeds[of], seed{flow.Seed{Role: role.text, Text: text, Pos: l.pos}, c.branches, len(c.flow.Steps)})
	}
}

// open notes a first turn, and returns the steps that its seeds so far read.
func (c *compiler) open(of life, s *flow.Step) (ids []string) {
	c.openers = append(c.openers, opener{of, s, c.branches})
	for _, one := range c.seeds[of] {
		if within, _ := relate(c.branches, one.branches); within {
			ids = append(ids, stepsIn(one.Text.Refs())...)
		}
	}
	return ids
}

// attachSeeds attaches every seed to its agent's first turn, wherever the /seed line is.
func (c *compiler) attachSeeds() {
	for _, first := range c.openers {
		for _, one := range c.seeds[first.life] {
			switch within, apart := relate(first.branches, one.branches); {
			case within && one.steps > c.index[first.step.ID] && len(stepsIn(one.Text.Refs())) > 0:
				c.refuse(one.Pos, "not_upstream", "this seed reads a result, and the first turn of "+first.name+" starts before it",
					"move the seed above the agent's task, or send the text with /msg")
			case within:
				first.step.Agent.Seed = append(first.step.Agent.Seed, one.Seed)
			case !apart:
				c.refuse(one.Pos, "differs_by_branch", "this seed is in a branch, and the first turn of "+first.name+" is not",
					"move the seed out of the branch, or the agent's first message into it")
			}
		}
	}
}

// relate says whether a place is within a branch, or on the other side of a condition.
func relate(place, branch []flow.Edge) (within, apart bool) {
	for i, outcome := range branch {
		if i == len(place) || place[i] != outcome {
			return false, i < len(place) && place[i].From == outcome.From
		}
	}
	return true, false
}
