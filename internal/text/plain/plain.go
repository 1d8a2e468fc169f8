// Package plain has the small operations on plain text that every layer needs.
package plain

import (
	"fmt"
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

// Some names the first few of a list, and counts the rest.
func Some(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

var terminalCodes = Pattern(`\x1b(\[[0-9;:?]*[A-Za-z]|\][^\a\x1b]*(\a|\x1b\\)|\(B)`)

// WithoutColour removes the escape sequences with which programs dress their output for a terminal.
func WithoutColour(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return terminalCodes().ReplaceAllString(text, "")
}

var styleCodes = Pattern(`\x1b\[[0-9;?]*[a-zA-Z]`)

// WithoutStyles is WithoutColour for text that a person must see all of. It leaves the sequences that can hold words.
func WithoutStyles(text string) string {
	if !strings.Contains(text, "\x1b[") {
		return text
	}
	return styleCodes().ReplaceAllString(text, "")
}
