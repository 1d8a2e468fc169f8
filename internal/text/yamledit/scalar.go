package yamledit

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// scalar writes a string in the simplest style that preserves it. The lines of a block scalar start at indent.
func (e *editor) scalar(text string, at place, indent int) string {
	if strings.Contains(text, "\n") {
		return e.firstThatMeans(text, at, literal(text, at, indent))
	} else if strings.ContainsAny(text, `"\`) {
		return e.firstThatMeans(text, at, text, singleQuoted(text))
	}
	return e.firstThatMeans(text, at, text)
}

// changedScalar writes a new text in the style of the old one, if it can.
func (e *editor) changedScalar(n *yaml.Node, text string, at place) string {
	written, indent := e.text[e.content(n):e.end(n)], at.column+e.unit
	header, body := cutLine(written)
	if rest := strings.TrimLeft(body, "\n"); rest != "" {
		indent = len(rest) - len(strings.TrimLeft(rest, " "))
	}
	switch {
	case n.Style&yaml.DoubleQuotedStyle != 0:
		return strconv.Quote(text)
	case n.Style&yaml.SingleQuotedStyle != 0:
		return e.firstThatMeans(text, at, singleQuoted(text))
	case isBlockScalar(n):
		header, _ = withoutComment(header)
		return e.firstThatMeans(text, at, header+patch(body, n.Value, text, indent), literal(text, at, indent))
	case body != "":
		return e.firstThatMeans(text, at, patch(written, n.Value, text, indent), e.scalar(text, at, indent))
	default:
		return e.scalar(text, at, indent)
	}
}

// firstThatMeans returns the first spelling that parses back to text. It falls back to double quotes, which always do.
func (e *editor) firstThatMeans(text string, at place, spellings ...string) string {
	for _, spelling := range spellings {
		if isBlockScalarText(spelling) && (e.cautious || at.inFlow) {
			continue
		}
		trial := spaces(at.column) + "- " + spelling + "\n"
		if at.inFlow {
			trial = "[" + spelling + "]"
		}
		var document yaml.Node
		if yaml.Unmarshal([]byte(trial), &document) != nil || len(document.Content[0].Content) != 1 {
			continue
		}
		if n := document.Content[0].Content[0]; n.Value == text && readsAsString(n) {
			return spelling
		}
	}
	return strconv.Quote(text) // YAML has all of Go's escapes
}

// readsAsString is true of a text, and of a number such as 1.50, which Read gives as a string.
func readsAsString(n *yaml.Node) bool {
	if n.Tag == "!!float" {
		return strings.Trim(n.Value, "0123456789") == "." && !survivesJSON().MatchString(n.Value)
	}
	return n.Tag == "!!str" && (n.Style != 0 || !slices.Contains([]string{"yes", "no", "on", "off"}, strings.ToLower(n.Value)))
}

func singleQuoted(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func literal(text string, at place, indent int) string {
	header := "|"
	if strings.HasPrefix(strings.TrimLeft(text, "\n"), " ") {
		header += strconv.Itoa(indent - at.column)
	}
	text, ended := strings.CutSuffix(text, "\n")
	if !ended {
		header += "-"
	}
	return header + indented("\n"+text, indent)
}

// indented indents each line after the first, unless it is empty.
func indented(text string, indent int) string {
	lines := strings.Split(text, "\n")
	for i := 1; i < len(lines); i++ {
		if lines[i] != "" {
			lines[i] = spaces(indent) + lines[i]
		}
	}
	return strings.Join(lines, "\n")
}

// patch edits written, the wrapped YAML source of old, so that its value becomes text. It replaces only the part that
// differs, so that the other lines keep their breaks.
func patch(written, old, text string, indent int) string {
	a, b := []rune(old), []rune(text)
	head, tail := 0, 0
	for head < min(len(a), len(b)) && a[head] == b[head] {
		head++
	}
	for head > 0 && (head == len(a) || unicode.IsSpace(a[head])) {
		head--
	}
	for tail < min(len(a)-1, len(b))-head && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	for tail > 0 && unicode.IsSpace(a[len(a)-1-tail]) && countVisible(string(a[len(a)-tail:])) > 0 {
		tail--
	}
	start := afterVisible(written, 0, countVisible(string(a[:head]))+1)
	_, size := utf8.DecodeLastRuneInString(written[:start])
	end := afterVisible(written, 0, countVisible(string(a[:len(a)-tail])))
	return written[:start-size] + indented(string(b[head:len(b)-tail]), indent) + written[end:]
}
