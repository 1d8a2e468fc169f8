package markdown

import (
	"strings"
	"unicode"
)

// Heading reads a line that starts with one to six # marks and white space. For any other line the level is 0.
// Whether the line is in a code block is for Parts to say.
func Heading(line string) (level int, title string) {
	const deepest = 6
	rest := strings.TrimLeft(line, "#")
	level = len(line) - len(rest)
	if level == 0 || level > deepest || rest == "" || !unicode.IsSpace(rune(rest[0])) {
		return 0, ""
	}
	return level, strings.TrimSpace(rest)
}

// Level is the level that Heading gives.
func Level(line string) int {
	level, _ := Heading(line)
	return level
}
