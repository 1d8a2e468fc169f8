package check

import (
	"slices"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

// reachability reports the steps whose edges can never be taken. It omits steps that merely follow such a step, since
// fixing the first fixes them too.
func (c *checker) reachability() {
	for _, s := range c.flow.Steps {
		if cause, hint := c.neverStarts(s); cause != "" {
			c.add(diag.Errorf(s.Pos, "unreachable", "%s can never start: %s", s.ID, cause).WithHint("%s", hint).In(s.ID))
		}
	}
}

func (c *checker) neverStarts(s *flow.Step) (cause, hint string) {
	open, taken := 0, map[string]string{}
	for _, edge := range s.Needs {
		if other, seen := taken[edge.From]; s.NeedsAll && seen && other != edge.On {
			return "it needs two results of " + edge.From + ", which has only one", "remove one of the two edges"
		}
		taken[edge.From] = edge.On
		if why, remedy := c.neverTaken(edge); why == "" {
			open++
		} else {
			cause, hint = why, remedy
		}
	}
	if open > 0 && !s.NeedsAll {
		return "", ""
	}
	return cause, hint
}

func (c *checker) neverTaken(edge flow.Edge) (cause, hint string) {
	i, found := c.graph.Index(edge.From)
	if !found {
		return "", ""
	}
	from := c.flow.Steps[i]
	if from.Kind == flow.KindFail && from.If == nil && !from.HasItems() && edge.On == "" {
		return "it follows " + from.ID + ", which always ends the run", "give the fail step an if, or give this step other needs"
	}
	constants := []string{"true", "false"}
	if test := from.Condition; test != nil && slices.Contains(constants, test.Source) && slices.Contains(constants, edge.On) && edge.On != test.Source {
		return from.ID + " is always " + test.Source, "give the condition something to decide"
	}
	return "", ""
}
