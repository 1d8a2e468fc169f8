package armaflow

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"rein/internal/text/diag"
)

// word is a token, or several joined as free text.
type word struct {
	text   string
	pos    diag.Pos
	quoted bool // it starts with a quote, so it is never a flag, an arrow or a bracket
}

func (w word) is(text string) bool { return !w.quoted && w.text == text }

// lexer cuts a script into words. It ends a line only outside quotes.
type lexer struct {
	rest     string
	pos      diag.Pos
	problems diag.List
}

func (x *lexer) take(n int) string {
	taken := x.rest[:n]
	x.rest, x.pos = x.rest[n:], x.pos.After(taken)
	return taken
}

func (x *lexer) takeUntil(stop func(rune) bool) string {
	if n := strings.IndexFunc(x.rest, stop); n >= 0 {
		return x.take(n)
	}
	return x.take(len(x.rest))
}

func (x *lexer) blanks() string {
	return x.takeUntil(func(r rune) bool { return r == '\n' || !unicode.IsSpace(r) })
}

func (x *lexer) restOfLine() string { return x.takeUntil(func(r rune) bool { return r == '\n' }) }

func (x *lexer) words() (words []word) {
	for x.blanks(); x.rest != "" && x.rest[0] != '\n'; x.blanks() {
		words = append(words, x.word())
	}
	return words
}

func (x *lexer) word() word {
	w := word{pos: x.pos}
	var text strings.Builder
	for first, last := true, ' '; x.rest != ""; first = false {
		r, size := utf8.DecodeRuneInString(x.rest)
		switch {
		case unicode.IsSpace(r):
			w.text = text.String()
			return w
		case r == '\\':
			text.WriteString(x.escape())
		case r == '"', r == '\'' && x.opensQuote(last):
			w.quoted = w.quoted || first
			text.WriteString(x.quoted(first))
		default:
			text.WriteString(x.take(size))
		}
		last = r
	}
	w.text = text.String()
	return w
}

// opensQuote reports whether a single quote opens a string, as opposed to being an apostrophe.
func (x *lexer) opensQuote(last rune) bool {
	return !unicode.IsLetter(last) && !unicode.IsDigit(last) && closingOnLine(x.rest) > 0
}

// escape reads a backslash, and returns the character that it makes literal. Before a letter or a digit, as in a path
// or a regular expression, the backslash was more likely meant to stay.
func (x *lexer) escape() string {
	at := x.pos
	x.take(1)
	r, size := utf8.DecodeRuneInString(x.rest)
	if r == '\n' {
		size = 0
	}
	if size == 0 || unicode.IsLetter(r) || unicode.IsDigit(r) {
		x.problems.Add(diag.Warnf(at, "lost_backslash", "ArmaFlow drops this backslash").WithHint(`write \\ to keep it`))
	}
	return x.take(size)
}

// unquote reads a quote and the n bytes after it, and returns the text that those stand for.
func (x *lexer) unquote(n int) string {
	x.take(1)
	inside := &lexer{rest: x.rest[:n], pos: x.pos}
	var text strings.Builder
	for inside.rest != "" {
		switch {
		case strings.HasPrefix(inside.rest, `\n`):
			inside.take(2)
			text.WriteByte('\n')
		case inside.rest[0] == '\\':
			text.WriteString(inside.escape())
		default:
			text.WriteString(inside.takeUntil(func(r rune) bool { return r == '\\' }))
		}
	}
	x.take(n)
	x.problems.Add(inside.problems...)
	return text.String()
}

func (x *lexer) quoted(startsWord bool) string {
	end := closingOnLine(x.rest)
	if end < 0 && startsWord {
		end = closingBelow(x.rest)
	}
	if end > 0 {
		text := x.unquote(end - 1)
		x.take(1)
		return text
	}
	x.problems.Add(diag.Warnf(x.pos, "open_quote", "this quote is not closed, so it ends with the line").
		WithHint(`close it, or write \" for the character itself`))
	row, _, _ := strings.Cut(x.rest, "\n")
	return x.unquote(len(strings.TrimRightFunc(row[1:], unicode.IsSpace)))
}

// closing finds the partner of the quote that text starts with, or stops at a stop byte.
func closing(text string, stop byte) int {
	for i := 1; i < len(text); i++ {
		switch c := text[i]; {
		case c == text[0]:
			return i
		case c == stop:
			return -1
		case c == '\\' && !strings.HasPrefix(text[i+1:], "\n"):
			i++
		}
	}
	return -1
}

func closingOnLine(text string) int { return closing(text, '\n') }

// closingBelow finds the end of a string of several lines. A quote that was merely
// forgotten must not swallow the directives that follow it.
func closingBelow(text string) int {
	end := closing(text, text[0])
	if end < 0 {
		return -1
	}
	if next, size := utf8.DecodeRuneInString(text[end+1:]); size > 0 && !unicode.IsSpace(next) {
		return -1
	}
	for row := range strings.Lines(text[:end]) {
		first, _, _ := strings.Cut(strings.TrimSpace(row), " ")
		if verb, ok := strings.CutPrefix(first, "/"); ok && known(verb) {
			return -1
		}
	}
	return end
}

// phrase joins words as free text.
func phrase(words []word) word {
	var texts []string
	for _, w := range words {
		if w.text != "" {
			texts = append(texts, w.text)
		}
	}
	return word{text: strings.Join(texts, " "), pos: words[0].pos}
}

// unbracket reads [a, b] as a b.
func unbracket(words []word) (items []word) {
	if len(words) == 0 || words[0].quoted || !strings.HasPrefix(words[0].text, "[") {
		return words
	}
	for _, w := range words {
		for item := range strings.SplitSeq(w.text, ",") {
			if item = strings.Trim(item, "[] "); item != "" {
				items = append(items, word{text: item, pos: w.pos})
			}
		}
	}
	return items
}
