package flow

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
)

// Eval returns the expression's value, which has one of the types that a Lookup returns. It looks up only the
// references that evaluation reaches, and wraps any error from lookup.
func (e *Expr) Eval(lookup Lookup) (any, error) {
	value, err := e.parse().eval(lookup)
	if placed, ok := errors.AsType[*file.Error](err); ok {
		if err = placed.Prev; err == nil {
			err = errors.New(placed.Message)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("evaluating %s: %w", abridge(e.Source), err)
	}
	return value, nil
}

// Bool evaluates a condition.
func (e *Expr) Bool(lookup Lookup) (bool, error) { return evalAs[bool](e, lookup) }

// List evaluates the items of a step.
func (e *Expr) List(lookup Lookup) ([]any, error) {
	items, err := evalAs[[]any](e, lookup)
	if len(items) > MaxSteps {
		return nil, fmt.Errorf("%s gives %d items, past the limit of %d", abridge(e.Source), len(items), MaxSteps)
	}
	return items, err
}

func evalAs[T any](e *Expr, lookup Lookup) (T, error) {
	value, err := e.Eval(lookup)
	typed, ok := value.(T)
	if err == nil && !ok {
		err = fmt.Errorf("%s gives %s, not %s", abridge(e.Source), describe(value), describe(typed))
	}
	return typed, err
}

func (s *syntax) eval(lookup Lookup) (any, error) {
	if len(s.problems) > 0 {
		return nil, errors.New(s.problems[0].Message)
	}
	config := s.bind(lookup, func(Ref) any { return new(func() any) })
	if _, err := checker.Check(s.tree, config); err != nil {
		return nil, err
	}
	program, err := compiler.Compile(s.tree, config)
	if err != nil {
		return nil, err
	}
	value, err := expr.Run(program, nil)
	if err != nil {
		return nil, err
	}
	return plainValue(value)
}

// bind replaces each reading with a call to its own function, so that the value is looked up only if evaluation reaches
// it. signature gives the type of each function.
func (s *syntax) bind(lookup Lookup, signature func(Ref) any) *conf.Config {
	config := conf.CreateNew()
	s.walk(func(node *ast.Node) {
		r := readingOf(*node)
		if r == nil {
			return
		}
		name := "#" + strconv.Itoa(slices.Index(s.readings, r))
		expr.Function(name, func(...any) (any, error) { return r.value(lookup) }, signature(r.ref))(config)
		ast.Patch(node, &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}})
	})
	return config
}

func (r *reading) value(lookup Lookup) (any, error) {
	ref, rest := r.ref, []string(nil)
	if r.orNil {
		rest = r.keys[headLength(r.keys[0]):]
		ref.Path = orNil(ref.Path[:len(ref.Path)-len(rest)])
	}
	value, err := lookup(ref)
	if err != nil {
		return nil, err
	}
	value, _ = Follow(value, rest) // a missing key gives nil, which ?? then replaces
	// The library's % takes only integers.
	if number, ok := value.(float64); ok && number == math.Trunc(number) && math.Abs(number) <= math.MaxInt32 {
		return int(number), nil
	}
	return value, nil
}

// plainValue converts a result of the expression library to the types that encoding/json decodes into.
func plainValue(value any) (any, error) {
	switch value.(type) {
	case nil, bool, string:
		return value, nil
	}
	data, err := json.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("the result is not data: %w", err)
	}
	var result any
	err = json.Unmarshal(data, &result)
	return result, err
}
