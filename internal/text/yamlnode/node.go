// Package yamlnode reads a YAML or JSON file into a tree in which every key and value has a position. It resolves
// aliases and merge keys, and enforces the limits on input. A scalar stays text until a Reader is asked for a type.
package yamlnode

import "rein/internal/text/diag"

// Kind is the shape of a node.
type Kind int

// The kinds of node.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// Node is a value in a file.
type Node struct {
	Kind     Kind
	Pos      diag.Pos
	Text     string  // of a Scalar or a Null, as written
	Children []*Node // of a List or a Map, in order

	// Key is the name of a map's child. A list's items have the list's, for messages.
	Key    string
	KeyPos diag.Pos

	style  style
	source *source
}

// style is how a scalar is written.
type style int

const (
	plain style = iota
	tagged
	singleQuoted
	doubleQuoted
	block
)

// Is reports whether n, which may be nil, is of the given kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Get returns the child of a map that has the key, or nil.
func (n *Node) Get(key string) *Node {
	if n.Is(Map) {
		for _, child := range n.Children {
			if child.Key == key {
				return child
			}
		}
	}
	return nil
}
