package flow

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"rein/internal/text/diag"
	"rein/internal/text/limits"
)

// reading is a name in an expression together with the constant keys that follow it, such as plan.areas[0]. It replaces
// those nodes in the syntax tree with a single constant.
type reading struct {
	keys   []string
	offset int  // in characters
	orNil  bool // it is the left operand of ??, so a missing key is not an error
	ref    Ref
}

// syntax is a parsed expression.
type syntax struct {
	*Expr
	tree      *parser.Tree
	variables []string // declared with let
	readings  []*reading
	problems  diag.List
}

type visitor func(*ast.Node)

func (v visitor) Visit(node *ast.Node) { v(node) }

const idHint = `write steps["ID"].text for an id that has a hyphen or is a word of the language, such as in or not`

func (e *Expr) parse() *syntax {
	s := &syntax{Expr: e}
	if TooDeep(e.Source) {
		s.problems.Add(diag.Errorf(e.Pos, "too_deep", "the expression nests more than %d deep", limits.Nesting).WithHint("make it simpler"))
		return s
	}
	tree, err := parser.Parse(e.Source)
	if err != nil {
		problem := s.problem("bad_expression", err).WithHint("write it as in a.risk == \"high\"; " + idHint)
		if strings.Contains(e.Source, "{{") {
			problem = diag.Errorf(e.Pos, "bad_expression", "an expression is not a template").WithHint("leave out the {{ and }}")
		}
		s.problems.Add(problem)
		return s
	}
	s.tree = tree
	s.walk(s.noteNames)
	s.walk(s.gather)
	s.walk(s.resolve)
	return s
}

func (s *syntax) walk(visit visitor) { ast.Walk(&s.tree.Node, visit) }

func (s *syntax) at(offset int) diag.Pos {
	if s.Pos.Column == 0 {
		return s.Pos
	}
	source := []rune(s.Source)
	return s.Pos.After(string(source[:min(max(offset, 0), len(source))]))
}

// problem converts an error of the expression library into a diagnostic at its position in the file.
func (s *syntax) problem(kind string, err error) diag.Problem {
	if placed, ok := errors.AsType[*file.Error](err); ok {
		return diag.Errorf(s.at(placed.From), kind, "%s", placed.Message)
	}
	return diag.Errorf(s.Pos, kind, "%v", err)
}

func (s *syntax) refuse(node ast.Node, message, hint string) {
	s.problems.Add(diag.Errorf(s.at(node.Location().From), "bad_expression", "%s", message).WithHint("%s", hint))
}

// noteNames finds the names that are not references, and refuses functions whose
// result could differ when a run is resumed.
func (s *syntax) noteNames(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.VariableDeclaratorNode:
		s.variables = append(s.variables, n.Name)
	case *ast.CallNode:
		if name, ok := n.Callee.(*ast.IdentifierNode); ok {
			s.variables = append(s.variables, name.Value)
		}
		s.refuse(n, "there is no function "+n.Callee.String(), `use expr-lang's functions and operators, as in len(a.list) or a.text contains "x"`)
	case *ast.BuiltinNode:
		switch n.Name {
		case "now", "values", "toPairs":
			s.refuse(n, n.Name+"() could give another result when the run is resumed", "work the value out in a run step")
		case "keys":
			ast.Patch(node, &ast.BuiltinNode{Name: "sort", Arguments: []ast.Node{n}})
		}
	}
}

// gather folds each name and its keys into a reading. The parser shares nodes, as in a < b < c, so adding a key makes a
// new reading instead of modifying the old one.
func (s *syntax) gather(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		if !slices.Contains(s.variables, n.Value) {
			ast.Patch(node, &ast.ConstantNode{Value: &reading{keys: []string{n.Value}, offset: n.Location().From}})
		}
	case *ast.MemberNode:
		r := readingOf(n.Node)
		key, constant := constantKey(n.Property)
		if r != nil && constant && !n.Method && (!n.Optional || len(r.keys) < headLength(r.keys[0])) {
			ast.Patch(node, &ast.ConstantNode{Value: &reading{keys: append(slices.Clone(r.keys), key), offset: r.offset}})
		}
	case *ast.BinaryNode:
		if r := readingOf(n.Left); r != nil && n.Operator == "??" {
			r.orNil = true
		}
	}
}

func (s *syntax) resolve(node *ast.Node) {
	r := readingOf(*node)
	if r == nil || slices.Contains(s.readings, r) {
		return
	}
	ref, err := refOf(r.keys)
	if err != nil {
		problem := diag.Errorf(s.at(r.offset), "bad_expression", "%s is not a value", strings.Join(r.keys, ".")).WithHint("%v", err)
		if !IsReserved(r.keys[0]) {
			problem.Hint += "; put a text in quotes; " + idHint
		}
		s.problems.Add(problem)
		return
	}
	ref.Pos = s.at(r.offset)
	r.ref, s.readings = ref, append(s.readings, r)
}

func readingOf(node ast.Node) *reading {
	if constant, ok := node.(*ast.ConstantNode); ok {
		r, _ := constant.Value.(*reading)
		return r
	}
	return nil
}

func constantKey(node ast.Node) (string, bool) {
	switch n := node.(type) {
	case *ast.StringNode:
		return n.Value, true
	case *ast.IntegerNode:
		return strconv.Itoa(n.Value), true
	default:
		return "", false
	}
}

// Refs lists the expression's references in order. It returns nil if e is nil or does not parse.
func (e *Expr) Refs() []Ref {
	if e == nil {
		return nil
	}
	var refs []Ref
	for _, r := range e.parse().readings {
		refs = append(refs, r.ref)
	}
	return refs
}

// TooDeep reports whether the brackets of an expression or a script nest deeper than limits.Nesting. It also counts
// brackets inside quotes, which matters only for contrived input.
func TooDeep(source string) bool {
	depth := 0
	for _, c := range []byte(source) {
		switch c {
		case '(', '[', '{':
			if depth++; depth > limits.Nesting {
				return true
			}
		case ')', ']', '}':
			depth = max(depth-1, 0)
		}
	}
	return false
}
