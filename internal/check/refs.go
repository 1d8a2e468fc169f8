package check

import (
	"slices"
	"strconv"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

// scope is what a template or an expression can read.
type scope struct {
	step int  // the step that reads it, or afterAll once the steps are done
	item bool // there is an item
	own  bool // the step has its own result already
}

const afterAll = -1

func (c *checker) refs(i int, s *flow.Step) {
	before := scope{step: i, item: s.HasItems()}
	c.expression(s.Each, flow.FieldList, scope{step: i})
	c.expression(s.If, flow.FieldBool, before)
	c.expression(s.Condition, flow.FieldBool, before)

	work := *s
	work.Redo = nil
	for _, template := range work.Templates() {
		c.readAll(template.Refs(), before)
	}
	if s.Agent != nil {
		c.readAll(c.flow.Instructions.Refs(), before)
	}
	if s.Redo != nil {
		c.readAll(s.Redo.Template.Refs(), scope{step: i, item: s.HasItems(), own: true})
	}
}

func (c *checker) closingRefs() { c.readAll(c.flow.ClosingRefs(), scope{step: afterAll}) }

// typedSource is an expression's text, and the type that it must give.
type typedSource struct {
	source string
	want   flow.FieldType
}

func (c *checker) expression(e *flow.Expr, want flow.FieldType, in scope) {
	if e == nil || c.sound[typedSource{e.Source, want}] {
		return
	}
	refs, problems := e.Refs(), e.Check(want, c.typeOf)
	c.readAll(refs, in)
	c.problems.Add(problems...)
	// Checking types is slow, and the round means the same everywhere.
	if len(problems) == 0 && !slices.ContainsFunc(refs, func(ref flow.Ref) bool { return ref.Source != flow.FromRound }) {
		c.sound[typedSource{e.Source, want}] = true
	}
}

func (c *checker) readAll(refs []flow.Ref, in scope) {
	for _, ref := range refs {
		switch {
		case ref.Source == flow.FromStep:
			c.readStep(ref, in)
		case ref.Source == flow.FromFile || ref.Source == flow.FromNotes:
			c.insideWorkFolder(flow.Literal(ref.Name, ref.Pos))
		case ref.Source == flow.FromItem && !in.item:
			c.add(diag.Errorf(ref.Pos, "item_outside_each", "there is no item here").
				WithHint("item is one of the list that a step's each gives; every step that reads it needs each or fanout"))
		case ref.Source == flow.FromInput && !c.inputs.has[ref.Name]:
			c.add(diag.Errorf(ref.Pos, "unknown_input", "the flow has no input %q", ref.Name).
				WithHint("declare it under the flow's inputs").OrSuggest(c.inputs.Suggest(ref.Name)))
		}
	}
}

func (c *checker) readStep(ref flow.Ref, in scope) {
	i, from := c.find(ref.Name, ref.Pos)
	if from == nil || len(ref.Path) == 0 {
		return
	}
	switch {
	case in.step == afterAll || i == in.step && in.own:
	case i == in.step:
		c.add(diag.Errorf(ref.Pos, "not_upstream", "%s cannot read its own result", from.ID).
			WithHint("read a step that comes before it; a gate's command has the step's text in {file}"))
	case !c.graph.Upstream(i, in.step):
		c.add(c.notUpstream(i, in.step, ref.Pos))
	}
	from = c.offering(from)
	field, declared := part(from, ref.Path[0])
	if !declared {
		c.add(diag.Errorf(ref.Pos, "unknown_field", "%s has no field %q", from.ID, ref.Path[0]).WithHint("%s", fieldHint(from, ref.Path[0])))
	} else if _, fits := follow(field, ref.Path[1:]); !fits {
		c.add(diag.Errorf(ref.Pos, "unknown_field", "%s reaches inside a value that has no such part", ref).
			WithHint("a list has numbered items, from [0], and only a json field has keys"))
	}
}

func (c *checker) notUpstream(from, reader int, pos diag.Pos) diag.Problem {
	source, step := c.flow.Steps[from].ID, c.flow.Steps[reader].ID
	problem := diag.Errorf(pos, "not_upstream", "%s is not upstream of %s, so it may not have run yet", source, step)
	if c.graph.Upstream(reader, from) {
		return problem.WithHint("%s runs after %s: change their order", source, step)
	}
	return problem.WithHint("add %s to the needs of %s", source, step)
}

// itemsField is the list in ID.items, whose items have keys.
var itemsField = flow.Field{Name: flow.PartItems, Type: flow.FieldList}

// offering returns a copy of s in which a sub-flow step has the fields of its flow's last step, since it passes those
// on.
func (c *checker) offering(s *flow.Step) *flow.Step {
	offered := *s
	offered.Output = c.root.FieldsOf(s)
	return &offered
}

// part returns the type of a step's named part or field, and whether the step has it.
func part(s *flow.Step, name string) (flow.Field, bool) {
	switch name {
	case flow.PartText, flow.PartFile:
		return flow.Field{Type: flow.FieldText}, true
	case flow.PartStatus:
		statuses := []string{"ok", "failed", "skipped", "unreached", "cancelled", "pending", "running", "waiting"}
		return flow.Field{Type: flow.FieldChoice, Choices: statuses}, true
	case flow.PartItems:
		return itemsField, s.HasItems()
	}
	if i := slices.IndexFunc(s.Fields(), func(f flow.Field) bool { return f.Name == name }); i >= 0 && !s.HasItems() {
		return s.Fields()[i], true
	}
	return flow.Field{Type: flow.FieldJSON}, name == flow.PartJSON
}

// follow returns the type of the value at path inside a field, and whether that path can exist.
func follow(field flow.Field, path []string) (flow.Field, bool) {
	switch {
	case len(path) == 0:
		return field, true
	case field.Type != flow.FieldList:
		return flow.Field{}, field.Type.IsJSON() || field.Type == ""
	}
	if _, err := strconv.Atoi(path[0]); err != nil || field.Name == itemsField.Name {
		return flow.Field{}, err == nil
	}
	return flow.Field{Type: flow.FieldText}, len(path) == 1
}

func fieldHint(s *flow.Step, name string) string {
	known := []string{flow.PartText, flow.PartFile, flow.PartStatus}
	for _, field := range s.Fields() {
		known = append(known, field.Name)
	}
	switch {
	case s.HasItems() && slices.Contains(known, name):
		return "each of its items has that field: read " + s.ID + ".items"
	case s.HasItems():
		return diag.Choose(name, []string{flow.PartText, flow.PartFile, flow.PartStatus, flow.PartItems})
	case name == flow.PartItems:
		return "only a step with each or fanout has items"
	case diag.Suggest(name, known) == "" && (s.Kind == flow.KindAgent || s.Kind == flow.KindRun):
		return "declare it under that step's output, or " + diag.Choose(name, known)
	default:
		return diag.Choose(name, known)
	}
}

// typeOf describes the value of a reference; the zero Field is a value of any type.
func (c *checker) typeOf(ref flow.Ref) flow.Field {
	switch ref.Source {
	case flow.FromRound:
		return flow.Field{Type: flow.FieldNumber}
	case flow.FromTask, flow.FromInput, flow.FromRun:
		return flow.Field{Type: flow.FieldText}
	case flow.FromStep:
		if i, found := c.graph.Index(ref.Name); found {
			if field, declared := part(c.offering(c.flow.Steps[i]), ref.Path[0]); declared {
				field, _ = follow(field, ref.Path[1:])
				return field
			}
		}
	}
	return flow.Field{}
}
