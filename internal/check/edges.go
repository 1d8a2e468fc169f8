package check

import (
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

func (c *checker) edges(_ int, s *flow.Step) {
	for _, edge := range s.Needs {
		_, from := c.find(edge.From, edge.Pos)
		if from == nil {
			continue
		}
		switch outcomes := from.Outcomes(); {
		case edge.On == flow.Failed && from.Kind == flow.KindFail:
			c.add(diag.Errorf(edge.Pos, "dead_edge", "%s.failed is never taken: a fail step ends the run", from.ID).
				WithHint("do this work before the fail step, or use a run step that exits with 1"))
		case edge.On == "" && len(outcomes) > 0:
			c.add(missingOutcome(edge, outcomes))
		case edge.On != "" && edge.On != flow.Failed && !slices.Contains(outcomes, edge.On):
			c.add(diag.Errorf(edge.Pos, "unknown_outcome", "%s has no outcome %q", from.ID, edge.On).
				WithHint("%s", outcomeHint(from, edge.On)))
		}
	}
}

func missingOutcome(edge flow.Edge, outcomes []string) diag.Problem {
	edges := edge.From + "." + strings.Join(outcomes, " or "+edge.From+".")
	if edge.Implied {
		return diag.Errorf(edge.Pos, "missing_outcome", "the step follows %s, which has outcomes, without saying which one", edge.From).
			WithHint("add needs: %s", edges)
	}
	return diag.Errorf(edge.Pos, "missing_outcome", "%s has outcomes, so an edge from it names one", edge.From).WithHint("write %s", edges)
}

func outcomeHint(from *flow.Step, outcome string) string {
	known := append(slices.Clone(from.Outcomes()), flow.Failed)
	if len(known) == 1 && diag.Suggest(outcome, known) == "" {
		return "write " + from.ID + " for its success, or " + from.ID + ".failed"
	}
	return diag.Choose(outcome, known)
}
