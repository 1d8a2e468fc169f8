package yamledit

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"rein/internal/text/yamlnode"
)

// editor rewrites a file from the top down, and copies the text of every node whose value is unchanged.
type editor struct {
	*source
	meanings
	anchors map[string]*value // what each anchor means in the text written so far
	unit    int               // of indentation

	// cautious uses quoted strings instead of block scalars, whose value can depend on the lines that follow them.
	cautious bool
}

// place is where a value stands.
type place struct {
	column  int  // of its key or dash
	inFlow  bool // inside brackets
	isItem  bool // after a dash
	compact bool // its neighbours are written in brackets
}

func (e *editor) document(root *yaml.Node, want *value) string {
	switch {
	case root == nil:
		return strings.TrimLeft(strings.TrimRight(e.text, "\n")+"\n", "\n") + e.freshBlock(want, 0) + "\n"
	case !isBlock(root):
		return e.text[:e.content(root)] + e.flowCollection(root, want) + e.text[e.end(root):]
	case want.isEmpty():
		return e.text[:e.content(root)] + "{}" + e.text[e.end(root):]
	}
	start, end, text := e.blockCollection(root, want, 0)
	return e.text[:start] + text + e.text[end:]
}

// stays reports whether a node's text can be copied: it already has the wanted value, and contains no anchor or alias
// that must be tracked.
func (e *editor) stays(n *yaml.Node, want *value) bool {
	return !e.needsVisit(n) && e.of(n).equal(want)
}

func (e *editor) needsVisit(n *yaml.Node) bool {
	return n.Anchor != "" || n.Kind == yaml.AliasNode || e.fragile(n) || slices.ContainsFunc(n.Content, e.needsVisit)
}

func (e *editor) fragile(n *yaml.Node) bool {
	return e.cautious && isBlockScalar(n) && (e.end(n) == len(e.text) || strings.Contains(e.text[e.content(n):e.lineEnd(e.content(n))], "+"))
}

// slot rewrites text[from:to], which follows a colon or a dash and holds n and the comments around it.
func (e *editor) slot(n *yaml.Node, want *value, at place, from, to int) string {
	if n.Anchor != "" {
		defer func() { e.anchors[n.Anchor] = want }()
	}
	switch {
	case e.stays(n, want), n.Kind == yaml.AliasNode && e.anchors[n.Value].equal(want):
		return e.text[from:to]
	case n.Kind == yaml.ScalarNode && e.of(n).equal(want) && !e.fragile(n):
		return e.text[from:to]
	case len(n.Content) == 0 || e.of(n).kind != want.kind || want.isEmpty():
		return e.replace(n, want, at, from, to)
	case isBlock(n):
		start, end, text := e.blockCollection(n, want, from)
		return e.text[from:start] + text + e.text[min(end, to):to]
	case e.bracketed(n):
		return e.text[from:e.content(n)] + e.flowCollection(n, want) + e.text[e.end(n):to]
	default:
		return e.replace(n, want, at, from, to)
	}
}

// replace writes a new value in a slot, and keeps the anchor and the comments beside the old one.
func (e *editor) replace(n *yaml.Node, want *value, at place, from, to int) string {
	start, end := min(max(e.content(n), from), to), min(max(e.end(n), from), to)
	before, after := e.text[from:start], e.text[end:to]
	if isBlock(n) { // what is on the key's own line stays there
		before, _, _ = strings.Cut(before, "\n")
		before, after = withoutComment(before)
		after += e.text[min(e.lineEnd(end), to):to]
	} else if isBlockScalar(n) {
		_, comment := withoutComment(e.text[start:e.lineEnd(start)])
		after = comment + after
	}
	var written string
	if n.Kind == yaml.ScalarNode && want.kind == yamlnode.Scalar && !want.bare {
		written = e.changedScalar(n, want.text, at)
	} else {
		at.compact = at.compact || n.Anchor != "" && at.isItem
		written = e.fresh(want, at)
	}
	if strings.HasPrefix(written, "\n") {
		before = strings.TrimRight(before, " \t\n")
	} else if !at.inFlow && strings.TrimRight(before, " \t") == before || at.inFlow && isAbsent(n) {
		before += " "
	}
	if !isBlockScalarText(written) && !strings.HasPrefix(written, "\n") {
		return before + written + after
	}
	header, body := cutLine(written)
	comment, below := cutLine(after)
	return before + header + comment + body + below
}

func isBlockScalarText(text string) bool {
	return strings.HasPrefix(text, "|") || strings.HasPrefix(text, ">")
}

// cutLine splits text before its first line break.
func cutLine(text string) (first, rest string) {
	first, _, _ = strings.Cut(text, "\n")
	return first, text[len(first):]
}

// withoutComment splits a line that holds no scalar before the space that leads to its comment.
func withoutComment(line string) (code, comment string) {
	code, _, found := strings.Cut(line, "#")
	if !found {
		return line, ""
	}
	code = strings.TrimRight(code, " \t")
	return code, line[len(code):]
}
