package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"rein/internal/testkit"
)

// numbered is a text of about size bytes, no two of whose lines are the same.
func numbered(word string, size int) string {
	var text strings.Builder
	for i := 0; text.Len() < size; i++ {
		fmt.Fprintf(&text, "%s %07d of a long file\n", word, i)
	}
	return text.String()
}

func wantWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is not in:\n%.3000s", word, text)
		}
	}
}

func reviewed(t *testing.T, replies string, changes map[string]string) *project {
	t.Helper()
	p := newProject(t, map[string]string{"main.js": "first\n", "replies.yaml": replies}).inGit()
	testkit.Write(t, p.dir, changes)
	return p
}

var codeReview = []string{"run", "code-review", "--replies", "replies.yaml", "--input", "fail_on=high"}

func TestCodeReviewOfOneLineAndALockFileTakesTwoSmallCalls(t *testing.T) {
	t.Parallel()
	p := reviewed(t, "checker: {say: {review: No findings., worst: none}}",
		map[string]string{"main.js": "second\n", "package-lock.json": numbered("package", 1<<20)})
	done := p.rein(0, codeReview...)
	wantWords(t, done.Result, "No findings.\n\nNot quoted to the reviewers:\n\n- `package-lock.json` (a lock file; ")
	for _, step := range []string{"finder", "checker"} {
		prompt := promptOf(t, done, step)
		wantWords(t, prompt, "+second", "Not quoted: `package-lock.json`")
		if len(prompt) > 8<<10 || done.Spend.Calls != 2 {
			t.Errorf("in %d calls, the %s was given %d bytes", done.Spend.Calls, step, len(prompt))
		}
	}
}

func TestCodeReviewOfNothingCallsNoModel(t *testing.T) {
	t.Parallel()
	p := reviewed(t, "finder: Nothing.", nil)
	if done := p.rein(0, codeReview...); done.Result != "There are no changes to review.\n" || done.Spend.Calls != 0 {
		t.Errorf("%d calls gave %q", done.Spend.Calls, done.Result)
	}
	p.git("init", "-q", "inner")
	if done := p.rein(0, codeReview...); !strings.Contains(done.Result, "`inner/`") || done.Spend.Calls != 0 {
		t.Errorf("with a nested repository, %d calls gave %q", done.Spend.Calls, done.Result)
	}
}

func TestCodeReviewReadsALargeDiffInPartsAndGivesOneReview(t *testing.T) {
	t.Parallel()
	p := reviewed(t, `
finder: [Found in a., Found in b., Found in c.]
checker:
  - say: {review: "Adds a.\n\n- **low** a:1: misleads", worst: low}
  - say: {review: "Adds b.\n\n- **high** b:1: crashes,\n  at once", worst: high}
  - say: {review: "Adds c. No findings.", worst: none}`,
		map[string]string{"a": numbered("a", 80<<10), "b": numbered("b", 80<<10), "c": numbered("c", 80<<10)})
	done := p.rein(5, append(codeReview, "--model-for", "finder=low,checker=mid")...)

	const review = "The change was reviewed in 3 parts.\n\nAdds a.\nAdds b.\nAdds c.\n\n" +
		"- **high** b:1: crashes,\n  at once\n- **low** a:1: misleads\n"
	if done.Result != review || done.Spend.Calls != 6 {
		t.Errorf("%d calls gave:\n%s", done.Spend.Calls, done.Result)
	}
	if passes := testkit.Read(t, done.Dir, "steps.jsonl"); strings.Contains(passes, "opus") {
		t.Errorf("--model-for did not reach every part:\n%s", passes)
	}
	prompts, _ := filepath.Glob(filepath.Join(done.Dir, "passes", "*part_*.prompt.md"))
	for _, file := range prompts {
		if prompt := testkit.Read(t, file); strings.Count(prompt, "diff --git") != 1 || len(prompts) != 6 {
			t.Errorf("%s, of %d prompts, has other than its own part", file, len(prompts))
		}
	}
	wantWords(t, promptOf(t, done, `part_checker\[1\]`), "Found in b.", "+b 0000000")
}

func TestALockFileDoesNotCrowdTheChangeOutOfAnApproval(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{
		"new-lock":          numbered("package", 2<<20),
		"flows/f/flow.yaml": "steps: [{run: 'cp new-lock Cargo.lock; echo the change > main.rs'}, {approve: Keep it}]",
	}).inGit()
	answer, _ := p.start("run", "f").answer()
	wantWords(t, fmt.Sprint(answer["waiting"]), "b/Cargo.lock\n[this file looks generated", "+the change")
}

func TestALockFileDoesNotCrowdTheChangeOutOfAWorkItemsReview(t *testing.T) {
	t.Parallel()
	const item = ".flow/work-items/work-item-001/"
	const task = "---\nstatus: todo\n---\n## Context\nNone.\n## Implementation Steps\n1. Write it.\n" +
		"## Files\n- Cargo.lock\n- main.sh\n" +
		"## Verify\nsh main.sh\n## Done Condition\nIt succeeds.\n\n**Depends on:** none\n"
	replies, _ := json.Marshal(workScript{
		"planner":  {{"Planned.", map[string]string{item + "plan.md": "Do task-01.", item + "tasks/task-01.md": task}}},
		"executor": {{"Done.", map[string]string{"main.sh": "echo the change\n", "Cargo.lock": numbered("crate", 200<<10)}}},
		"reviewer": {{Say: strings.Replace(acceptance(), "002", "001", 1)}},
	})
	p := newProject(t, map[string]string{"replies.yaml": string(replies)}).inGit()
	done := p.rein(0, "work", "start", "Add a script", "--allow-protected-branch", "--replies", "replies.yaml")
	wantWords(t, promptOf(t, done, "reviewer"), "b/Cargo.lock\n[this file looks generated", "+echo the change")
}
