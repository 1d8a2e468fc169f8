// Package contract parses the Markdown files that define and review work: tasks, plans, work items and reviewers'
// reports. It does no I/O.
package contract

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"rein/internal/text/diag"
	"rein/internal/text/markdown"
	"rein/internal/text/plain"
)

type line struct {
	number int
	text   string
	part   markdown.Part
}

func (l line) isFence() bool { return l.part == markdown.Opening || l.part == markdown.Closing }

func (l line) inBlock() bool { return l.part != markdown.Outside }

// heading has level 0 in a code block.
func (l line) heading() (level int, title string) {
	if l.inBlock() {
		return 0, ""
	}
	return markdown.Heading(l.text)
}

// looksLikeFence is for the sections that list values. The task format skips any line there that
// starts with three backticks, even where Markdown would take it for code.
func (l line) looksLikeFence() bool { return l.isFence() || strings.HasPrefix(l.text, "```") }

type section struct {
	title string
	line  int
	lines []line
}

// linesOf numbers a text's lines from first. A code block with no end is an error, since it would hide the rest.
func (f *Findings) linesOf(text string, first int) (lines []line) {
	texts := strings.Split(text, "\n")
	parts, unclosed := markdown.Parts(texts)
	if unclosed >= 0 {
		f.fail(first+unclosed, markdown.Unclosed)
	}
	for i, text := range texts {
		lines = append(lines, line{first + i, text, parts[i]})
	}
	return lines
}

// sectionsOf splits lines at each `## Title` outside a code block. If a title is repeated, the later section wins and
// is also returned in repeated.
func sectionsOf(lines []line) (sections map[string]*section, repeated []*section) {
	sections = map[string]*section{}
	current := &section{}
	for _, l := range lines {
		level, title := l.heading()
		if level != 2 || title == "" {
			current.lines = append(current.lines, l)
			continue
		}
		if current = (&section{title: title, line: l.number}); sections[title] != nil {
			repeated = append(repeated, current)
		}
		sections[title] = current
	}
	return sections, repeated
}

// content is the trimmed lines that are not blank, quoted or comments. s may be nil.
func (s *section) content() (lines []line) {
	if s == nil {
		return nil
	}
	for _, l := range s.lines {
		if l.text = strings.TrimSpace(l.text); isContent(l.text) {
			lines = append(lines, l)
		}
	}
	return lines
}

func isContent(text string) bool { return text != "" && !hasPrefix(text, ">", "<!--") }

func join(lines []line, separator string) string {
	texts := make([]string, len(lines))
	for i, l := range lines {
		texts[i] = l.text
	}
	return strings.Join(texts, separator)
}

func hasPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// cutLabel is strings.CutPrefix in any letter case, with the rest trimmed.
func cutLabel(text, label string) (rest string, found bool) {
	if len(text) < len(label) || !strings.EqualFold(text[:len(label)], label) {
		return text, false
	}
	return strings.TrimSpace(text[len(label):]), true
}

func withoutBullet(text string) string {
	if hasPrefix(text, "- ", "* ", "-\t", "*\t") {
		return strings.TrimSpace(text[1:])
	}
	return text
}

// bare strips a line's bullet, and one backtick from each end.
func bare(text string) string {
	return strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(withoutBullet(text), "`"), "`"))
}

// isPlaceholder reports whether a text stands for something that is yet to be written.
func isPlaceholder(text string) bool {
	text = strings.ToLower(strings.TrimSpace(text))
	bracketed := strings.HasPrefix(text, "[") && strings.Index(text, "]") == len(text)-1
	return bracketed || slices.Contains([]string{"", "tbd", "todo", "none", "..."}, text)
}

const decisive = `exit code 0|must\b|equals?\b|is (true|complete|present)|all\b.*\b(done|complete)\b|no\b.*\bremain`

var (
	hedged      = plain.Pattern(`\b(or|maybe|possibly|etc)\b`)
	binary      = plain.Pattern(`\b(pass|succeed|` + decisive + `)`)
	trulyBinary = plain.Pattern(`\b(pass(es|ed|ing)?\b|succeed|` + decisive + `)`)
)

// BinaryHint says how to write a done condition.
const BinaryHint = `say what passes, succeeds or must hold, with no "or", "maybe", "possibly" or "etc"`

// IsBinary reports whether a done condition is worded as a clear pass or fail.
func IsBinary(condition string) bool { return isWorded(condition, binary()) }

func isWorded(condition string, keywords *regexp.Regexp) bool {
	plain := strings.NewReplacer("`", " ", "*", " ", "_", " ").Replace(strings.ToLower(condition))
	plain = strings.Join(strings.Fields(plain), " ")
	return !isPlaceholder(plain) && !hedged().MatchString(plain) && keywords.MatchString(plain)
}

// Findings holds the errors and warnings for one file.
type Findings struct {
	Errors   []string `json:"errors"`
	Warnings []string `json:"warnings,omitempty"`

	name string
}

func findingsOf(name string) Findings { return Findings{Errors: []string{}, name: name} }

func (f *Findings) fail(line int, format string, args ...any) {
	f.Errors = append(f.Errors, At(f.name, line, fmt.Sprintf(format, args...)))
}

func (f *Findings) warn(line int, format string, args ...any) {
	f.Warnings = append(f.Warnings, At(f.name, line, fmt.Sprintf(format, args...)))
}

// At formats a finding with its file and line. Line 0 means the whole file.
func At(name string, line int, message string) string {
	if line == 0 {
		return name + ": " + message
	}
	return fmt.Sprintf("%s: line %d: %s", name, line, message)
}

// Explain formats an error from reading a file as a finding.
func Explain(name string, err error) string {
	if problem, ok := errors.AsType[diag.Problem](err); ok {
		return At(name, problem.Pos.Line, problem.Message)
	}
	return At(name, 0, err.Error())
}
