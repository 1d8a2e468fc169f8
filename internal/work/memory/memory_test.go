package memory_test

import (
	"strings"
	"testing"

	"rein/internal/work/memory"
)

const known = `## Facts
- The API uses JSON (evidence: f(x) in api.go)
## Decisions
  * Кэш включён (config)

## lessons
`

var digest = strings.Repeat("a", 64)

func proposal(action, section, target, fact string) memory.Proposal {
	return memory.Proposal{Action: action, Section: section, Target: target, Fact: fact, Evidence: "e", Reason: "r", Digest: digest}
}

func TestAProposalChangesOneLine(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		memory.Proposal
		old, with string
	}{
		{proposal("add", "", "", "New"), "api.go)\n", "api.go)\n- New (evidence: e)\n\n"},
		{proposal("add", "Decisions", "", "Журнал not включён"), "(config)\n", "(config)\n- Журнал not включён (evidence: e)\n"},
		{proposal("add", "Lessons", "", "New"), "lessons\n", "lessons\n- New (evidence: e)\n"},
		{proposal("supersede", "", "the api  uses json", "The API does not use JSON"), "uses JSON (evidence: f(x) in api.go)", "does not use JSON (evidence: e)"},
		{proposal("none", "", "", ""), "", ""},
	} {
		if text, refusals := memory.Parse(known, digest).With(c.Proposal); len(c.Faults()) > 0 || len(refusals) > 0 || text != strings.Replace(known, c.old, c.with, 1) {
			t.Errorf("%+v gave %q and\n%s", c.Proposal, refusals, text)
		}
	}
}

func TestAProposalIsRefused(t *testing.T) {
	t.Parallel()
	stale, bare := proposal("add", "", "", "New"), proposal("add", "", "", "New")
	stale.Digest, bare.Evidence = strings.Repeat("b", 64), " "
	for _, c := range []struct {
		memory.Proposal
		want string
	}{
		{stale, "stale"},
		{bare, "evidence is required"},
		{proposal("add", "facts", "", "New"), "the section must be"},
		{proposal("add", "", "", "One\n- Two"), "one line"},
		{proposal("add", "", "", "It is Unresolved"), "unresolved"},
		{proposal("add", "", "x", "New"), "no target"},
		{proposal("update", "", "", "New"), "needs a target"},
		{proposal("update", "", "Absent", "New"), "no fact"},
		{proposal("update", "", "кэш включён", "New"), "in Decisions"},
		{proposal("add", "Lessons", "", "the api uses JSON"), "duplicate"},
		{proposal("add", "", "", "The API doesn't use JSON."), "contradicts"},
		{proposal("add", "", "", "Кэш never включён"), "contradicts"},
	} {
		refusals := c.Faults()
		if len(refusals) == 0 {
			_, refusals = memory.Parse(known, digest).With(c.Proposal)
		}
		if !strings.Contains(strings.Join(refusals, "; "), c.want) {
			t.Errorf("%+v gave %q", c.Proposal, refusals)
		}
	}
}

func TestAnInvalidMemoryTakesOnlyAChangeThatMendsIt(t *testing.T) {
	t.Parallel()
	m := memory.Parse(known+"- The API never uses JSON\n", digest)
	if health := m.Check(); health.Valid || len(health.Contradictions) != 1 || !strings.Contains(health.Errors[0], "line 7") {
		t.Errorf("it is %+v", health)
	}
	if _, refusals := m.With(proposal("add", "", "", "New")); len(refusals) == 0 {
		t.Error("it took an addition")
	}
	if _, refusals := m.With(proposal("update", "Lessons", "The API never uses JSON", "Ask first")); len(refusals) > 0 {
		t.Errorf("the mending was refused: %q", refusals)
	}
}

func TestACodeBlockHoldsNoHeadingOrFact(t *testing.T) {
	t.Parallel()
	const example = "```\n## Facts\n- The API uses JSON\n```\n"
	if health := memory.Parse(known+example, digest).Check(); !health.Valid || health.Facts != 2 {
		t.Errorf("it is %+v", health)
	}
	if _, refusals := memory.Parse(known+"```\n", digest).With(proposal("add", "Lessons", "", "New")); !strings.Contains(strings.Join(refusals, ""), "line 7: this code block") {
		t.Errorf("an open code block gave %q", refusals)
	}
}

func TestASectionEndsAtAnyOtherOfItsLevel(t *testing.T) {
	t.Parallel()
	const own, foreign = "### Of tests\n```\n## Quoted\n```\n", "\n## No longer true\n- The API never uses JSON\n"
	text, refusals := memory.Parse(known+own+foreign, digest).With(proposal("add", "Lessons", "", "New"))
	if len(refusals) > 0 || text != known+own+"- New (evidence: e)\n"+foreign {
		t.Errorf("it gave %q and\n%s", refusals, text)
	}
}
