package testcode

import (
	"path"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// role is what a line of a source file belongs to.
type role byte

const (
	code    role = 'c'
	comment role = '#' // or a blank line
	test    role = 't'
)

type line struct {
	role role
	text string // with its ending
}

// Source is a source file whose lines are told apart: those of its tests, and the rest.
type Source []line

// CanHoldInlineTests reports whether the file is of a language that puts tests inside source files.
func CanHoldInlineTests(name string) bool { return path.Ext(name) == ".rs" || path.Ext(name) == ".py" }

// Parse finds the tests in a source file: Rust's test items and doctests, and Python's doctests.
func Parse(name, content string) Source {
	if content != "" && !strings.HasSuffix(content, "\n") {
		content += "\n"
	}
	var source Source
	for text := range strings.Lines(content) {
		source = append(source, line{code, text})
		if strings.TrimSpace(text) == "" {
			source[len(source)-1].role = comment
		}
	}
	switch path.Ext(name) {
	case ".rs":
		source.markRust()
	case ".py":
		source.markPython()
	}
	return source
}

func (s Source) mark(from, to int, as role) {
	for i := from; i <= to; i++ {
		s[i].role = as
	}
}

func (s Source) only(wanted role) (texts []string) {
	for _, l := range s {
		if text := strings.TrimRight(l.text, " \t\r\n"); l.role == wanted && text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// HasTests reports whether the file holds any test.
func (s Source) HasTests() bool { return len(s.only(test)) > 0 }

// SameCode reports whether two versions differ at most in their tests and comments.
func (s Source) SameCode(other Source) bool { return slices.Equal(s.only(code), other.only(code)) }

// SameTests reports whether two versions have the same tests.
func (s Source) SameTests(other Source) bool { return slices.Equal(s.only(test), other.only(test)) }

// WithTestsOf returns the text of this version's code with the tests of another version.
func (s Source) WithTestsOf(other Source) string {
	var mixed strings.Builder
	write := func(lines Source, wanted func(role) bool) {
		for _, l := range lines {
			if wanted(l.role) {
				mixed.WriteString(l.text)
			}
		}
	}
	anything := func(role) bool { return true }
	at := 0
	for _, change := range lcs.DiffLines(s.keys(), other.keys()) {
		write(s[at:change.Start], anything)
		write(s[change.Start:change.End], func(r role) bool { return r != test })
		write(other[change.ReplStart:change.ReplEnd], func(r role) bool { return r == test })
		at = change.End
	}
	write(s[at:], anything)
	return mixed.String()
}

// keys are the lines as they are compared. The role is part of each, so that the brace that
// ends a test is never matched with one that ends a function.
func (s Source) keys() []string {
	keys := make([]string, len(s))
	for i, l := range s {
		keys[i] = string(l.role) + l.text
	}
	return keys
}
