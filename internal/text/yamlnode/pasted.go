package yamlnode

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"rein/internal/text/diag"
	"rein/internal/text/markdown"
	patterns "rein/internal/text/plain"
)

// lineStart matches a line's indentation, dashes and key, with the blanks around its colon.
var lineStart = patterns.Pattern(`^\p{Zs}*(?:-\p{Zs}+)*(?:[a-z_][\w.-]*\p{Zs}*:\p{Zs})?`)

// isOddSpace holds for a character that looks like a space, and that YAML takes for a letter.
func isOddSpace(r rune) bool { return r != ' ' && unicode.Is(unicode.Zs, r) }

// oddSpaces reports the odd spaces that stand where YAML needs plain ones, as they do in text from a web page. Those
// inside a value are the author's own, so the text is parsed with plain ones to see which lines begin a key or an item.
func oddSpaces(file, text string, parses bool) (problems diag.List) {
	if !strings.ContainsFunc(text, isOddSpace) {
		return nil
	}
	lines := strings.SplitAfter(text, "\n")
	for i, line := range lines {
		start := lineStart().FindString(line)
		if at := strings.IndexFunc(start, isOddSpace); at >= 0 {
			problems.Add(oddSpace(diag.Pos{File: file, Line: i + 1, Column: 1}, line, at))
			lines[i] = strings.Map(plainSpace, start) + line[len(start):]
		}
	}
	if len(problems) == 0 {
		return nil
	}
	documents, err := decode(strings.Join(lines, ""))
	if err != nil {
		return nil
	}
	begun := map[int]bool{}
	markEntries(&yaml.Node{Content: documents}, begun)
	misplaced := slices.DeleteFunc(slices.Clone(problems), func(p diag.Problem) bool { return !begun[p.Pos.Line] })
	if len(misplaced) == 0 && !parses {
		return problems // such as one on a line that seems blank
	}
	return misplaced
}

func plainSpace(r rune) rune {
	if isOddSpace(r) {
		return ' '
	}
	return r
}

// markEntries notes the lines on which a key or a list's item begins.
func markEntries(y *yaml.Node, lines map[int]bool) {
	for i, child := range y.Content {
		if y.Kind == yaml.SequenceNode || y.Kind == yaml.MappingNode && i%2 == 0 {
			lines[child.Line] = true
		}
		markEntries(child, lines)
	}
}

// oddSpace reports the character at a byte of a text that starts at pos.
func oddSpace(pos diag.Pos, text string, at int) diag.Problem {
	name := "a no-break space (U+00A0)"
	if r := []rune(text[at:min(at+4, len(text))])[0]; r != '\u00a0' {
		name = fmt.Sprintf("a special space (%U)", r)
	}
	return diag.Errorf(pos.After(text[:at]), "syntax", "this is %s, which YAML does not take for a space", name).
		WithHint("type a plain space in its place; text copied from a web page or a document often has these")
}

// keyBetweenBraces reports an odd space after the colon in {key: value}, which makes one key of it all.
func (b *builder) keyBetweenBraces(key *Node) {
	start := lineStart().FindString(key.Text)
	if at := strings.IndexFunc(start, isOddSpace); at >= 0 && key.style == plain {
		b.refuse(oddSpace(key.Pos, start, at))
	}
}

// fenced reports the Markdown fence of a text that does not parse, if that is the cause: the parser stopped at it or
// below it, or what it holds is YAML.
func fenced(file string, lines []string, faulty int) (problem diag.Problem, found bool) {
	at := slices.IndexFunc(lines, func(line string) bool { return markdown.Opens(strings.TrimSpace(line)) && line[0] != ' ' })
	if at < 0 {
		return problem, false
	}
	if at >= faulty {
		documents, _ := decode(markdown.Unfenced(strings.Join(lines[at:], "")))
		if len(documents) == 0 || documents[0].Kind == yaml.ScalarNode {
			return problem, false
		}
	}
	return diag.Errorf(diag.Pos{File: file, Line: at + 1, Column: 1}, "syntax", "this line is a Markdown code fence, which is not YAML").
		WithHint("remove the fences and any text around them; if it belongs to a text above, indent it like that text"), true
}
