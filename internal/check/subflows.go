package check

import (
	"cmp"
	"slices"
	"strings"

	"rein/internal/diag"
	"rein/internal/flow"
)

// calls is what is known of the flows that the outermost one can run.
type calls struct {
	root       *flow.Flow
	signatures map[*flow.Flow]signature
	heights    map[*flow.Flow]int // how deep the sub-flows below each one go
	problems   diag.List
}

// signature is what a flow must be given.
type signature struct {
	inputs   *names
	usesTask bool
}

func newCalls(root *flow.Flow) *calls {
	return &calls{root: root, signatures: map[*flow.Flow]signature{}, heights: map[*flow.Flow]int{}}
}

func (c *calls) callee(s *flow.Step) *flow.Flow {
	if s.Subflow == nil {
		return nil
	}
	return c.root.Subflows[s.Subflow.Key]
}

func (c *calls) signature(f *flow.Flow) signature {
	if _, known := c.signatures[f]; !known {
		c.signatures[f] = signature{inputs: inputNames(f), usesTask: f.UsesTask()}
	}
	return c.signatures[f]
}

// nesting reports flows that run themselves, and sub-flows that go too deep.
func (c *calls) nesting() diag.List {
	c.measure([]*flow.Flow{c.root})
	for _, s := range c.root.Steps {
		if sub := c.callee(s); sub != nil && sub != c.root && c.heights[sub] >= flow.MaxSubflowDepth {
			c.problems.Add(diag.Errorf(s.Subflow.Name.Pos, "too_deep", "sub-flows nest deeper than the limit of %d", flow.MaxSubflowDepth).
				WithHint("move the steps of some of them into the flows that run them").In(s.ID))
		}
	}
	return c.problems
}

func (c *calls) measure(path []*flow.Flow) int {
	f := path[len(path)-1]
	height, measured := c.heights[f]
	if measured {
		return height
	}
	for _, s := range f.Steps {
		sub := c.callee(s)
		if first := slices.Index(path, sub); first >= 0 {
			c.problems.Add(recursion(s, path[first:]))
		} else if sub != nil {
			height = max(height, 1+c.measure(append(path, sub)))
		}
	}
	c.heights[f] = height
	return height
}

func recursion(s *flow.Step, flows []*flow.Flow) diag.Problem {
	var names []string
	for _, f := range flows {
		names = append(names, f.Name)
	}
	return diag.Errorf(s.Subflow.Name.Pos, "cycle", "flows run each other: %s", strings.Join(append(names, names[0]), " runs ")).
		WithHint("to repeat work, use on_redo or each").In(s.ID)
}

// call holds what a step passes against what its sub-flow takes.
func (c *checker) call(_ int, s *flow.Step) {
	sub := c.calls.callee(s)
	if sub == nil {
		// An empty key is a name that was not found, which whoever looked has reported.
		if s.Subflow != nil && s.Subflow.Key != "" {
			c.add(diag.Errorf(s.Subflow.Name.Pos, "unknown_flow", "there is no flow %q", s.Subflow.Name.Text).WithHint("`rein list` shows the flows"))
		}
		return
	}
	name, takes, given := s.Subflow.Name, c.calls.signature(sub), map[string]bool{}
	for _, pair := range s.Subflow.With {
		given[pair.Name] = true
		switch {
		case pair.Name == string(flow.FromTask) && !takes.usesTask:
			c.noEffect(pair.Pos, "task", "on "+name.Text+", which never reads it", "remove it, or use {{ task }} in that flow")
		case pair.Name != string(flow.FromTask) && !takes.inputs.has[pair.Name]:
			given[takes.inputs.Suggest(pair.Name)] = true
			c.add(diag.Errorf(pair.Pos, "unknown_input", "%s has no input %q", name.Text, pair.Name).
				WithHint("%s", cmp.Or(takes.inputs.Choose(pair.Name), "it takes no inputs: remove this one")))
		}
	}
	if takes.usesTask && !given[string(flow.FromTask)] {
		c.add(diag.Errorf(name.Pos, "missing_input", "%s needs a task", name.Text).WithHint(`add with: {task: "{{ task }}"}, or any other text`))
	}
	for _, input := range sub.Inputs {
		if input.Default == nil && !given[input.Name] {
			c.add(diag.Errorf(name.Pos, "missing_input", "%s needs the input %q", name.Text, input.Name).WithHint("add it under with"))
		}
	}
}
