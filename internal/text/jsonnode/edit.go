package jsonnode

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
)

// Document is a JSON5 object that is edited in place, so that comments, unknown keys and layout
// outlive an edit. A path in it is made of keys and indexes.
// The first edit that fails sets Err, and later ones do nothing.
type Document struct {
	Text string
	Err  error

	file string
	root *Node
}

// Raw is a value that is inserted as it is written.
type Raw string

// Open reads text, the content of file. A blank text is an empty object.
func Open(file, text string) (*Document, error) {
	if strings.TrimSpace(text) == "" {
		text = "{}\n"
	}
	root, err := ParseJSON5(file, text)
	if err == nil && root.Kind != Object {
		err = fmt.Errorf("%s holds %s, where an object in braces is needed", file, root.Kind)
	}
	return &Document{Text: text, file: file, root: root}, err
}

// Get returns the value at a path, or nil. It is stale after the next edit.
func (d *Document) Get(path ...any) *Node {
	n := d.root
	for _, part := range path {
		index, isIndex := part.(int)
		switch {
		case !isIndex:
			n = n.Get(fmt.Sprint(part))
		case n != nil && index < len(n.Items):
			n = n.Items[index]
		default:
			return nil
		}
	}
	return n
}

// String returns the text at a path, or "".
func (d *Document) String(path ...any) string {
	if n := d.Get(path...); n.Is(String) {
		return n.Text
	}
	return ""
}

// Len counts the items of the list at a path.
func (d *Document) Len(path ...any) int {
	if n := d.Get(path...); n != nil {
		return len(n.Items)
	}
	return 0
}

// Source is the value at a path that exists, as it is written.
func (d *Document) Source(path ...any) Raw {
	n := d.Get(path...)
	return Raw(d.Text[n.Start:n.End])
}

// Equal reports whether n means the same as value.
func Equal(n *Node, value any) bool {
	other, err := ParseJSON5("", encode(value, "", ""))
	return err == nil && n != nil && reflect.DeepEqual(n.Value(), other.Value())
}

// Set puts a value at a path that ends in a key, making the objects above it.
func (d *Document) Set(value any, path ...any) {
	if n := d.Get(path...); n != nil {
		if !Equal(n, value) {
			d.splice(n.Start, n.End, encode(value, d.indentAt(n.Start), d.unit()))
		}
		return
	}
	above, key := path[:len(path)-1], fmt.Sprint(path[len(path)-1])
	if parent := d.container(Object, struct{}{}, above); parent != nil {
		d.insert(parent, len(parent.Members), encode(key, "", "")+": ", value)
	}
}

// Insert puts a value before an index of the list at a path, which it makes if need be.
func (d *Document) Insert(value any, index int, path ...any) {
	if list := d.container(Array, []any{}, path); list != nil {
		d.insert(list, index, "", value)
	}
}

// Delete takes an item out of the list at a path. Comments around it stay.
func (d *Document) Delete(index int, path ...any) {
	if d.Err != nil {
		return
	}
	list := d.Get(path...)
	item := list.Items[index]
	start, end := item.Start, item.End
	comma := d.commaAfter(end)
	if comma >= 0 {
		d.Text = d.Text[:comma] + d.Text[comma+1:]
	}
	before := strings.TrimRight(d.Text[:start], " \t")
	if after := strings.TrimLeft(d.Text[end:], " \t"); strings.HasSuffix(before, "\n") && strings.HasPrefix(after, "\n") {
		start, end = len(before), len(d.Text)-len(after)+1
	}
	between := ""
	if comma < 0 && index > 0 { // strict JSON must not be left with a trailing comma
		comma = d.commaAfter(list.Items[index-1].End)
		start, between = comma, d.Text[comma+1:start]
	}
	d.splice(start, end, between)
}

func (d *Document) container(kind Kind, empty any, path []any) *Node {
	if d.Get(path...).Absent() {
		d.Set(empty, path...)
	}
	n := d.Get(path...)
	if d.Err == nil && !n.Is(kind) {
		d.Err = fmt.Errorf("%s: %v is %s, where %s is needed", d.file, path[len(path)-1], n.Kind, kind)
	}
	if d.Err != nil {
		return nil
	}
	return n
}

type span struct{ start, end int }

func children(n *Node) (spans []span) {
	for _, item := range n.Items {
		spans = append(spans, span{item.Start, item.End})
	}
	for _, member := range n.Members {
		spans = append(spans, span{member.Key.Start, member.Value.End})
	}
	return spans
}

// insert adds a child in the manner of its siblings: on their line or on its own,
// and with a trailing comma if they have one.
func (d *Document) insert(parent *Node, index int, label string, value any) {
	siblings, outer := children(parent), d.indentAt(parent.Start)
	lead, indent, unit := "\n"+outer+d.unit(), outer+d.unit(), d.unit()
	if len(siblings) > 0 {
		indent = d.indentAt(siblings[0].start)
		if lead = "\n" + indent; !strings.Contains(d.Text[parent.Start:siblings[0].start], "\n") {
			lead, indent, unit = " ", "", ""
		}
	}
	child := lead + label + encode(value, indent, unit)
	end := len(strings.TrimRight(d.Text[:parent.End-1], " \t\n"))
	if lead == " " && strings.Contains(d.Text[end:parent.End], "\n") {
		child = "\n" + outer + child // the line may end in a comment
	}
	switch {
	case len(siblings) == 0:
		d.splice(end, parent.End-1, child+"\n"+outer)
	case index == 0:
		d.splice(parent.Start+1, parent.Start+1, child+",")
	case index < len(siblings):
		at := d.commaAfter(siblings[index-1].end) + 1
		d.splice(at, at, child+",")
	case d.commaAfter(siblings[index-1].end) >= 0:
		d.splice(end, end, child+",")
	default:
		last := siblings[index-1].end
		d.splice(last, end, ","+d.Text[last:end]+child)
	}
}

func (d *Document) commaAfter(offset int) int {
	p := parser{text: d.Text, at: offset}
	if !p.accept(',') {
		return -1
	}
	return p.at - 1
}

func (d *Document) indentAt(offset int) string {
	line := d.Text[strings.LastIndexByte(d.Text[:offset], '\n')+1:]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// unit is one level of the document's indentation.
func (d *Document) unit() (unit string) {
	if len(d.root.Members) > 0 {
		unit = d.indentAt(d.root.Members[0].Key.Start)
	}
	return cmp.Or(unit, "  ")
}

func (d *Document) splice(start, end int, with string) {
	if d.Err != nil {
		return
	}
	text := d.Text[:start] + with + d.Text[end:]
	root, err := ParseJSON5(d.file, text)
	if d.Err = err; err == nil {
		d.Text, d.root = text, root
	}
}

func encode(value any, prefix, unit string) string {
	if raw, isRaw := value.(Raw); isRaw {
		return string(raw)
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, unit)
	_ = encoder.Encode(value) // a value that cannot be encoded leaves a gap, which splice refuses
	return strings.TrimSuffix(text.String(), "\n")
}
