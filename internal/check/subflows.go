package check

import (
	"cmp"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

// signature is what a flow must be given.
type signature struct {
	inputs   *names
	usesTask bool
}

// call checks the inputs that a step passes against those that its sub-flow takes. A call that is unknown, cyclic or
// too deep has no sub-flow, and was reported when the flows were linked.
func (c *checker) call(_ int, s *flow.Step) {
	if s.Subflow == nil || c.root.Subflows[s.Subflow.Key] == nil {
		return
	}
	sub := c.root.Subflows[s.Subflow.Key]
	name, takes, given := s.Subflow.Name, c.signatures[sub], map[string]bool{}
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
	c.outermostOnlyKeys(s, sub)
	if takes.usesTask && !given[string(flow.FromTask)] {
		c.add(diag.Errorf(name.Pos, "missing_input", "%s needs a task", name.Text).WithHint(`add with: {task: "{{ task }}"}, or any other text`))
	}
	for _, input := range sub.Inputs {
		if input.Default == nil && !given[input.Name] {
			c.add(diag.Errorf(name.Pos, "missing_input", "%s needs the input %q", name.Text, input.Name).WithHint("add it under with"))
		}
	}
}

// outermostOnlyKeys warns of a sub-flow's keys that only a run's outermost flow can set.
func (c *checker) outermostOnlyKeys(s *flow.Step, sub *flow.Flow) {
	name := s.Subflow.Name
	idle := func(key, hint string) { c.noEffect(name.Pos, name.Text+"'s "+key, "when it runs as a sub-flow", hint) }
	if sub.Worktree && !s.Worktree && !c.root.Worktree {
		idle("worktree", "to keep its work out of your checkout, give this flow worktree: true")
	}
	if sub.Workdir != "" && sub.Workdir != c.root.Workdir {
		idle("workdir", "it works in this flow's folder")
	}
	if sub.Day.Text != "" && sub.Day.Text != "daily" && sub.Day.Text != c.root.Day.Text {
		idle("schedule", "it runs on any day that this flow does")
	}
	if sub.OnLimit != "" && sub.OnLimit != c.root.OnLimit {
		idle("on_limit", "set it in the outermost flow")
	}
}
