package jsonnode

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"rein/internal/text/diag"
	"rein/internal/text/limits"
)

// Parse reads text, as package textfile gives it, as the content of file. It
// returns the tree, or else one problem: syntax, too_deep or too_many_steps.
//
// stepKeys are the top-level keys that hold a flow's steps. Parse gives up at the
// first step past the limit, without building the rest.
func Parse(file, text string, stepKeys ...string) (*Node, diag.List) {
	start := diag.Pos{File: file, Line: 1, Column: 1}
	if problem := validate(start, text); problem != nil {
		return nil, diag.List{*problem}
	}
	b := builder{text: text, pos: start, stepKeys: stepKeys}
	root := b.value(0, false)
	if b.refusal != nil {
		return nil, b.refusal
	}
	return root, nil
}

// builder walks text that encoding/json has found valid, so it only has to find
// where each value ends.
type builder struct {
	text     string
	at       int
	pos      diag.Pos // of text[counted]
	counted  int
	stepKeys []string
	spare    []Node
	refusal  diag.List
}

func (b *builder) value(depth int, holdsSteps bool) *Node {
	n := b.begin()
	switch b.text[b.at] {
	case '{':
		n.Kind = Object
		b.children(n, depth, holdsSteps)
	case '[':
		n.Kind = Array
		b.children(n, depth, holdsSteps)
	case '"':
		b.at = stringEnd(b.text, b.at)
		n.Kind, n.Text = String, unquote(b.text[n.Start:b.at])
	default:
		for b.at < len(b.text) && !isSeparator(b.text[b.at]) && !isCloser(b.text[b.at]) {
			b.at++
		}
		n.Text = b.text[n.Start:b.at]
		n.Kind = literalKind(n.Text)
	}
	n.End = b.at
	return n
}

func (b *builder) children(n *Node, depth int, holdsSteps bool) {
	b.at++
	for b.refusal == nil && !isCloser(b.peek()) {
		child := b.value(depth+1, false)
		if n.Kind == Array {
			n.Items = append(n.Items, child)
		} else {
			n.Members = append(n.Members, Member{child, b.value(depth+1, depth == 0 && slices.Contains(b.stepKeys, child.Text))})
		}
		if holdsSteps && len(n.Items)+len(n.Members) > limits.Steps {
			b.refusal.Add(diag.Errorf(child.Pos, "too_many_steps", "the flow has more steps than the limit of %d", limits.Steps).
				WithHint("split it into smaller flows"))
		}
	}
	b.at++
}

// begin makes the node that starts at the next token. Nodes are allocated in
// batches, which spares the garbage collector most of its work.
func (b *builder) begin() *Node {
	b.peek()
	b.pos, b.counted = b.pos.After(b.text[b.counted:b.at]), b.at
	if len(b.spare) == 0 {
		b.spare = make([]Node, 128)
	}
	n := &b.spare[0]
	b.spare = b.spare[1:]
	n.Pos, n.Start = b.pos, b.at
	return n
}

func (b *builder) peek() byte {
	for isSeparator(b.text[b.at]) {
		b.at++
	}
	return b.text[b.at]
}

func isSeparator(c byte) bool { return c <= ' ' || c == ',' || c == ':' }

func isCloser(c byte) bool { return c == '}' || c == ']' }

func literalKind(literal string) Kind {
	switch literal {
	case "null":
		return Null
	case "true", "false":
		return Bool
	default:
		return Number
	}
}

// stringEnd returns the offset after the string that opens at start.
func stringEnd(text string, start int) int {
	for at := start + 1; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case '"':
			return at + 1
		}
	}
	return len(text)
}

func unquote(quoted string) string {
	if !strings.Contains(quoted, `\`) && utf8.ValidString(quoted) {
		return quoted[1 : len(quoted)-1]
	}
	var text string
	_ = json.Unmarshal([]byte(quoted), &text) // it is known to be a valid string
	return text
}
