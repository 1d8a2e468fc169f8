package work

import (
	"context"
	"os/exec"
	"strings"
	"testing"

	"rein/internal/testkit"
	"rein/internal/work/contract"
)

// byHand stands where the engine would: the test does the steps itself.
type byHand struct{}

func (byHand) Ready(context.Context) error                            { return nil }
func (byHand) MakeWay(context.Context, string) error                  { return nil }
func (byHand) Launch(context.Context, string, string) (string, error) { return "run", nil }

const onlyTask = "---\nstatus: todo\n---\n## Context\nNone yet.\n## Implementation Steps\n1. Move it.\n## Files\n- old.sh\n- new.sh\n" +
	"## Verify\nsh new.sh\n## Done Condition\nIt passes.\n**Depends on:** none\n"

func TestEachStepCanBeDoneTwice(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "git")
	p, told := project(t, map[string]string{"old.sh": "true\n"}), testkit.Folder(t, nil)
	p.Env = append(p.Env, "HOME="+t.TempDir())
	p.OwnEnv = p.Env
	sh := func(script string) string {
		command := exec.Command("sh", "-ec", script)
		command.Dir, command.Env = p.Dir, p.Env
		out, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
		return string(out)
	}
	twice := func(steps ...string) {
		for _, step := range steps {
			for range 2 {
				if _, err := p.Step(t.Context(), strings.Fields(step)[0], "1", strings.Fields(step)[1:]); err != nil {
					t.Fatalf("%s: %v", step, err)
				}
			}
		}
	}
	refused := func(step, why string) {
		if _, err := p.Step(t.Context(), step, "1", nil); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("%s gave %v", step, err)
		}
	}
	sh("git init -qb work; git add .; git -c user.name=a -c user.email=a@b commit -qm Begin; echo mine > staged; git add staged")
	start := Start{Terms: contract.Terms{Goal: "Rename it"}, OnChange: []string{"sh", "-c", `echo $2 >> "$0"/log`, told}}
	if err := p.Start(t.Context(), start, byHand{}); err != nil {
		t.Fatal(err)
	}
	twice("open")
	testkit.Write(t, p.path(itemFile("work-item-001")), map[string]string{"plan.md": "task-01", "tasks/task-01.md": onlyTask})
	twice("queue", "begin task-01")
	refused("critic", "task-01.md: it is not done")
	refused("complete", "task-01.md: it is not done")
	sh("echo false > old.sh; git add old.sh; echo true > old.sh")
	twice("commit task-01") // what differs only in the index makes no commit
	sh("mv old.sh new.sh")
	twice("commit task-01", "record task-01", "critic")
	refused("complete", "has not been reviewed")
	testkit.Write(t, p.Dir, map[string]string{".git/report": "## Reviewer Report — work-item-001\nCritic: pass\nVerifier: 0\nDebugger: none\n" +
		"Lifecycle: synchronized\nMemory: proposal\nRecommendation: accepted\nRoute: none\n### Memory Proposal\n- Action: add\n- Fact: F\n- Evidence: E\n- Reason: R"})
	report := p.path(".git/report")
	for range 2 {
		if _, err := p.Step(t.Context(), "report", "1", []string{report}); err != nil {
			t.Fatal(err)
		}
	}
	refused("complete", "neither applied nor declined")
	twice("keep 0", "complete")

	got := sh("git log --format=%s; git ls-tree --name-only HEAD; git status --porcelain -uno; grep -c evidence .flow/memory.md") + testkit.Read(t, told, "log")
	if want := "chore(work-item-001-task-01): complete task\nBegin\nnew.sh\nA  staged\n1\nplanned\nin-progress\nin-review\ncomplete\n"; got != want {
		t.Errorf("it left:\n%s", got)
	}
}
