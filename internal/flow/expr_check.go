package flow

import (
	"reflect"
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/checker"

	"rein/internal/text/diag"
)

// Check type-checks the expression without running it. Its result must have the type want, which is FieldBool or
// FieldList. typeOf returns the type of a reference, where the zero Field means any type.
func (e *Expr) Check(want FieldType, typeOf func(Ref) Field) diag.List {
	s := e.parse()
	if len(s.problems) > 0 {
		return s.problems
	}
	s.walk(func(node *ast.Node) {
		if n, ok := (*node).(*ast.BinaryNode); ok && slices.Contains([]string{"==", "!=", "in"}, n.Operator) {
			s.checkChoice(n.Left, n.Right, typeOf)
			if n.Operator != "in" {
				s.checkChoice(n.Right, n.Left, typeOf)
			}
		}
	})
	got, err := checker.Check(s.tree, s.bind(nil, func(ref Ref) any { return signatureOf(typeOf(ref)) }))
	switch {
	case err != nil:
		s.problems.Add(s.problem("type_mismatch", err).
			WithHint("compare like with like; inputs and step texts are texts, which int() and float() turn into numbers"))
	case got.Kind() == reflect.Interface:
	case want == FieldBool && got.Kind() != reflect.Bool:
		s.problems.Add(diag.Errorf(e.Pos, "not_boolean", "the condition gives %s, not true or false", describeType(got)).
			WithHint(`compare it with something, as in a.risk == "high" or len(a.areas) > 0`))
	case want == FieldList && got.Kind() != reflect.Slice:
		s.problems.Add(diag.Errorf(e.Pos, "not_a_list", "each gives %s, not a list", describeType(got)).
			WithHint(`declare a list in the step's output, or split a text, as in split(a.text, "\n")`))
	}
	return s.problems
}

// checkChoice reports each string literal that is compared with a choice field but is not one of its choices.
func (s *syntax) checkChoice(subject, other ast.Node, typeOf func(Ref) Field) {
	r := readingOf(subject)
	if r == nil {
		return
	}
	field := typeOf(r.ref)
	if field.Type != FieldChoice {
		return
	}
	words := []ast.Node{other}
	if list, ok := other.(*ast.ArrayNode); ok {
		words = list.Nodes
	}
	for _, node := range words {
		if word, ok := node.(*ast.StringNode); ok && !slices.Contains(field.Choices, word.Value) {
			s.problems.Add(diag.Errorf(s.at(word.Location().From), "impossible_choice", "%s is never %q", r.ref, word.Value).
				WithHint("%s", diag.Choose(word.Value, field.Choices)))
		}
	}
}

func signatureOf(field Field) any {
	switch field.Type {
	case FieldText, FieldChoice:
		return new(func() string)
	case FieldNumber:
		return new(func() int) // every numeric operator accepts an int
	case FieldBool:
		return new(func() bool)
	case FieldList:
		return new(func() []any)
	default:
		return new(func() any)
	}
}

func describeType(t reflect.Type) string {
	return describe(map[reflect.Kind]any{
		reflect.String: "", reflect.Bool: false, reflect.Int: 0, reflect.Float64: 0,
		reflect.Slice: []any{}, reflect.Map: t, reflect.Struct: t,
	}[t.Kind()])
}
