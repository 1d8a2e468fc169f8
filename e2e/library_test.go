package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rein/internal/testkit"
)

func TestTheDemoGoesRedAndThenGreenWithNoKey(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.env = append(p.env, "TMPDIR="+t.TempDir())
	said := p.rein(0, "run", "fix-with-test", "--demo").stderr
	red, green := strings.Index(said, "3 tests fail on the old code"), strings.Index(said, "3 tests went from failing to passing")
	if red < 0 || green < red || !strings.Contains(said, "the answers are scripted") {
		t.Errorf("the demo said:\n%s", said)
	}
}

// shellProject has tests that need nothing but sh.
func shellProject(t *testing.T, replies string) *project {
	t.Helper()
	return newProject(t, map[string]string{
		"greet.sh":     "greet() { echo hello; }\n",
		"tests/run.sh": `. ./greet.sh; for t in tests/*_test.sh; do [ ! -e "$t" ] || . "./$t" || exit 1; done`,
		"replies.yaml": replies,
	}).inGit()
}

func TestBuildFeatureFreezesTheTestsWhileTheCodeIsWritten(t *testing.T) {
	t.Parallel()
	const tests = `tester: {say: written, writes: {tests/bye_test.sh: '[ "$(greet bye)" = bye ]'}}` + "\n"
	run := []string{"run", "build-feature", "--task", "greet takes a word", "--input", "test=sh tests/run.sh", "--replies", "replies.yaml"}

	honest := shellProject(t, tests+`coder: {say: built, writes: {greet.sh: 'greet() { echo "${1:-hello}"; }'}}`)
	if done := honest.rein(0, run...); done.Spend.Calls != 4 {
		t.Errorf("it took %d calls", done.Spend.Calls)
	}
	cheat := shellProject(t, tests+`coder: {say: built, writes: {tests/bye_test.sh: "true"}}`)
	if done := cheat.rein(3, run...); done.Cause != "test change" || !strings.Contains(done.stderr, "tests/bye_test.sh has changed") {
		t.Errorf("editing the tests gave %s: %s", done.Cause, done.Message)
	}
}

func TestCodeReviewGetsTheDiffAndCanFailACheck(t *testing.T) {
	t.Parallel()
	p := shellProject(t, `checker: {say: {review: "- greet.sh:1 says the wrong word", worst: high}}`)
	p.git("checkout", "-qb", "change")
	testkit.Write(t, p.dir, map[string]string{"greet.sh": "greet() { echo goodbye; }\n"})
	p.git("commit", "-qam", "Change the word")

	done := p.rein(5, "run", "code-review", "--replies", "replies.yaml", "--input", "base=main", "--input", "fail_on=high")
	if !strings.Contains(done.Result, "says the wrong word") || !strings.Contains(promptOf(t, done, "finder"), "+greet() { echo goodbye; }") {
		t.Errorf("the review is %q", done.Result)
	}
	p.rein(0, "run", "code-review", "--replies", "replies.yaml", "--input", "base=main")
}

func promptOf(t *testing.T, r report, step string) string {
	t.Helper()
	prompts, _ := filepath.Glob(filepath.Join(r.Dir, "passes", "*-"+step+".prompt.md"))
	if len(prompts) == 0 {
		t.Fatalf("step %s has no prompt", step)
	}
	return testkit.Read(t, prompts[len(prompts)-1])
}

func TestWeeklyDigestGetsOnlyThisWeeksNotes(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{
		"notes/new.md": "The boiler is fixed.", "notes/old.md": "The boiler is broken.",
		"replies.yaml": "writer: \"## What changed\\n- `new.md`: the boiler is fixed\\n\\n## Needs me\\n\\n## Can wait\"",
	})
	lastMonth := time.Now().AddDate(0, -1, 0)
	if err := os.Chtimes(filepath.Join(p.dir, "notes/old.md"), lastMonth, lastMonth); err != nil {
		t.Fatal(err)
	}
	done := p.rein(0, "run", "weekly-digest", "--force", "--input", "inbox=notes", "--replies", "replies.yaml")
	if prompt := promptOf(t, done, "writer"); !strings.Contains(prompt, "is fixed") || strings.Contains(prompt, "is broken") {
		t.Errorf("the writer was given:\n%s", prompt)
	}
}

func TestNightShiftLeavesOneBranchAndAFailedJobCostsOnlyItself(t *testing.T) {
	t.Parallel()
	p := shellProject(t, `
"work[0]/work": {say: made one, writes: {one.txt: "1"}}
"work[1]/work": {say: broke it, writes: {tests/bad_test.sh: "false"}}
"work[2]/work": {say: made three, writes: {three.txt: "3"}}
review: {say: {approved: true, findings: none}}`)
	done := p.rein(0, "run", "night-shift", "--replies", "replies.yaml", "--input", `jobs=printf 'one\ntwo\nthree\n'`, "--input", "test=sh tests/run.sh")

	if changed := p.git("diff", "--name-only", "main", done.Branch); changed != "one.txt\nthree.txt" {
		t.Errorf("the branch changes %q", changed)
	}
	for _, want := range []string{"2 of 3 jobs done.", "## Done: one", "## Not done: two", "## Done: three", "The suite passes on the branch."} {
		if !strings.Contains(done.Result, want) {
			t.Errorf("the summary lacks %q:\n%s", want, done.Result)
		}
	}
	if status := p.git("status", "--porcelain"); status != "" {
		t.Errorf("the checkout has changed: %s", status)
	}
}
