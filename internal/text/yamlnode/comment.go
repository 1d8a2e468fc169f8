package yamlnode

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"rein/internal/text/diag"
)

// cutShort warns of a plain value whose end YAML has taken for a comment.
func (b *builder) cutShort(n *Node) {
	if n.style != plain || !b.source.hasHash {
		return
	}
	after := walker{rest: b.source.from(n.Pos), pos: n.Pos}
	if n.Text != "" {
		after = n.firstCharacter()
		after.skip(len(n.Raw()))
	}
	rest := strings.TrimLeft(after.rest, " \t")
	gap := len(after.rest) - len(rest)
	if !strings.HasPrefix(rest, "#") {
		return
	}
	if comment, _, _ := strings.Cut(rest, "\n"); gap > 0 && runsOn(n.Text, gap, comment) {
		after.skip(gap)
		b.problems.Add(diag.Warnf(after.pos, "cut_by_comment", "YAML takes %.40q for a comment, and cuts it from the value", comment).
			WithHint("put the whole value in quotes; if it is a comment, give it a line of its own"))
	}
}

// runsOn guesses whether a comment is the rest of the value before it. A comment that is meant has a space after its #,
// or stands apart, or follows a single word or a finished sentence.
func runsOn(value string, gap int, comment string) bool {
	words := strings.TrimSpace(comment[1:])
	if _, isNumber := number(value); isNumber || words == "" || words[0] == '#' {
		return false
	}
	first, _ := utf8.DecodeRuneInString(words)
	attached := strings.HasPrefix(comment[1:], words)
	isPhrase := strings.ContainsFunc(value, func(r rune) bool { return r == ' ' || unicode.IsUpper(r) || r > unicode.MaxASCII })
	switch {
	case attached && unicode.IsDigit(first):
		return true
	case gap > 1 || !isPhrase:
		return false
	case attached:
		return true
	default:
		return !endsSentence(value) && !unicode.IsUpper(first) && endsSentence(words)
	}
}

func endsSentence(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(text)
	return strings.ContainsRune(".?!。", last)
}
