// Package diag describes a mistake in a user's file: where it is, what kind it
// is, and what to do about it.
package diag

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// Pos is a place in a file. Lines and columns count characters from 1; zero
// means that the place is not known that precisely.
type Pos struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

func (p Pos) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	default:
		return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
	}
}

// After returns the position that follows text, when text starts at p.
func (p Pos) After(text string) Pos {
	for _, r := range text {
		if r == '\n' {
			p.Line, p.Column = p.Line+1, 0
		}
		p.Column++
	}
	return p
}

// Severity says whether a problem stops a flow from running.
type Severity string

// An Error stops the flow; a Warning is only reported.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Problem is one finding.
type Problem struct {
	Pos      Pos
	Kind     string // stable and snake_case: scripts match on it
	Severity Severity
	Message  string
	Hint     string // the remedy
	NodeID   string // the step or node concerned, if any
}

// Errorf returns a problem that stops the flow.
func Errorf(pos Pos, kind, format string, args ...any) Problem {
	return Problem{Pos: pos, Kind: kind, Severity: Error, Message: fmt.Sprintf(format, args...)}
}

// Warnf returns a problem that is only reported.
func Warnf(pos Pos, kind, format string, args ...any) Problem {
	return Problem{Pos: pos, Kind: kind, Severity: Warning, Message: fmt.Sprintf(format, args...)}
}

// Unreadable returns the problem for a file that is named at pos and cannot be read. If err is already a Problem, it
// keeps its kind and its position within that file.
func Unreadable(pos Pos, file string, err error) Problem {
	if problem, ok := errors.AsType[Problem](err); ok {
		problem.Pos.File = file
		return problem
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return Errorf(pos, "unreadable_file", "%s cannot be read: %v", file, err).WithHint("make it a text file that you have permission to read")
}

// WithHint returns p with a remedy.
func (p Problem) WithHint(format string, args ...any) Problem {
	p.Hint = fmt.Sprintf(format, args...)
	return p
}

// OrSuggest returns p with a "did you mean" hint, unless near is empty.
func (p Problem) OrSuggest(near string) Problem {
	p.Hint = cmp.Or(DidYouMean(near), p.Hint)
	return p
}

// In returns p attributed to a step or node.
func (p Problem) In(nodeID string) Problem {
	p.NodeID = nodeID
	return p
}

func (p Problem) Error() string {
	text := p.Message
	if place := p.Pos.String(); place != "" {
		text = place + ": " + text
	}
	if p.Hint != "" {
		text += " (" + p.Hint + ")"
	}
	return text
}

// List is every problem found in one pass.
type List []Problem

// Add appends problems.
func (l *List) Add(problems ...Problem) { *l = append(*l, problems...) }

// Count returns how many problems have the given severity.
func (l List) Count(severity Severity) int {
	n := 0
	for _, p := range l {
		if p.Severity == severity {
			n++
		}
	}
	return n
}

// HasErrors reports whether any problem stops the flow.
func (l List) HasErrors() bool { return l.Count(Error) > 0 }

// FirstError returns the first problem that is an error, if there is one.
func (l List) FirstError() (Problem, bool) {
	if i := slices.IndexFunc(l, func(p Problem) bool { return p.Severity == Error }); i >= 0 {
		return l[i], true
	}
	return Problem{}, false
}

// Sorted returns the problems in reading order, each once.
func (l List) Sorted() List {
	seen := make(map[Problem]bool, len(l))
	sorted := slices.DeleteFunc(slices.Clone(l), func(p Problem) bool {
		repeated := seen[p]
		seen[p] = true
		return repeated
	})
	slices.SortStableFunc(sorted, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Pos.File, b.Pos.File), cmp.Compare(a.Pos.Line, b.Pos.Line),
			cmp.Compare(a.Pos.Column, b.Pos.Column))
	})
	return sorted
}

func (l List) Error() string {
	lines := make([]string, len(l))
	for i, p := range l {
		lines[i] = p.Error()
	}
	return strings.Join(lines, "\n")
}
