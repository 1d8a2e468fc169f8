package check

import (
	"cmp"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

func (c *checker) cycles() {
	const mostShown = 12
	for _, cycle := range c.graph.Cycles() {
		var ids []string
		for _, i := range cycle[:min(len(cycle), mostShown)] {
			ids = append(ids, c.flow.Steps[i].ID)
		}
		if len(cycle) > mostShown {
			ids = append(ids, "...")
		}
		first, second := c.flow.Steps[cycle[0]], c.flow.Steps[cycle[1%len(cycle)]]
		edge := first.Needs[slices.IndexFunc(first.Needs, func(e flow.Edge) bool { return e.From == second.ID })]
		c.add(diag.Errorf(cmp.Or(edge.Pos, first.Pos), "cycle", "steps wait for each other: %s", strings.Join(append(ids, first.ID), " needs ")).
			WithHint("remove one of these edges (a step without needs follows the one above); to repeat work, use on_redo").In(first.ID))
	}
}
