package yamledit

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// source finds the text of nodes. The YAML library tells only where each starts.
type source struct {
	text  string
	lines [][]int // the offset of each character of each line
}

func newSource(text string) *source {
	offsets := make([]int, 0, len(text)+1)
	s, first := &source{text: text}, 0
	for at, r := range text {
		if offsets = append(offsets, at); strings.ContainsRune("\n\u0085\u2028\u2029", r) {
			s.lines, first = append(s.lines, offsets[first:]), len(offsets)
		}
	}
	s.lines = append(s.lines, append(offsets, len(text))[first:])
	return s
}

func isBlock(n *yaml.Node) bool {
	return n.Style&yaml.FlowStyle == 0 && (n.Kind == yaml.MappingNode || n.Kind == yaml.SequenceNode)
}

func isBlockScalar(n *yaml.Node) bool { return n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

// isAbsent reports a value that has no text, as after a bare "key:".
func isAbsent(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Value == "" && n.Style == 0 }

// start is the offset of a node, with its anchor and tag.
func (s *source) start(n *yaml.Node) int {
	if n.Line > len(s.lines) {
		return len(s.text)
	}
	line := s.lines[n.Line-1]
	return line[min(n.Column, len(line))-1]
}

// content is the offset of a node, past its anchor and tag.
func (s *source) content(n *yaml.Node) int {
	at := s.start(n)
	if n.Kind == yaml.MappingNode && isBlock(n) {
		return s.start(n.Content[0])
	}
	// What follows an empty value's own anchor and tag may be the next key's.
	anchor, tag := n.Anchor != "", !isAbsent(n) || s.is(at, '!')
	for next := at; anchor && s.is(next, '&') || tag && s.is(next, '!'); next = s.skipSpace(at) {
		anchor, tag = anchor && !s.is(next, '&'), tag && !s.is(next, '!')
		at = next + strings.IndexAny(s.text[next:]+" ", " \t\n,]}")
	}
	if isAbsent(n) {
		return at
	}
	return s.skipSpace(at)
}

// end is the offset that follows a node's last character.
func (s *source) end(n *yaml.Node) int {
	at := s.content(n)
	switch {
	case n.Kind == yaml.AliasNode:
		return at + 1 + len(n.Value)
	case isBlock(n):
		return s.end(n.Content[len(n.Content)-1])
	case n.Kind != yaml.ScalarNode:
		return s.flowEnd(n, at)
	case n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		return s.quotedEnd(at)
	case isBlockScalar(n):
		return s.lineEnd(afterVisible(s.text, s.lineEnd(at), countVisible(n.Value)))
	default:
		return afterVisible(s.text, at, countVisible(n.Value))
	}
}

func (s *source) flowEnd(n *yaml.Node, open int) int {
	at := open + 1
	if len(n.Content) > 0 {
		at = s.end(n.Content[len(n.Content)-1])
	}
	if !s.bracketed(n) {
		return at
	}
	for at = s.skipSpace(at); s.is(at, ',') || s.is(at, ':'); {
		at = s.skipSpace(at + 1)
	}
	return min(at+1, len(s.text))
}

// bracketed reports whether a node has brackets of its own. The map in [key: value] does not.
func (s *source) bracketed(n *yaml.Node) bool {
	return s.is(s.content(n), '[') || s.is(s.content(n), '{')
}

func (s *source) quotedEnd(open int) int {
	quote := s.text[open]
	for at := open + 1; at < len(s.text); at++ {
		if quote == '"' && s.is(at, '\\') || quote == '\'' && s.is(at, '\'') && s.is(at+1, '\'') {
			at++
		} else if s.is(at, quote) {
			return at + 1
		}
	}
	return len(s.text)
}

func (s *source) is(at int, c byte) bool { return at < len(s.text) && s.text[at] == c }

// skipSpace passes white space and comments.
func (s *source) skipSpace(at int) int {
	for ; at < len(s.text); at++ {
		if s.is(at, '#') {
			at = s.lineEnd(at) - 1
		} else if strings.IndexByte(" \t\n", s.text[at]) < 0 {
			break
		}
	}
	return at
}

func (s *source) lineStart(at int) int { return strings.LastIndexByte(s.text[:at], '\n') + 1 }

func (s *source) lineEnd(at int) int {
	if length := strings.IndexByte(s.text[at:], '\n'); length >= 0 {
		return at + length
	}
	return len(s.text)
}

// withCommentsBelow extends the line that holds at by the comments that are indented past column.
func (s *source) withCommentsBelow(at, column int) int {
	end := s.lineEnd(at)
	for next := end; next < len(s.text); {
		line := s.text[next+1 : s.lineEnd(next+1)]
		if next += 1 + len(line); commentColumn(line) > column {
			end = next
		} else if strings.TrimSpace(line) != "" {
			break
		}
	}
	return end
}

// withCommentsAbove moves at back over the comments that are right above it, in line with it, and past floor.
func (s *source) withCommentsAbove(at, floor int) int {
	for column := at - s.lineStart(at); at-column > floor; {
		above := s.lineStart(at - column - 1)
		if above < floor || commentColumn(s.text[above:at-column]) != column {
			break
		}
		at = above + column
	}
	return at
}

// commentColumn is where the comment of a line that holds nothing else starts, or -1.
func commentColumn(line string) int {
	if rest := strings.TrimLeft(line, " \t"); strings.HasPrefix(rest, "#") {
		return len(line) - len(rest)
	}
	return -1
}

// countVisible counts the characters that are not white space. An unquoted scalar's source and value differ only in
// white space, so the count maps a position in one to the other.
func countVisible(text string) (count int) {
	for _, r := range text {
		if !unicode.IsSpace(r) {
			count++
		}
	}
	return count
}

func afterVisible(text string, at, count int) int {
	for count > 0 && at < len(text) {
		r, size := utf8.DecodeRuneInString(text[at:])
		if at += size; !unicode.IsSpace(r) {
			count--
		}
	}
	return at
}
