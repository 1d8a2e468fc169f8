package yamledit

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"rein/internal/text/jsonnode"
	"rein/internal/text/plain"
	"rein/internal/text/yamlnode"
)

// value is the parsed value of part of a document, independent of how it is written.
type value struct {
	kind  yamlnode.Kind
	text  string
	bare  bool              // a number or a boolean, which takes no quotes
	items []*value          // of a list
	keys  []string          // of a map, in order
	byKey map[string]*value // of a map

	print string // the fingerprint, once it is known
}

func newMap() *value { return &value{kind: yamlnode.Map, byKey: map[string]*value{}} }

func (v *value) set(key string, to *value) {
	if v.byKey[key] == nil {
		v.keys = append(v.keys, key)
	}
	v.byKey[key] = to
}

// inherit adds the entries of other that v lacks, as a merge key does.
func (v *value) inherit(other *value) {
	for _, key := range other.keys {
		if v.byKey[key] == nil {
			v.set(key, other.byKey[key])
		}
	}
}

// equal ignores the order of keys, and compares scalars by their spelling alone.
func (v *value) equal(other *value) bool {
	return v != nil && other != nil && v.fingerprint() == other.fingerprint()
}

func (v *value) fingerprint() string {
	if v.print != "" {
		return v.print
	}
	parts := make([]string, 0, len(v.items)+len(v.keys))
	for _, item := range v.items {
		parts = append(parts, item.fingerprint())
	}
	for _, key := range slices.Sorted(slices.Values(v.keys)) {
		parts = append(parts, strconv.Quote(key)+v.byKey[key].fingerprint())
	}
	v.print = strconv.Itoa(int(v.kind)) + strconv.Quote(v.text) + "(" + strings.Join(parts, "") + ")"
	return v.print
}

// children are the items of a list, or the values of a map.
func (v *value) children() []*value {
	children := slices.Clone(v.items)
	for _, key := range v.keys {
		children = append(children, v.byKey[key])
	}
	return children
}

func (v *value) isCollection() bool { return v.kind == yamlnode.List || v.kind == yamlnode.Map }

func (v *value) isEmpty() bool { return len(v.items)+len(v.keys) == 0 }

func (v *value) appendJSON(out []byte) []byte {
	switch {
	case v.kind == yamlnode.Null:
		return append(out, "null"...)
	case v.bare:
		return append(out, v.text...)
	case v.kind == yamlnode.Scalar:
		return appendString(out, v.text)
	}
	brackets := bracketsOf(v)
	out = append(out, brackets[0])
	for i, child := range v.children() {
		if i > 0 {
			out = append(out, ',')
		}
		if v.kind == yamlnode.Map {
			out = append(appendString(out, v.keys[i]), ':')
		}
		out = child.appendJSON(out)
	}
	return append(out, brackets[1])
}

func bracketsOf(v *value) string {
	if v.kind == yamlnode.Map {
		return "{}"
	}
	return "[]"
}

func appendString(out []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // a string always marshals
	return append(out, quoted...)
}

func fromJSON(n *jsonnode.Node) *value {
	switch n.Kind {
	case jsonnode.Null:
		return &value{}
	case jsonnode.Array:
		list := &value{kind: yamlnode.List}
		for _, item := range n.Items {
			list.items = append(list.items, fromJSON(item))
		}
		return list
	case jsonnode.Object:
		object := newMap()
		for _, member := range n.Members {
			object.set(member.Key.Text, fromJSON(member.Value))
		}
		return object
	default:
		return &value{kind: yamlnode.Scalar, text: n.Text, bare: n.Kind != jsonnode.String}
	}
}

// survivesJSON matches the booleans and numbers that any JSON program writes back as it read them.
var survivesJSON = plain.Pattern(`^(true|false|0|-?[1-9]\d{0,14}|-?(0|[1-9]\d{0,8})\.\d{0,5}[1-9])$`)

// meanings caches the value of each node, so that an alias is not expanded again.
type meanings map[*yaml.Node]*value

func (m meanings) ofRoot(root *yaml.Node) *value {
	if root == nil {
		return newMap()
	}
	return m.of(root)
}

func (m meanings) of(n *yaml.Node) *value {
	if m[n] == nil {
		m[n] = m.read(n)
	}
	return m[n]
}

func (m meanings) read(n *yaml.Node) *value {
	switch {
	case n.Kind == yaml.AliasNode:
		return m.of(n.Alias)
	case n.Kind == yaml.MappingNode:
		return m.readMap(n)
	case n.Kind == yaml.SequenceNode:
		list := &value{kind: yamlnode.List}
		for _, item := range n.Content {
			list.items = append(list.items, m.of(item))
		}
		return list
	case n.Tag == "!!null":
		return &value{}
	default:
		return &value{kind: yamlnode.Scalar, text: n.Value, bare: n.Style == 0 && survivesJSON().MatchString(n.Value)}
	}
}

func (m meanings) readMap(n *yaml.Node) *value {
	object := newMap()
	var merged []*yaml.Node
	for pair := range slices.Chunk(n.Content, 2) {
		if isMerge(pair[0]) {
			merged = append(merged, pair[1])
		} else {
			object.set(keyName(pair[0]), m.of(pair[1]))
		}
	}
	for _, source := range merged {
		object.inherit(mergeOf(m.of(source)))
	}
	return object
}

// mergeOf is the entries that a merge key with this value brings in.
func mergeOf(source *value) *value {
	merged := newMap()
	for _, part := range append([]*value{source}, source.items...) {
		merged.inherit(part)
	}
	return merged
}

func isMerge(key *yaml.Node) bool { return key.Tag == "!!merge" }

func keyName(key *yaml.Node) string {
	if key.Kind == yaml.AliasNode {
		return key.Alias.Value
	}
	return key.Value
}
