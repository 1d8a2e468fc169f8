package check

import (
	"rein/internal/flow"
	"rein/internal/text/diag"
)

// items checks that a step can have the items that it asks for.
func (c *checker) items(_ int, s *flow.Step) {
	switch {
	case s.Each != nil && s.Fanout:
		c.add(diag.Errorf(s.Each.Pos, "conflicting_keys", "a step takes its items from each or from fanout, not both").WithHint("keep one"))
	case s.Fanout && len(s.Needs) == 0:
		c.add(diag.Errorf(s.Pos, "conflicting_keys", "fanout takes its items from the step's input, and this step needs no other").
			WithHint("put before it a step that writes one line with a | for each item"))
	case s.HasItems() && len(s.Outcomes()) > 0:
		c.add(diag.Errorf(s.Pos, "conflicting_keys", "a step with items cannot choose one outcome").
			WithHint("use if to skip items, or put the choice in a sub-flow that runs for each item"))
	}
}
