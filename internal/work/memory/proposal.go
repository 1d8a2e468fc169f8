package memory

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Actions are what a proposal can ask for.
var Actions = []string{"add", "update", "supersede", None}

// None is the action that changes nothing.
const None = "none"

const longestValue = 8192

// Proposal is a change to memory. It is not an approval.
type Proposal struct {
	Action   string `json:"action"`
	Section  string `json:"section"`
	Target   string `json:"target"`
	Fact     string `json:"fact"`
	Evidence string `json:"evidence"`
	Reason   string `json:"reason"`
	Digest   string `json:"expected_memory_digest"` // of the memory that it was made against
}

// InSection is the section that the proposal is for.
func (p Proposal) InSection() string { return cmp.Or(p.Section, sections[0]) }

// Faults lists the errors in the proposal itself, without looking at the memory.
func (p Proposal) Faults() (faults []string) {
	check := func(wrong bool, format string, args ...any) {
		if wrong {
			faults = append(faults, fmt.Sprintf(format, args...))
		}
	}
	check(!slices.Contains(Actions, p.Action), "the action must be one of %s", strings.Join(Actions, ", "))
	check(!slices.Contains(sections, p.InSection()), "the section must be one of %s", strings.Join(sections, ", "))
	if p.Action == None {
		return faults
	}
	for _, value := range [][2]string{{"fact", p.Fact}, {"evidence", p.Evidence}, {"reason", p.Reason}, {"target", p.Target}} {
		name, text := value[0], value[1]
		check(strings.ContainsAny(text, "\r\n\x00") || !utf8.ValidString(text), "the %s must be one line of text", name)
		check(utf8.RuneCountInString(text) > longestValue, "the %s is longer than %d characters", name, longestValue)
		check(name != "target" && strings.TrimSpace(text) == "", "the %s is required", name)
		check(name != "target" && isUnresolved(text), "the %s is unresolved, and memory holds only what is settled", name)
	}
	check(strings.Contains(p.Fact, evidenceMark), "give the evidence apart from the fact")
	digest, err := hex.DecodeString(p.Digest)
	check(err != nil || len(digest) != 32, "the expected memory digest is required, as 64 hex digits")
	check(p.Action == "add" && p.Target != "", "add takes no target")
	check((p.Action == "update" || p.Action == "supersede") && p.Target == "", "%s needs a target", p.Action)
	return faults
}

// Stale reports whether the memory has changed since the proposal was made.
func (m *Memory) Stale(p Proposal) bool {
	return p.Action != None && !strings.EqualFold(p.Digest, m.digest)
}

// With returns the memory's text after applying p, or the reasons that p is refused. p must have no Faults. If the
// memory is already invalid, p is accepted only if it reduces the number of errors.
func (m *Memory) With(p Proposal) (text string, refusals []string) {
	invalid := m.Check().Errors
	if p.Action == None || len(m.formErrors()) > 0 {
		return m.text, invalid
	}
	if m.Stale(p) {
		refusals = append(refusals, "the proposal is stale: memory.md has changed since it was made")
	}
	target, conflicts := m.place(p)
	if refusals = append(refusals, conflicts...); len(refusals) > 0 {
		return m.text, refusals
	}
	text = m.edited(p, target)
	if left := Parse(text, "").Check().Errors; len(left) > 0 && len(left) >= len(invalid) {
		return m.text, left
	}
	return text, nil
}

// place returns the index of the entry that a proposal replaces, or -1, and any conflicts with the other entries.
func (m *Memory) place(p Proposal) (target int, conflicts []string) {
	wanted := claimOf(p.Target).folded
	target = slices.IndexFunc(m.entries, func(e entry) bool { return e.folded == wanted && e.section == p.InSection() })
	if p.Target != "" && target < 0 {
		if i := slices.IndexFunc(m.entries, func(e entry) bool { return e.folded == wanted }); i >= 0 {
			return -1, []string{fmt.Sprintf("the target is in %s, not in %s", m.entries[i].section, p.InSection())}
		}
		return -1, []string{fmt.Sprintf("the target %q is no fact in memory; give it without its evidence", p.Target)}
	}
	proposed := claimOf(p.Fact)
	for i, e := range m.entries {
		switch {
		case i == target:
		case e.folded == proposed.folded:
			conflicts = append(conflicts, fmt.Sprintf("the fact is a duplicate of line %d of memory.md", e.index+1))
		case e.contradicts(proposed):
			conflicts = append(conflicts, fmt.Sprintf("the fact contradicts %q; supersede that one", e.fact))
		}
	}
	return target, conflicts
}

func (m *Memory) edited(p Proposal, target int) string {
	line := "- " + strings.TrimSpace(p.Fact) + evidenceMark + strings.TrimSpace(p.Evidence) + ")"
	lines := slices.Clone(m.lines)
	if target >= 0 {
		lines[m.entries[target].index] = line
		return strings.Join(lines, "\n") + "\n"
	}
	start, end := m.headings[p.InSection()][0], len(lines)
	for _, indexes := range m.headings {
		for _, at := range indexes {
			if at > start {
				end = min(end, at)
			}
		}
	}
	for strings.TrimSpace(lines[end-1]) == "" {
		end--
	}
	if end < len(lines) && strings.TrimSpace(lines[end]) != "" {
		line += "\n"
	}
	return strings.Join(slices.Insert(lines, end, line), "\n") + "\n"
}
