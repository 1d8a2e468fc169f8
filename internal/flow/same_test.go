package flow_test

import (
	"testing"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

func TestOnlyPlacesAreNoPartOfAFlowsMeaning(t *testing.T) {
	t.Parallel()
	with := func(line int, name string, value any) *flow.Flow {
		pos := diag.Pos{File: "flow.yaml", Line: line}
		return &flow.Flow{
			Pos: pos, Steps: []*flow.Step{{ID: "b", Needs: []flow.Edge{{From: "a", Pos: pos, Implied: line == 1}}}},
			Context: &flow.ContextServer{Arguments: map[string]any{name: value}},
		}
	}
	if !with(1, "pos", "noun").Same(with(2, "pos", "noun")) {
		t.Error("a flow that has only moved is not the same")
	}
	for _, name := range []string{"pos", "implied"} {
		for _, values := range [][2]any{{"noun", "verb"}, {true, false}, {map[string]int{"x": 1}, map[string]int{"x": 2}}} {
			if with(1, name, values[0]).Same(with(1, name, values[1])) {
				t.Errorf("a flow is the same whether its argument %s is %v or %v", name, values[0], values[1])
			}
		}
	}
}
