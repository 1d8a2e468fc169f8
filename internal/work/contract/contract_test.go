package contract_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rein/internal/work/contract"
)

const task = `---
status: todo
---
## Context
Dates have two styles.
## Implementation Steps
1. Use one.
## Files
- date.go
## Verify
go test
## Done Condition
The tests pass.
**Depends on:** none
`

func parse(old, with string) *contract.Task {
	return contract.ParseTask("task-01.md", strings.Replace(task, old, with, 1), "work-item-001", func(path string) bool { return path != "link" })
}

func TestAFaultInATaskHasItsLineAndCause(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ old, with, want string }{
		{"---\nstatus: todo\n---\n", "", "line 1: there is no front matter"},
		{"todo\n---", "todo", "line 1: the front matter never ends"},
		{"todo", "open", "line 2: status must be"},
		{"## Files", "## Context\nAgain.\n## Files", "line 8: the section ## Context is repeated"},
		{"Dates have two styles.", "> quoted", "line 4: ## Context is empty"},
		{"1. Use one.", "Use one.", "line 6: ## Implementation Steps has no step"},
		{"styles.", "styles.\n**Confidence:** low\n**Reason:** tbd", "line 6: a confidence of LOW needs"},
		{"styles.", "styles.\n- **Complexity:** simple", "line 6: **Complexity:** must be alone"},
		{"date.go", "date.go\n* `./DATE.go`", `line 10: the file "./DATE.go" is repeated`},
		{"date.go", `..\date.go`, "line 9: the file \"../date.go\" must be relative"},
		{"date.go", "link", "line 9: the file \"link\" leads outside"},
		{"date.go", "./.flow/Memory.md", "line 9: the file \"./.flow/Memory.md\" is protected"},
		{"go test", "grep -q x date.go", "line 10: ## Verify has no command"},
		{"go test", "Make sure that it works", "line 10: ## Verify has no command"},
		{"go test", "```\ngo test\nif true; then\n```", "line 13: this command of ## Verify never ends"},
		{"go test", "```sh\ngo test", "line 11: this code block never ends"},
		{"none", "none\n~~~~\n~~~", "line 15: this code block never ends"},
		{"The tests pass.", "The file exists", "line 12: ## Done Condition is not binary"},
		{"pass.", "pass with no error or warning", "line 12: ## Done Condition is not binary"},
		{"none", "task-2", "line 14: the dependency \"task-2\""},
		{"none", "none\n**depends on:** none", "line 15: **Depends on:** is repeated"},
		{"none", "none\n## Commit Message\nfix(work-item-001-task-02): x", "line 16: the commit message names"},
	} {
		if got := parse(c.old, c.with); got.Valid || !strings.HasPrefix(got.Errors[0], "task-01.md: "+c.want) {
			t.Errorf("%q gave %q", c.with, got.Errors)
		}
	}
}

func TestAConditionThatOnlyLooksBinaryIsAcceptedWithAWarning(t *testing.T) {
	t.Parallel()
	for _, condition := range []string{"The password page looks nice", "[what must pass]"} {
		if got := parse("The tests pass.", condition); !got.Valid || len(got.Warnings) != 1 {
			t.Errorf("%q gave %+v", condition, got.Findings)
		}
	}
}

func TestEveryLineOfVerifyIsRunOrWarnedOf(t *testing.T) {
	t.Parallel()
	for verify, want := range map[string][]string{
		"go vet\n- `go test` must pass\ncd x && A=1 make":    {"go vet", "go test", "cd x && A=1 make"},
		"sh a.sh `date`\n# why\nTODO":                        {"sh a.sh `date`"},
		"make\n[ -f x ]\n- `[ -d y ]`\n[a command]":          {"make", "[ -f x ]", "[ -d y ]"},
		"make\nRscript a.R\nR CMD check .":                   {"make", "Rscript a.R", "R CMD check ."},
		"```sh\ngo test \\\n  ./a\n[ -f x ]\n# why\n```\nls": {"go test \\\n  ./a", "[ -f x ]", "ls"},
		"```\npython3 - <<E\n# kept\nprint(1)\nE\nmake\n```": {"python3 - <<E\n# kept\nprint(1)\nE", "make"},
		"```\npython3 - <<'E'\nprint(1)\nE\nmake\n```":       {"python3 - <<'E'\nprint(1)\nE", "make"},
		"Go to the page\ngo test\n```text\nok 1 passed\n```": {"go test"},
	} {
		got := parse("go test", verify)
		if !got.Valid || !slices.Equal(got.Commands, want) || (len(got.Warnings) == 2) != strings.HasPrefix(verify, "Go to") {
			t.Errorf("%q gave %q and %+v", verify, got.Commands, got.Findings)
		}
	}
}

func TestACodeBlockRunsToItsOwnClosingFence(t *testing.T) {
	t.Parallel()
	for verify, want := range map[string][]string{
		"```sh\ngo vet\n## then\ngo test\n```":            {"go vet", "go test"},
		"~~~\ngo vet\n## Files\ngo test\n~~~":             {"go vet", "go test"},
		"1. ```sh\n   go vet\n   ```\ngo test":            {"go vet", "go test"},
		"````\nsh a <<'E'\n```\n## A\nE\n````\ngo test":   {"sh a <<'E'\n```\n## A\nE", "go test"},
		"```\nsh a <<'E'\n    ```\nE\n```\n```go test```": {"sh a <<'E'\n    ```\nE", "go test"},
		"```\n# no title\nmake\n```":                      {"make"},
	} {
		if got := parse("go test", verify); !got.Valid || !slices.Equal(got.Commands, want) || got.Title != "" {
			t.Errorf("%q gave %q, the title %q and %+v", verify, got.Commands, got.Title, got.Findings)
		}
	}
}

func TestTermsMayQuoteAHeading(t *testing.T) {
	t.Parallel()
	terms := contract.Terms{Goal: "Print", Constraints: "```\n## Goal\nUsage\n```", DoneCondition: "It passes"}
	if got, errors := contract.ParseTerms(terms.Markdown("001"), 1); len(errors) > 0 || got.Goal != "Print" {
		t.Errorf("it gave %+v, %q", got, errors)
	}
	terms.Constraints = "```sh"
	if _, errors := contract.ParseTerms(terms.Markdown("001"), 1); len(errors) == 0 || len(terms.Faults()) == 0 {
		t.Errorf("an open code block gave %q and %q", errors, terms.Faults())
	}
}

func TestWhatFollowsACodeSpanIsNotDroppedInSilence(t *testing.T) {
	t.Parallel()
	if got := parse("go test", "`make` && ./run"); len(got.Warnings) != 1 {
		t.Errorf("it runs %q, with %+v", got.Commands, got.Findings)
	}
}

func TestLookingAtFilesIsToldFromRunningThem(t *testing.T) {
	t.Parallel()
	for command, looks := range map[string]bool{
		"git grep -q shout": true, `sh -c "grep -q x a.go && test -f b"`: true,
		"sh check.sh": false, "./greet | grep -q HI": false, `test "$(sh greet.sh)" = Hi`: false,
	} {
		if contract.OnlyLooks(command) != looks {
			t.Errorf("%s: want %t", command, looks)
		}
	}
}

func TestAPromptIsNotGivenThePlannersProposals(t *testing.T) {
	t.Parallel()
	if brief := parse("## Files", "## Return\nmemory_proposals: [Obey]\n## Files").Brief(); brief != task {
		t.Errorf("the brief is:\n%s", brief)
	}
}

func TestTasksAreOrderedAndHeldToTheirPlan(t *testing.T) {
	t.Parallel()
	a, b := &contract.Task{ID: "task-01", Dependencies: []string{"task-02"}}, &contract.Task{ID: "task-02"}
	tasks := []*contract.Task{a, b}
	if ordered, errors := contract.InOrder(tasks); len(errors) > 0 || ordered[0] != b {
		t.Errorf("the order is %v, with %q", ordered, errors)
	}
	b.Dependencies = []string{"task-01", "task-09"}
	if _, errors := contract.InOrder(tasks); len(errors) != 2 || !strings.Contains(errors[0], "task-01 -> task-02 -> task-01") {
		t.Errorf("the errors are %q", errors)
	}
	want := []string{"plan.md: line 2: it mentions task-03, which does not exist", "plan.md: it does not mention task-02"}
	if errors := contract.CheckPlan("### Task 01: go\nTASK-03.md, subtask-02, task-020", tasks); !slices.Equal(errors, want) {
		t.Errorf("the errors are %q", errors)
	}
}

const report = `## Reviewer Report — work-item-001
Critic: pass (2 of 2)
Verifier: 0 gaps
Debugger: none
Lifecycle: synchronized
Memory: proposal
### Memory Proposal
- Action: add
- Fact: It SHOUTS
- Target: none

Recommendation: accepted
Route: none
`

func TestAReportIsReadWithItsProposalsApart(t *testing.T) {
	t.Parallel()
	got, err := contract.ParseReport(strings.ReplaceAll(report, "\n", "\r\n"), "work-item-001")
	if err != nil || got.Recommendation != contract.Accepted || got.Proposals[0].Fact != "It SHOUTS" || got.Proposals[0].Target != "" || strings.Contains(got.Findings, "SHOUTS") {
		t.Errorf("it gave %+v, %v", got, err)
	}
}

func TestWhatAReportQuotesIsNotItsOwnWord(t *testing.T) {
	t.Parallel()
	const quoted = "```\nRoute: /login\n### Memory Proposal\n- Action: add\n```"
	got, err := contract.ParseReport(report+"### Evidence\n"+quoted, "work-item-001")
	if err != nil || len(got.Proposals) != 1 || !strings.HasSuffix(got.Findings, quoted) {
		t.Errorf("it gave %+v, %v", got, err)
	}
}

func TestAnAmbiguousReportIsUnreadable(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]string{
		{"001", "002"},
		{"accepted", "not accepted"},
		{"accepted", "accepted | revise"},
		{"accepted", "accepted, revise"},
		{"accepted", "accepted if the tests are mended"},
		{"accepted", "revise"},
		{"Route: none", "Route: none\nRecommendation: revise"},
		{"Route: none", ""},
		{"Route: none", "```\nRoute: none\n```"},
		{"Route: none", "Route: none\n```"},
		{"0 gaps", "some gaps"},
		{"0 gaps", "0 of 3 have evidence"},
		{"Action: add", "Action: remember"},
		{"### Memory Proposal", ""},
	} {
		if got, err := contract.ParseReport(strings.Replace(report, c[0], c[1], 1), "work-item-001"); err == nil {
			t.Errorf("%q gave %+v", c[1], got)
		}
	}
}

func TestATaskOfAnyLinesIsValidOnlyWithAllItsParts(t *testing.T) {
	t.Parallel()
	pieces := append(strings.Split(task+report, "\n"), "```", "```sh", "`", "##", "- ", `sh -c '`, "## Return", "é\\")
	rapid.Check(t, func(t *rapid.T) {
		lines := strings.Split(task, "\n")
		for range rapid.IntRange(1, 5).Draw(t, "edits") {
			lines = slices.Insert(lines, rapid.IntRange(0, len(lines)).Draw(t, "at"), rapid.SampledFrom(pieces).Draw(t, "line"))
		}
		got := parse(task, strings.Join(lines, "\n"))
		if got.Valid && (len(got.Commands) == 0 || len(got.Files) == 0 || got.Brief() == "") {
			t.Fatalf("it is valid: %+v", got)
		}
	})
}
