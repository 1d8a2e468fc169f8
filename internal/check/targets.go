package check

import (
	"rein/internal/flow"
	"rein/internal/text/diag"
)

// targets checks the steps that a step names outside its edges.
func (c *checker) targets(i int, s *flow.Step) {
	if s.Redo != nil && s.Redo.Target != "" {
		if target, found := c.find(s.Redo.Target, s.Redo.Pos); found != nil && target != i && !c.graph.Upstream(target, i) {
			c.add(diag.Errorf(s.Redo.Pos, "not_upstream", "work cannot be sent back to %s, which is not upstream of %s", found.ID, s.ID).
				WithHint("name this step, or one that leads to it"))
		}
	}
	if s.Stop.Text != "" {
		c.stopTarget(i, s)
	}
	if s.Agent == nil {
		return
	}
	for _, id := range s.Agent.Reports {
		if from, found := c.find(id, s.Pos); found != nil && !c.graph.Upstream(from, i) {
			c.add(c.notUpstream(from, i, s.Pos))
		}
	}
	if s.Agent.Continues.Text != "" {
		c.continuesTarget(i, s)
	}
}

func (c *checker) stopTarget(i int, s *flow.Step) {
	switch target, found := c.find(s.Stop.Text, s.Stop.Pos); {
	case found == nil:
	case target == i:
		c.add(diag.Errorf(s.Stop.Pos, "bad_target", "a step cannot stop itself").WithHint("name a step of another branch; to end the run, use fail"))
	case !c.takesFirst && c.graph.Upstream(target, i):
		c.add(diag.Warnf(s.Stop.Pos, "no_effect", "%s is over before this step can stop it", found.ID).
			WithHint("give this step needs that do not wait for %s", found.ID))
	}
}

func (c *checker) continuesTarget(i int, s *flow.Step) {
	named := s.Agent.Continues
	switch target, found := c.find(named.Text, named.Pos); {
	case found == nil:
	case found.Agent == nil:
		c.add(diag.Errorf(named.Pos, "bad_target", "%s is not an agent step, so it has no conversation", found.ID).WithHint("name an agent step"))
	case found.HasItems():
		c.add(diag.Errorf(named.Pos, "bad_target", "%s has a conversation for each of its items", found.ID).
			WithHint("continue a step that has no items, or read {{ %s.text }}", found.ID))
	case !c.graph.Upstream(target, i):
		c.add(c.notUpstream(target, i, named.Pos))
	case c.providerName(found) != c.providerName(s):
		c.add(diag.Errorf(named.Pos, "bad_target", "%s talks to another provider, whose conversation this one cannot carry on", found.ID).
			WithHint("give both steps the same provider"))
	}
}
