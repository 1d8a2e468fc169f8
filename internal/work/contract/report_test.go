package contract_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"rein/internal/work/contract"
)

const plainReport = `## Reviewer Report — work-item-001
Critic: pass
Verifier: 0 gaps
Debugger: none
Lifecycle: synchronized
Memory: skipped
Recommendation: accepted
Route: none
`

const cleanAcceptance = "pass 0 none synchronized accepted none"

func reading(text string) string {
	r, err := contract.ParseReport(text, "work-item-001")
	if err != nil {
		return "unclear: " + err.Error()
	}
	return fmt.Sprintln(r.Critic, r.Gaps, r.Debugger, r.Lifecycle, r.Recommendation, r.Route)
}

// saying is plainReport with other values for some keys, each given as a whole line.
func saying(lines ...string) string {
	text := plainReport
	for _, line := range lines {
		key, _, _ := strings.Cut(line, ":")
		text = regexp.MustCompile("(?m)^"+key+":.*$").ReplaceAllLiteralString(text, line)
	}
	return text
}

func TestAnAcceptanceIsReadHoweverItIsDressed(t *testing.T) {
	t.Parallel()
	each := func(with string) string {
		return regexp.MustCompile(`(?m)^(\w+): (.*)$`).ReplaceAllString(plainReport, with)
	}
	_, untitled, _ := strings.Cut(plainReport, "\n")
	texts := []string{
		"I have run the checks. Here is my report.\n\n" + plainReport, untitled, strings.ToUpper(plainReport),
		"# Reviewer Report - work-item-001\n" + untitled, "**Reviewer report: work-item-001**\n" + untitled,
		"Here it is:\n```markdown\n" + plainReport + "\n```sh\nRoute: /login\n```\n```\nThanks.",
		plainReport + "\n### Verifier\n- greet.sh prints HELLO\n\n**Final recommendation:** Accepted.",
		plainReport + "\n### Memory Proposal\nNone.", strings.Replace(plainReport, "Memory: skipped\n", "", 1),
		plainReport + "\n### Evidence\n- The test fails without the change, and does not run twice. Gap: none.\n" +
			"- The 2 gaps of the last review are closed.\n- It must not accept empty names.\n- I did not find a gap.\n\n| Item | Evidence | Gap |",
		each("    $1: $2"), each("- **$1:** $2"), each("**$1**: `$2`  "), each("**$1: $2**"), each("1. __${1}__: $2"),
		each("| $1 | $2 |"), each("### $1\n\n$2\n"), each("$1:\n  $2"), each("$1 — $2"), each("### $1: ✅ $2"),
	}
	for _, line := range []string{
		"Verifier: gaps: 0", "Verifier: no gaps", "Verifier: none", "Verifier: None.", "Verifier: 0", "Verifier: zero gaps found",
		"Verifier: pass (0 gaps)", "Verifier: pass", "Verifier: gaps=0", "Verifier: 3/3 verified, no gaps", "Verifier: none found",
		"Verifier: 0 gaps — the test fails without the change", "Verifier: gaps: none",
		"Critic: PASSED (2 passed, 0 failed)", "Critic: 2/2 tasks pass", "Critic: pass — the done condition is covered",
		"Debugger: N/A", "Debugger: no issues found", "Debugger: none needed (no gaps)", "Debugger: —",
		"Lifecycle: synchronised", "Lifecycle: in sync", "Memory: none", "Memory: no proposal",
		"Recommendation: Approve", "Recommendation: accepted — each deliverable has evidence", "Route: n/a",
		"Recommendation: accepted (the old tests still pass; no blocking issues)",
	} {
		texts = append(texts, saying(line))
	}
	for _, text := range texts {
		if got := reading(text); got != cleanAcceptance+"\n" {
			t.Errorf("%s\ngave %s", text, got)
		}
	}
}

func TestDoubtIsNeverAcceptance(t *testing.T) {
	t.Parallel()
	for _, line := range []string{
		"Recommendation: accepted (if the tests pass)", "Recommendation: accepted — but I couldn't run it", "Recommendation: accepted?",
		"Recommendation: accepted\n  provided that USAGE.md is mended", "Recommendation: probably accepted", "Recommendation: ⚠️ accepted",
		"Recommendation: accepted with reservations", "Recommendation: accepted/revise", "Recommendation: ~~accepted~~ revise",
		"Recommendation: accepted; pending a look by a person", "Recommendation: accepted\n\n### Recommendation\nDo not merge this yet.",
		"Verifier: none of the tasks has evidence", "Verifier: no gaps except the flag", "Verifier: 0 gaps (not run)", "Verifier: unknown",
		"Verifier: fail, 0 gaps", "Verifier: 0 gaps (2/3 verified)", "Verifier: 0 gaps in the code, 1 gap in the docs", "Verifier: n/a",
		"Verifier: no evidence", "Verifier: none verified", "Verifier: probably no gaps", "Verifier: pass, I think", "Verifier: 0.5",
		"Verifier: 0 gaps; the flag is broken",
		"Critic: pass (1 failed)", "Critic: 1/2 pass", "Critic: pass | fail", "Lifecycle: synchronized, I assume",
		"Debugger: the flag is ignored", "Debugger: none, though the flag is ignored", "Route: none, executor",
		"Recommendation: accepted, as long as CI is green", "Recommendation: accepted (contingent on CI)", "Recommendation: 👎 accepted",
		"Recommendation: accepted — please mend the flag before merging", "Recommendation: accepted, with one exception",
		"Recommendation: accepted (если соберётся)", "Critic: pass (1 error)", "Critic: 🔴 pass",
		"Verifier: non-zero gaps", "Verifier: >0 gaps", "Verifier: almost no gaps", "Verifier: pass (no major gaps)", "Verifier: no",
		"Verifier: 0 gaps (nothing was run)", "Verifier: 0 gaps\n  but I could not run the tests",
		"Debugger: TBD", "Debugger: [the flag is ignored]", "Debugger: none\n- The flag is ignored.",
		"Route: none\n\nI wasn't able to run the suite.", "Route: none\n\n**Verdict:** revise", "Route: none\nDo not merge this yet.",
		"Route: none\n### Verifier\n2 gaps remain.", "Route: none\n### Evidence\n- The flag: **GAP**, nothing tries it",
		"Route: none\n### Evidence\n| The flag | not verified |", "Route: none\n\n| The flag | gap |",
		"Route: none\n\nI read the diff, but could not run it.", "Route: none\n\nUpdated recommendation: revise",
		"Route: none\n### Memory Proposal\n- Action: none\n\nThe tests were not run.",
	} {
		if got := reading(saying(line)); !strings.HasPrefix(got, "unclear: the report: line ") {
			t.Errorf("%q gave %s", line, got)
		}
	}
}

func TestARevisionKeepsItsCountAndItsWholeDiagnosis(t *testing.T) {
	t.Parallel()
	for _, gaps := range []string{"2", "gaps: 2", "two gaps", "fail (2 gaps)", "2 gaps: it is not tested, or documented"} {
		got := reading(saying("Verifier: "+gaps, "Debugger:\n- Cause: no flag.\n- Fix: add it.", "Recommendation: ❌ Needs revision", "Route: to the executor"))
		if want := "pass 2 Cause: no flag. Fix: add it. synchronized revise executor\n"; got != want {
			t.Errorf("%q gave %s", gaps, got)
		}
	}
}

func TestProposalsUnderOneHeadingStayOutOfTheFindings(t *testing.T) {
	t.Parallel()
	text := saying("Memory: 2 proposals") + "\n**Memory Proposals**\n1. **Action:** Add\n   **Fact:** FIRST is\n     wrapped\n\n2. Action: add\n   Fact: SECOND\n"
	got, err := contract.ParseReport(text, "work-item-001")
	if err != nil || len(got.Proposals) != 2 || got.Proposals[0].Fact != "FIRST is wrapped" || strings.Contains(got.Findings, "SECOND") {
		t.Errorf("it gave %+v, %v", got, err)
	}
}
