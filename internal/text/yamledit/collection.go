package yamledit

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// span is the text of an item or a pair.
type span struct {
	key, value *yaml.Node // an item has no key
	start      int
	slot       int // follows its dash or colon
	end        int
}

func (e *editor) pairSpan(key, value *yaml.Node) span {
	s := span{key: key, value: value, start: e.start(key), slot: e.end(key)}
	if colon := e.skipSpace(s.slot); e.is(colon, ':') {
		s.slot = colon + 1
	}
	if s.end = s.slot; !isAbsent(value) || value.Anchor != "" {
		s.end = e.end(value)
	} else if e.is(s.end, ' ') && !e.is(s.end+1, '#') {
		s.end++
	}
	return s
}

// blockSpans returns the span of each entry. A span includes the comments on its last line and those indented under it.
// A list item's also includes those directly above it.
func (e *editor) blockSpans(n *yaml.Node, floor, column int) (spans []span) {
	if n.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(n.Content, 2) {
			s := e.pairSpan(pair[0], pair[1])
			s.end = e.withCommentsBelow(s.end, column)
			spans = append(spans, s)
		}
		return spans
	}
	dash := e.content(n)
	for _, item := range n.Content {
		s := span{value: item, start: e.withCommentsAbove(dash, floor), slot: dash + 1, end: e.withCommentsBelow(e.end(item), column)}
		spans, floor, dash = append(spans, s), s.end, e.skipSpace(s.end)
	}
	return spans
}

// rewrite returns the text of an entry, without the indentation before it.
func (e *editor) rewrite(spans []span, en entry, at place, inMap bool) string {
	if en.old == isNew {
		return e.freshEntry(en.key, en.want, at, inMap)
	}
	s := spans[en.old]
	if en.want == nil {
		return e.text[s.start:s.end]
	}
	head, value := e.text[s.start:s.slot], e.slot(s.value, en.want, at, s.slot, s.end)
	if !inMap {
		return head + value
	}
	if keyName(s.key) != en.key || s.key.Kind == yaml.AliasNode {
		head = e.key(en.key) + e.text[e.end(s.key):s.slot]
	}
	switch hasColon := s.slot > e.end(s.key); {
	case !hasColon && value != "":
		head += ":"
	case hasColon && at.inFlow && head != e.text[s.start:s.slot] && !strings.HasPrefix(value, " "):
		value = " " + value // in brackets, a colon that touches what follows is part of a plain key
	}
	return head + value
}

// blockCollection returns the text to put between start and end, which are past floor.
func (e *editor) blockCollection(n *yaml.Node, want *value, floor int) (start, end int, text string) {
	first, inMap := e.content(n), n.Kind == yaml.MappingNode
	at := place{column: first - e.lineStart(first), isItem: !inMap}
	at.compact = !inMap && n.Content[len(n.Content)-1].Style&yaml.FlowStyle != 0
	spans, entries := e.blockSpans(n, floor, at.column), e.entries(n, want)
	gaps := e.gaps(spans, entries, at)
	var out strings.Builder
	for i, en := range entries {
		out.WriteString(gaps[i] + e.rewrite(spans, en, at, inMap))
	}
	return spans[0].start, spans[len(spans)-1].end, out.String() + gaps[len(entries)]
}

// gaps returns the text before each entry, and after the last. Blank lines and unattached comments keep their places
// when entries are added, removed or moved.
func (e *editor) gaps(spans []span, entries []entry, at place) []string {
	usual := "\n" + spaces(at.column)
	old := make([]string, len(spans))
	for i := 1; i < len(spans); i++ {
		if old[i] = e.text[spans[i-1].end:spans[i].start]; at.isItem && !strings.Contains(old[i], "#") {
			usual = old[i]
		}
	}
	old[0] = usual
	kept := make([]bool, len(spans)+1)
	for _, en := range entries {
		if en.old != isNew {
			kept[en.old] = true
		}
	}
	next := 0
	orphans := func() (comments string) {
		for ; next < len(spans) && !kept[next]; next++ {
			comments += strings.TrimRight(old[next], " \t\n")
		}
		return comments
	}
	gaps := slices.Repeat([]string{usual}, len(entries))
	for i, en := range entries {
		if en.old != isNew {
			comments := orphans()
			gaps[i], next = comments+old[next], next+1
		}
	}
	gaps[0] = strings.TrimLeft(gaps[0], " \t\n")
	return append(gaps, orphans())
}

// flowCollection rewrites a list or a map in brackets. A comment stays with the entry before it.
func (e *editor) flowCollection(n *yaml.Node, want *value) string {
	spans, inMap := e.flowSpans(n), n.Kind == yaml.MappingNode
	if len(spans) == 0 || want.isEmpty() {
		return e.freshFlow(want)
	}
	after := make([]string, len(spans)) // what leads to the next entry, or to the end
	for i, s := range spans {
		if after[i] = e.text[s.end:e.end(n)]; i+1 < len(spans) {
			after[i] = e.text[s.end:spans[i+1].start]
		}
	}
	opening, last := e.text[e.content(n):spans[0].start], len(spans)-1
	comma, closing := ", ", withoutComments(after[last])
	if last > 0 {
		comma = withoutComments(after[last-1])
	} else if strings.Contains(opening, "\n") {
		comma = "," + withoutComments(opening)[1:]
	}
	var out strings.Builder
	entries := e.entries(n, want)
	for i, en := range entries {
		out.WriteString(e.rewrite(spans, en, place{inFlow: true}, inMap))
		usual, isLast := comma, i == len(entries)-1
		if isLast {
			usual = closing
		}
		switch {
		case en.old == isNew:
			out.WriteString(usual)
		case isLast == (en.old == last):
			out.WriteString(after[en.old])
		default:
			out.WriteString(withCommentsOf(after[en.old], usual))
		}
	}
	return opening + out.String()
}

func (e *editor) flowSpans(n *yaml.Node) (spans []span) {
	if n.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(n.Content, 2) {
			spans = append(spans, e.pairSpan(pair[0], pair[1]))
		}
		return spans
	}
	for _, item := range n.Content {
		spans = append(spans, span{value: item, start: e.start(item), slot: e.start(item), end: e.end(item)})
	}
	return spans
}

// commentsIn finds the comments in the punctuation between entries, with the space before them.
func commentsIn(between string) (start, end int) {
	if !strings.Contains(between, "#") {
		return 0, 0
	}
	last := strings.LastIndexByte(between, '#')
	line, _ := cutLine(between[last:])
	return len(strings.TrimRight(between[:strings.IndexByte(between, '#')], " \t\n")), last + len(line)
}

func withoutComments(between string) string {
	start, end := commentsIn(between)
	return between[:start] + between[end:]
}

// withCommentsOf puts the comments of one piece of punctuation into another.
func withCommentsOf(old, between string) string {
	start, end := commentsIn(old)
	if start == end {
		return between
	}
	rest := strings.TrimLeft(between, " ,")
	comma := strings.TrimSpace(between[:len(between)-len(rest)])
	if !strings.HasPrefix(rest, "\n") {
		rest = strings.TrimRight(old[end:], ",]}") + rest
	}
	return comma + old[start:end] + rest
}
