// Package memory parses, checks and edits memory.md, which states what is currently true of a project and is not a log.
// It does no I/O.
package memory

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"rein/internal/text/markdown"
)

// Empty is a memory with nothing in it.
const Empty = "# memory.md\n\n## Facts\n\n## Decisions\n\n## Lessons\n"

const (
	maxSize      = 256 << 10
	evidenceMark = " (evidence: "
)

var sections = []string{"Facts", "Decisions", "Lessons"}

// Memory is a parsed memory.md.
type Memory struct {
	text, digest string
	lines        []string
	headings     map[string][]int // indexes of lines, by section; other headings are under ""
	entries      []entry
	unclosed     int // the index of a line that opens a code block with no end, or -1
}

type entry struct {
	section, text string
	index         int
	claim
}

// claim is a fact together with the normalised forms that are used to compare it.
type claim struct {
	fact, folded, reduced string
	negative              bool
}

// Parse reads text. digest is the SHA-256 of the file that holds it.
func Parse(text, digest string) *Memory {
	m := &Memory{text: text, digest: digest, lines: strings.Split(strings.TrimSuffix(text, "\n"), "\n"), headings: map[string][]int{}}
	var parts []markdown.Part
	parts, m.unclosed = markdown.Parts(m.lines)
	section := ""
	for i, line := range m.lines {
		words := strings.Fields(line)
		switch {
		case len(words) < 2, parts[i] != markdown.Outside:
		case markdown.Level(strings.TrimSpace(line)) == 2:
			section = sectionNamed(strings.Join(words[1:], " "))
			m.headings[section] = append(m.headings[section], i)
		case section != "" && (words[0] == "-" || words[0] == "*"):
			text := strings.Join(words[1:], " ")
			m.entries = append(m.entries, entry{section, text, i, claimOf(withoutEvidence(text))})
		}
	}
	return m
}

// sectionNamed is "" for a title that is none of the sections.
func sectionNamed(title string) string {
	for _, section := range sections {
		if strings.EqualFold(title, section) {
			return section
		}
	}
	return ""
}

func withoutEvidence(text string) string {
	inner, closed := strings.CutSuffix(text, ")")
	if !closed {
		return text
	}
	if fact, _, found := strings.Cut(inner, evidenceMark); found {
		return fact
	}
	if i := strings.LastIndex(inner, " ("); i >= 0 && !strings.ContainsAny(inner[i+2:], "()") {
		return inner[:i]
	}
	return text
}

func claimOf(fact string) claim {
	c := claim{fact: strings.Join(strings.Fields(fact), " ")}
	c.folded = strings.ToLower(c.fact)
	var kept []string
	all := words(strings.NewReplacer("n't", "n\u02bct", "n’t", "n\u02bct").Replace(c.folded)) // U+02BC is a letter
	for i, word := range all {
		switch word {
		case "cannot", "can\u02bct", "isn\u02bct", "doesn\u02bct", "never", "not", "without", "disabled", "unsupported":
			c.negative = true
		case "uses", "supports", "allows", "writes", "reads", "requires":
			kept = append(kept, strings.TrimSuffix(word, "s"))
		case "does", "do", "is", "are":
			if i+1 == len(all) || all[i+1] != "not" {
				kept = append(kept, word)
			}
		default:
			kept = append(kept, word)
		}
	}
	c.reduced = strings.Join(kept, " ")
	return c
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) })
}

func (c claim) contradicts(other claim) bool {
	return c.negative != other.negative && c.reduced != "" && c.reduced == other.reduced
}

func isUnresolved(text string) bool {
	return slices.Contains(words(strings.ToLower(text)), "unresolved")
}

// Health is what Check finds.
type Health struct {
	Valid          bool            `json:"valid"`
	Facts          int             `json:"facts"`
	Duplicates     []string        `json:"duplicates"`
	Contradictions []Contradiction `json:"contradictions"`
	HasUnresolved  bool            `json:"hasUnresolved"`
	Errors         []string        `json:"errors"`
	Digest         string          `json:"digest"`
}

// Contradiction is two facts of which one denies the other.
type Contradiction struct {
	First  string `json:"first"`
	Second string `json:"second"`
}

// Check reports format errors, duplicates, contradictions and unresolved entries.
func (m *Memory) Check() Health {
	h := Health{Facts: len(m.entries), Duplicates: []string{}, Contradictions: []Contradiction{}, Errors: m.formErrors(), Digest: m.digest}
	fault := func(e entry, format string, args ...any) {
		h.Errors = append(h.Errors, fmt.Sprintf("memory.md: line %d: ", e.index+1)+fmt.Sprintf(format, args...))
	}
	type stance struct {
		reduced  string
		negative bool
	}
	seen, stances := map[string]entry{}, map[stance]entry{}
	for _, e := range m.entries {
		if first, found := seen[e.folded]; found {
			h.Duplicates = append(h.Duplicates, e.fact)
			fault(e, "%q is a duplicate of line %d", e.fact, first.index+1)
		}
		if first, found := stances[stance{e.reduced, !e.negative}]; found && e.contradicts(first.claim) {
			h.Contradictions = append(h.Contradictions, Contradiction{first.fact, e.fact})
			fault(e, "%q contradicts line %d", e.fact, first.index+1)
		}
		if isUnresolved(e.text) {
			h.HasUnresolved = true
			fault(e, "an unresolved discovery belongs in a plan, not in memory")
		}
		seen[e.folded], stances[stance{e.reduced, e.negative}] = e, e
	}
	h.Valid = len(h.Errors) == 0
	return h
}

func (m *Memory) formErrors() []string {
	errors := []string{}
	if len(m.text) > maxSize {
		errors = append(errors, fmt.Sprintf("memory.md: it is longer than %d KiB", maxSize>>10))
	}
	if m.unclosed >= 0 {
		errors = append(errors, fmt.Sprintf("memory.md: line %d: %s", m.unclosed+1, markdown.Unclosed))
	}
	for _, section := range sections {
		switch at := m.headings[section]; {
		case len(at) == 0:
			errors = append(errors, fmt.Sprintf("memory.md: the heading ## %s is missing", section))
		case len(at) > 1:
			errors = append(errors, fmt.Sprintf("memory.md: line %d: the heading ## %s is repeated", at[1]+1, section))
		}
	}
	return errors
}
