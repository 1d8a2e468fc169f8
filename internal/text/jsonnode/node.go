// Package jsonnode reads JSON and JSON5 into a tree that knows where every key and value
// is, so that a reader can point at a mistake and an editor can change one value
// and leave every other byte alone.
package jsonnode

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"

	"rein/internal/text/diag"
)

// Kind is the type of a JSON value.
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// String names the kind as a message would: "a list".
func (k Kind) String() string {
	return [...]string{"null", "true or false", "a number", "text", "a list", "an object"}[k]
}

// Node is a value or a key. Its methods take a nil Node as a value that is absent.
type Node struct {
	Kind       Kind
	Pos        diag.Pos // of its first character
	Start, End int      // it is text[Start:End], quotes and brackets included
	Text       string   // a string's content, or any other scalar as written
	Items      []*Node  // of an Array
	Members    []Member // of an Object, in file order, repeated keys included
}

// Member is a key, which is a String, and its value.
type Member struct{ Key, Value *Node }

// Is reports whether n is present and of the kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Absent reports whether n is missing or null.
func (n *Node) Absent() bool { return n == nil || n.Kind == Null }

// Get returns the value of a key, or nil. Of repeated keys the last counts, as
// in JavaScript and Python. It takes time in step with the number of members.
func (n *Node) Get(key string) *Node {
	if n == nil {
		return nil
	}
	for _, m := range slices.Backward(n.Members) {
		if m.Key.Text == key {
			return m.Value
		}
	}
	return nil
}

// Float returns the value of a Number that a float64 can hold.
func (n *Node) Float() (float64, bool) {
	if !n.Is(Number) {
		return 0, false
	}
	f, err := strconv.ParseFloat(n.Text, 64)
	if err != nil {
		return 0, false
	}
	return f, true
}

// Int returns the value of a whole Number, however it is written: 100, 100.0 or 1e2.
func (n *Node) Int() (int64, bool) {
	if !n.Is(Number) {
		return 0, false
	}
	if i, err := strconv.ParseInt(n.Text, 10, 64); err == nil {
		return i, true
	}
	const largestExact = 1 << 53
	if f, ok := n.Float(); ok && f == math.Trunc(f) && math.Abs(f) <= largestExact {
		return int64(f), true
	}
	return 0, false
}

// Value returns n as encoding/json decodes into an any, with numbers as json.Number.
func (n *Node) Value() any {
	if n.Absent() {
		return nil
	}
	switch n.Kind {
	case Bool:
		return n.Text == "true"
	case Number:
		return json.Number(n.Text)
	case Array:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.Value()
		}
		return items
	case Object:
		members := make(map[string]any, len(n.Members))
		for _, m := range n.Members {
			members[m.Key.Text] = m.Value.Value()
		}
		return members
	default:
		return n.Text
	}
}

// Walk visits n and every value inside it, in file order.
func (n *Node) Walk(visit func(*Node)) {
	if n == nil {
		return
	}
	visit(n)
	for _, item := range n.Items {
		item.Walk(visit)
	}
	for _, m := range n.Members {
		m.Value.Walk(visit)
	}
}

// Duplicates warns of each key, at any depth, that its object already has.
func (n *Node) Duplicates() diag.List {
	var problems diag.List
	n.Walk(func(object *Node) {
		seen := map[string]int{}
		for _, m := range object.Members {
			if line, repeated := seen[m.Key.Text]; repeated {
				problems.Add(diag.Warnf(m.Key.Pos, "duplicate_key", "key %q is already set on line %d", m.Key.Text, line).
					WithHint("remove one of them; only the last counts"))
				continue
			}
			seen[m.Key.Text] = m.Key.Pos.Line
		}
	})
	return problems
}

// Replace returns text, which n was parsed from, with other JSON in the place of n.
func (n *Node) Replace(text, with string) string { return text[:n.Start] + with + text[n.End:] }
