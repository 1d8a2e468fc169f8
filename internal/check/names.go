package check

import (
	"slices"
	"strings"
	"unicode"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

// names is a set that can suggest its members.
type names struct {
	diag.Speller
	has map[string]bool
}

func inputNames(f *flow.Flow) *names {
	n := &names{has: map[string]bool{}}
	for _, input := range f.Inputs {
		n.Words, n.has[input.Name] = append(n.Words, input.Name), true
	}
	return n
}

func (c *checker) inputNames() {
	seen := map[string]bool{}
	for _, input := range c.flow.Inputs {
		switch {
		case input.Name == string(flow.FromTask):
			c.add(diag.Errorf(input.Pos, "reserved_name", "an input cannot be called task").
				WithHint("every flow has {{ task }} without declaring it; remove the input, or rename it"))
		case input.Name == "" || strings.Contains(input.Name, "="):
			c.add(diag.Errorf(input.Pos, "bad_name", "%q cannot be given as --input NAME=VALUE", input.Name).WithHint("rename it"))
		case seen[input.Name]:
			c.add(diag.Errorf(input.Pos, "duplicate_name", "the input %q is declared twice", input.Name).WithHint("keep one"))
		}
		seen[input.Name] = true
	}
}

func (c *checker) stepNames(i int, s *flow.Step) {
	switch first, _ := c.graph.Index(s.ID); {
	case first != i:
		c.add(diag.Errorf(s.Pos, "duplicate_id", "two steps have the id %q", s.ID).
			WithHint("the first is on line %d; give one of them an id of its own", c.flow.Steps[first].Pos.Line))
	case flow.IsReserved(s.ID):
		c.add(diag.Errorf(s.Pos, "reserved_name", "%q is a built-in name, so it cannot be a step's id", s.ID).
			WithHint("give the step an id other than: %s", strings.Join(flow.ReservedIDs, ", ")))
	case strings.Trim(s.ID, ".") == "" || strings.ContainsAny(s.ID, `/\[]`) || strings.ContainsFunc(s.ID, unicode.IsControl):
		c.add(diag.Errorf(s.Pos, "bad_name", "%q cannot be a step's id, which is part of paths such as tasks[2]/review", s.ID).
			WithHint("give the step an id of letters, digits, - and _"))
	}
	c.fieldNames(s.Output)
	c.choiceNames(s.Choices, s.Pos)
	if slices.Contains(s.Choices, flow.Failed) {
		c.add(diag.Errorf(s.Pos, "reserved_name", "a choice cannot be called failed, which is the edge of a rejection").WithHint("rename the choice"))
	}
	for _, variable := range s.Env {
		if variable.Name == "" || strings.ContainsAny(variable.Name, "=\x00") {
			c.add(diag.Errorf(variable.Pos, "bad_name", "%q cannot be the name of an environment variable", variable.Name).WithHint("write NAME: value"))
		}
	}
}

func (c *checker) fieldNames(fields []flow.Field) {
	seen := map[string]bool{}
	for _, field := range fields {
		switch {
		case slices.Contains(flow.ReservedFields, field.Name):
			c.add(diag.Errorf(field.Pos, "reserved_name", "every step has a part called %s, so a field cannot be", field.Name).
				WithHint("give the field a name other than: %s", strings.Join(flow.ReservedFields, ", ")))
		case seen[field.Name]:
			c.add(diag.Errorf(field.Pos, "duplicate_name", "the field %q is declared twice", field.Name).WithHint("keep one"))
		case field.Type == flow.FieldChoice && len(field.Choices) == 0:
			c.add(diag.Errorf(field.Pos, "bad_value", "the field %q allows no word at all", field.Name).
				WithHint("list the allowed words, or write list for a list of texts"))
		}
		seen[field.Name] = true
		c.choiceNames(field.Choices, field.Pos)
	}
}

func (c *checker) choiceNames(choices []string, pos diag.Pos) {
	seen := map[string]bool{}
	for _, choice := range choices {
		if choice == "" {
			c.add(diag.Errorf(pos, "bad_name", "a choice is empty").WithHint("give it a word"))
		} else if seen[choice] {
			c.add(diag.Errorf(pos, "duplicate_name", "the choice %q is listed twice", choice).WithHint("keep one"))
		}
		seen[choice] = true
	}
}
