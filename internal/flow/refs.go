package flow

import "slices"

// Refs lists every reference in the step's templates and expressions.
func (s *Step) Refs() []Ref {
	return slices.Concat(s.If.Refs(), s.Each.Refs(), s.Condition.Refs(), refsOf(s.Templates()))
}

// Templates lists every template of the step, those of its gates included.
func (s *Step) Templates() []Template {
	all := append(make([]Template, 0, 16), s.Text, s.Show, s.Data) // Most are empty, so they are gathered on the stack.
	all = s.Agent.appendTemplates(append(append(all, values(s.Env)...), s.Run.Templates()...))
	for i := range s.Gates {
		all = append(all, s.Gates[i].Templates()...)
	}
	if s.Redo != nil {
		all = append(all, s.Redo.Template)
	}
	if s.Subflow != nil {
		all = append(all, values(s.Subflow.With)...)
	}
	if s.Media != nil {
		all = append(all, s.Media.Ask, s.Media.Path)
	}
	if w := s.Write; w != nil {
		all = append(all, w.Path)
		if w.Content != nil {
			all = append(all, *w.Content)
		}
	}
	return append([]Template(nil), slices.DeleteFunc(all, Template.Empty)...)
}

func (a *Agent) appendTemplates(all []Template) []Template {
	if a == nil {
		return all
	}
	all = append(all, a.Prompt, a.RoleText, a.Fragments, a.RoleFragment)
	all = append(append(all, a.Protect...), a.Allow...)
	if a.Writes != nil {
		all = append(all, *a.Writes...)
	}
	for _, seed := range a.Seed {
		all = append(all, seed.Text)
	}
	return all
}

// Templates lists the templates of the command, which may be nil.
func (c *Command) Templates() []Template {
	if c == nil {
		return nil
	}
	all := slices.Concat([]Template{c.Script, c.Dir}, c.Argv)
	if c.Stdin != nil {
		all = append(all, *c.Stdin)
	}
	return all
}

// Templates lists the templates of the commands of the gate, which may be nil.
func (g *Gate) Templates() []Template {
	if g == nil {
		return nil
	}
	all := g.Command.Templates()
	if g.Cold != nil {
		all = append(all, g.Cold.Command.Templates()...)
	}
	return all
}

// ClosingRefs lists the references that are read when the steps are done: those
// of the result, the commit's message and the invariants' gates.
func (f *Flow) ClosingRefs() []Ref {
	refs := append(f.Result.Refs(), f.Commit.Refs()...)
	for _, invariant := range f.Promises.Invariants {
		refs = append(refs, refsOf(invariant.Gate.Templates())...)
	}
	return refs
}

// UsesTask reports whether anything in the flow, its sub-flows apart, reads the task.
func (f *Flow) UsesTask() bool {
	isTask := func(r Ref) bool { return r.Source == FromTask }
	return slices.ContainsFunc(f.Instructions.Refs(), isTask) || slices.ContainsFunc(f.ClosingRefs(), isTask) ||
		slices.ContainsFunc(f.Steps, func(s *Step) bool { return slices.ContainsFunc(s.Refs(), isTask) })
}

func values(pairs []Pair) []Template {
	templates := make([]Template, len(pairs))
	for i, pair := range pairs {
		templates[i] = pair.Value
	}
	return templates
}

func refsOf(templates []Template) []Ref {
	var refs []Ref
	for _, t := range templates {
		refs = append(refs, t.Refs()...)
	}
	return refs
}
