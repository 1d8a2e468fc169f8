package yamlnode

import (
	"strings"
	"unicode/utf8"

	"rein/internal/text/diag"
)

// source is a file's text with a cursor. Each lookup starts from the previous position, so that a file with one long
// line does not take quadratic time.
type source struct {
	file, text           string
	hasHash              bool
	lineStarts           []int
	line, column, offset int
}

func newSource(file, text string) *source {
	s := &source{file: file, text: text, hasHash: strings.Contains(text, "#")}
	start := 0
	for line := range strings.Lines(text) {
		s.lineStarts = append(s.lineStarts, start)
		start += len(line)
	}
	return s
}

// from returns the text from pos on.
func (s *source) from(pos diag.Pos) string {
	if s == nil || pos.Line < 1 || pos.Line > len(s.lineStarts) {
		return ""
	}
	if pos.Line != s.line || pos.Column < s.column/2 {
		s.line, s.column, s.offset = pos.Line, 1, s.lineStarts[pos.Line-1]
	}
	for ; s.column < pos.Column && s.offset < len(s.text); s.column++ {
		_, size := utf8.DecodeRuneInString(s.text[s.offset:])
		s.offset += size
	}
	for ; s.column > pos.Column; s.column-- {
		_, size := utf8.DecodeLastRuneInString(s.text[:s.offset])
		s.offset -= size
	}
	return s.text[s.offset:]
}

// Locator gives the place in the file of each byte of a scalar's Text, through
// quotes, escapes, folding and indentation. The nodes of a file share a cursor,
// so it is not safe for concurrent use.
func (n *Node) Locator() func(offset int) diag.Pos {
	start := n.firstCharacter()
	w, reached := start, 0
	return func(offset int) diag.Pos {
		if offset < reached {
			w, reached = start, 0
		}
		for _, r := range n.Text[reached:offset] {
			if !strings.ContainsRune(blanks, r) {
				w.skipBlanks()
				w.skipCharacter()
			}
		}
		if reached = offset; n.Text != "" {
			w.skipBlanks()
		}
		return w.pos
	}
}

// Raw is a scalar as the file has it, from its first character to its last, with
// the line breaks and indentation that YAML folds away.
func (n *Node) Raw() string {
	w := n.firstCharacter()
	w.skipBlanks()
	whole := w.rest
	for _, r := range n.Text {
		if !strings.ContainsRune(blanks, r) {
			w.skipBlanks()
			w.skipCharacter()
		}
	}
	return whole[:len(whole)-len(w.rest)]
}

const blanks = " \t\n\r"

// walker moves over a scalar as it is written. Whatever the style, each character
// of its value that is not blank is written once, in order.
type walker struct {
	rest  string
	pos   diag.Pos
	style style
}

func (n *Node) firstCharacter() walker {
	w := walker{rest: n.source.from(n.Pos), pos: n.Pos}
	for strings.HasPrefix(w.rest, "&") || strings.HasPrefix(w.rest, "!") {
		w.skipTo(blanks)
		w.skipBlanks()
	}
	switch w.style = n.style; n.style {
	case block:
		w.skipTo("\n")
	case singleQuoted, doubleQuoted:
		w.skip(1)
	}
	return w
}

func (w *walker) skip(bytes int) {
	bytes = min(bytes, len(w.rest))
	w.pos, w.rest = w.pos.After(w.rest[:bytes]), w.rest[bytes:]
}

func (w *walker) skipTo(chars string) {
	if at := strings.IndexAny(w.rest, chars); at >= 0 {
		w.skip(at)
	} else {
		w.skip(len(w.rest))
	}
}

func (w *walker) skipBlanks() {
	for {
		w.skip(len(w.rest) - len(strings.TrimLeft(w.rest, blanks)))
		if !strings.ContainsRune("ntr"+blanks, w.escape()) {
			return
		}
		w.skip(2)
	}
}

func (w *walker) skipCharacter() {
	_, size := utf8.DecodeRuneInString(w.rest)
	switch escape := w.escape(); {
	case escape == 'x':
		size = 4
	case escape == 'u':
		size = 6
	case escape == 'U':
		size = 10
	case escape != 0 || w.style == singleQuoted && strings.HasPrefix(w.rest, "''"):
		size = 2
	}
	w.skip(size)
}

// escape is the letter of the escape that comes next, or zero.
func (w *walker) escape() rune {
	if w.style == doubleQuoted && len(w.rest) > 1 && w.rest[0] == '\\' {
		return rune(w.rest[1])
	}
	return 0
}
