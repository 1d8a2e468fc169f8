package testcode

import (
	"slices"
	"strings"

	"rein/internal/text/plain"
)

var docstringStart = plain.Pattern(`^\s*[rRuU]?("""|''')`)

// markPython marks each docstring that has an example as a test, and the others as comments.
func (s Source) markPython() {
	lastCode := ":" // a docstring opens the file, or follows the line that opens a class or function
	for i := 0; i < len(s); i++ {
		text := strings.TrimSpace(s[i].text)
		opening := docstringStart().FindStringSubmatch(text)
		switch {
		case text == "":
		case strings.HasPrefix(text, "#"):
			s[i].role = comment
		case opening != nil && strings.HasSuffix(lastCode, ":"):
			last := s.endOfString(i, opening[1])
			s.mark(i, last, comment)
			if slices.ContainsFunc(s[i:last+1], func(l line) bool { return strings.Contains(l.text, ">>>") }) {
				s.mark(i, last, test)
			}
			i, lastCode = last, ""
		default:
			lastCode, _, _ = strings.Cut(text, "  #")
		}
	}
}

func (s Source) endOfString(start int, quotes string) int {
	seen := 0
	for i := start; i < len(s); i++ {
		if seen += strings.Count(s[i].text, quotes); seen >= 2 {
			return i
		}
	}
	return len(s) - 1
}
