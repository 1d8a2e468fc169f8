package testcode

import (
	"regexp"
	"strings"

	"rein/internal/text/plain"
)

var (
	rustTestAttribute = plain.Pattern(`^\s*#!?\[\s*(cfg\(\s*(all\(\s*)?test\b|(\w+::)*(test|rstest|test_case)\b)`)
	// rustNonCode matches comments and literals, in which a bracket means nothing.
	rustNonCode = plain.Pattern(`(?s)//[^\n]*|/\*.*?\*/|\bb?r###".*?"###|\bb?r##".*?"##|\bb?r#".*?"#|\bb?r"[^"]*"` +
		`|"(?:\\.|[^"\\])*"|'(?:\\.[^'\n]*|[^'\\\n])'`)
)

func (s Source) markRust() {
	bare := s.blanked(rustNonCode())
	inExample := false
	for i := 0; i < len(s); i++ {
		text := strings.TrimSpace(s[i].text)
		isDoc := strings.HasPrefix(text, "///") || strings.HasPrefix(text, "//!")
		isFence := isDoc && strings.HasPrefix(strings.TrimSpace(text[3:]), "```")
		switch {
		case isFence || isDoc && inExample:
			s[i].role, inExample = test, inExample != isFence
		case strings.HasPrefix(text, "//"):
			s[i].role = comment
		case rustTestAttribute().MatchString(bare[i]):
			first, last := firstAttribute(bare, i), endOfItem(bare, i)
			s.mark(first, last, test)
			i = last
		}
	}
}

// blanked returns the lines with what pattern matches taken out, and their number unchanged.
func (s Source) blanked(pattern *regexp.Regexp) []string {
	return strings.Split(pattern.ReplaceAllStringFunc(s.String(), func(match string) string {
		return strings.Repeat("\n", strings.Count(match, "\n"))
	}), "\n")[:len(s)]
}

// String is the file's text.
func (s Source) String() string {
	var text strings.Builder
	for _, l := range s {
		text.WriteString(l.text)
	}
	return text.String()
}

// firstAttribute goes up from a line to the first of the attributes that stand with it.
func firstAttribute(bare []string, at int) int {
	for at > 0 && strings.HasPrefix(strings.TrimSpace(bare[at-1]), "#[") && strings.HasSuffix(strings.TrimSpace(bare[at-1]), "]") {
		at--
	}
	return at
}

// endOfItem returns the last line of the item whose attribute starts at a line.
func endOfItem(bare []string, start int) int {
	if strings.HasPrefix(strings.TrimSpace(bare[start]), "#!") { // an inner attribute covers the whole file
		return len(bare) - 1
	}
	depth := 0
	for i := start; i < len(bare); i++ {
		for _, r := range bare[i] {
			switch r {
			case '{', '[', '(':
				depth++
			case '}', ']', ')':
				depth--
			}
			if depth < 0 { // the attribute was on the last field or statement of something larger
				return max(start, i-1)
			}
			if depth == 0 && (r == '}' || r == ';') {
				return i
			}
		}
	}
	return len(bare) - 1
}
