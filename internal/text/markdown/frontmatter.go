package markdown

import "strings"

// Rule is the line that opens and closes front matter.
const Rule = "---"

// Split is a text cut around its front matter, so that Opening + YAML + Closing + Body is the text.
type Split struct {
	Opening string // the first rule, after any blank lines; empty if there is no front matter
	YAML    string
	Closing string // the second rule; empty if the front matter never ends
	Body    string
}

// SplitFrontMatter cuts a text. Unless its front matter both opens and closes, Body is all that follows Opening.
func SplitFrontMatter(text string) Split {
	start, at := -1, 0
	for line := range strings.Lines(text) {
		isRule := strings.TrimRight(line, " \t\n") == Rule
		switch {
		case isRule && start >= 0:
			return Split{text[:start], text[start:at], line, text[at+len(line):]}
		case isRule:
			start = at + len(line)
		case start < 0 && strings.TrimSpace(line) != "":
			return Split{Body: text}
		}
		at += len(line)
	}
	start = max(start, 0)
	return Split{Opening: text[:start], Body: text[start:]}
}

// PaddedYAML is the front matter after blank lines, so that a parser counts lines from the top of the file.
func (s Split) PaddedYAML() string {
	return strings.Repeat("\n", strings.Count(s.Opening, "\n")) + s.YAML
}
