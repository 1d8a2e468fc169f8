package convert

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"rein/internal/flow"
)

// block is a map being written. A nil value, or the catalog's default, leaves its key out.
type block struct {
	*yaml.Node
	section *flow.Section // may be nil
}

func newBlock(section *flow.Section) block { return block{&yaml.Node{Kind: yaml.MappingNode}, section} }

func namedBlock(name string) block { return newBlock(flow.Language().Block(name)) }

func (b block) set(key string, value *yaml.Node) {
	if value == nil {
		return
	}
	if b.section != nil {
		if k := b.section.Key(key); k != nil && k.Default != "" && k.Default == value.Value {
			return
		}
	}
	name := scalar(key)
	if key == "<<" || name.Style == yaml.LiteralStyle {
		name.Style = yaml.DoubleQuotedStyle
	}
	b.Content = append(b.Content, name, value)
}

// node is nil for a block with no keys.
func (b block) node() *yaml.Node {
	if len(b.Content) == 0 {
		return nil
	}
	return b.Node
}

// inline puts a short block on one line.
func (b block) inline() *yaml.Node { return onOneLine(b.Node) }

// short is inline, or just the value of key when the block has no other.
func (b block) short(key string) *yaml.Node {
	if len(b.Content) == 2 && b.Content[0].Value == key {
		return b.Content[1]
	}
	return b.inline()
}

func onOneLine(n *yaml.Node) *yaml.Node {
	const room = 80
	if width(n) <= room {
		n.Style = yaml.FlowStyle
	}
	return n
}

func width(n *yaml.Node) int {
	const tooWide = 1000
	if n.Style == yaml.LiteralStyle {
		return tooWide
	}
	total := len(n.Value) + len(", ")
	for _, child := range n.Content {
		total += width(child)
	}
	return total
}

// scalar returns a string node in the simplest style that preserves the value exactly.
func scalar(value string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
	switch {
	case slices.Contains([]string{"yes", "no", "on", "off"}, strings.ToLower(value)), strings.ContainsAny(value, "\r\u0085\u2028\u2029\ufeff"):
		n.Style = yaml.DoubleQuotedStyle
	case !strings.Contains(value, "\n"):
	case strings.TrimLeft(value, " \t\n") != value || strings.HasSuffix(value, "\n\n"): // a block's edges would be misread
		n.Style = yaml.DoubleQuotedStyle
	default:
		n.Style = yaml.LiteralStyle
	}
	return n
}

func plain(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }

// The functions below give nil for a zero value.

func text(value string) *yaml.Node {
	if value == "" {
		return nil
	}
	return scalar(value)
}

func flag(set bool) *yaml.Node {
	if !set {
		return nil
	}
	return plain("true")
}

func count[N int | int64](n N) *yaml.Node {
	if n == 0 {
		return nil
	}
	return integer(n)
}

func integer[N int | int64](n N) *yaml.Node { return plain(strconv.FormatInt(int64(n), 10)) }

func number(n float64) *yaml.Node { return plain(strconv.FormatFloat(n, 'f', -1, 64)) }

func duration(d time.Duration) *yaml.Node {
	if d == 0 {
		return nil
	}
	spelt := d.String()
	if d%time.Minute == 0 {
		spelt = strings.TrimSuffix(spelt, "0s")
	}
	if d%time.Hour == 0 {
		spelt = strings.TrimSuffix(spelt, "0m")
	}
	return plain(spelt)
}

func expression(e *flow.Expr) *yaml.Node {
	if e == nil {
		return nil
	}
	return scalar(e.Source)
}

// spell writes a template so that its text is never taken for a reference.
func spell(t flow.Template) string {
	joined := flow.Join(t.Pos, t.Parts...)
	for i, part := range joined.Parts {
		joined.Parts[i].Text = strings.ReplaceAll(part.Text, "{{", flow.LiteralBraces)
	}
	return joined.String()
}

func template(t flow.Template) *yaml.Node { return text(spell(t)) }

// given keeps an empty template, which is not the same as none.
func given(t *flow.Template) *yaml.Node {
	if t == nil {
		return nil
	}
	return scalar(spell(*t))
}

func list[T any](items []T, write func(T) *yaml.Node) *yaml.Node {
	if len(items) == 0 {
		return nil
	}
	n := &yaml.Node{Kind: yaml.SequenceNode}
	for _, item := range items {
		n.Content = append(n.Content, write(item))
	}
	return onOneLine(n)
}

func emptyList() *yaml.Node { return &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle} }

func texts[S ~string](values []S) *yaml.Node {
	return list(values, func(value S) *yaml.Node { return scalar(string(value)) })
}

func templates(all []flow.Template) *yaml.Node {
	return list(all, func(t flow.Template) *yaml.Node { return given(&t) })
}

// oneOrMore writes a list of one as just its value.
func oneOrMore(values []string) *yaml.Node {
	if len(values) == 1 {
		return scalar(values[0])
	}
	return texts(values)
}

func pairs(all []flow.Pair) *yaml.Node {
	b := newBlock(nil)
	for _, pair := range all {
		b.set(pair.Name, given(&pair.Value))
	}
	return b.node()
}

func encode(n *yaml.Node) (string, error) {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(n); err != nil {
		return "", err
	}
	err := encoder.Close()
	return out.String(), err
}
