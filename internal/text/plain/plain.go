// Package plain has the small operations on plain text that every layer needs.
package plain

import (
	"regexp"
	"strings"
	"sync"
)

// Pattern compiles a regular expression when it is first used, so that starting rein does not pay for all of them.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// Clip keeps the first characters of a text, and marks a cut with an ellipsis.
func Clip(text string, characters int) string {
	for at := range text {
		if characters == 0 {
			return text[:at] + "…"
		}
		characters--
	}
	return text
}

// WithoutBOM removes the byte order mark from a text that did not come from a file, such as a command's output.
func WithoutBOM(text string) string { return strings.TrimPrefix(text, "\uFEFF") }
