package library_test

import (
	"strings"
	"testing"

	"rein/internal/testkit"
)

func reviewBench(t *testing.T, history string) *bench {
	t.Helper()
	testkit.Program(t, "git")
	b := newBench(t, files{"a.txt": "first\n", ".gitignore": "*.log\n"})
	b.values["inputs.base"], b.values["inputs.fail_on"] = "", "none"
	b.sh(history)
	return b
}

const committed = "git init -q -b main; git add .; git commit -qm first;"

func TestReviewGetsWhatIsNotCommitted(t *testing.T) {
	t.Parallel()
	b := reviewBench(t, committed)
	if diff := b.want("code-review", "diff", ""); diff != "" {
		t.Errorf("a clean checkout has the diff %q", diff)
	}
	before := b.sh("echo edited >a.txt; echo staged >b.txt; git add b.txt; echo untracked >'né w.txt'; echo ignored >c.log; git status --short")
	if diff := b.want("code-review", "diff", "-first", "+edited", "+staged", "+untracked", "né w.txt"); strings.Contains(diff, "ignored") {
		t.Errorf("an ignored file is in the diff:\n%s", diff)
	}
	if after := b.sh("git status --short"); after != before {
		t.Errorf("the index changed from\n%s to\n%s", before, after)
	}
	reviewBench(t, "git init -q").want("code-review", "diff", "+first")
}

func TestReviewGetsOnlyTheBranchsOwnWork(t *testing.T) {
	t.Parallel()
	b := reviewBench(t, committed+`git branch topic; echo theirs >b.txt; git add .; git commit -qm theirs
		git switch -q topic; echo ours >a.txt; git commit -qam ours`)
	b.values["inputs.base"] = "main"
	if diff := b.want("code-review", "diff", "+ours"); strings.Contains(diff, "theirs") {
		t.Errorf("the base's later work is in the diff:\n%s", diff)
	}
}

func TestReviewRefusesBadInput(t *testing.T) {
	t.Parallel()
	reviewBench(t, "true").want("code-review", "diff", "error", "--workdir")
	b := reviewBench(t, committed+"git switch -q --orphan other; git commit -q --allow-empty -m other")
	for base, want := range map[string]string{"mian": "is no branch", "--all": "is no branch", "--output=x": "is no branch", "main": "shares no history"} {
		b.values["inputs.base"] = base
		b.want("code-review", "diff", "error", base, want)
	}
	b.values["inputs.fail_on"] = "hihg"
	b.want("code-review", "diff", "error", "fail_on must be")
}

func TestReviewFailsFromTheChosenSeverityUp(t *testing.T) {
	t.Parallel()
	b := newBench(t, nil)
	refuse, levels := b.step("code-review", "refuse"), []string{"none", "low", "medium", "high"}
	for least, failOn := range levels {
		for level, worst := range levels {
			b.values["inputs.fail_on"], b.values["checker.worst"] = failOn, worst
			if got, err := refuse.If.Bool(b.lookup); err != nil || got != (least > 0 && level >= least) {
				t.Errorf("fail_on %s, worst %s: got %v, %v", failOn, worst, got, err)
			}
		}
	}
}
