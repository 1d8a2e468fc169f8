package e2e

import (
	"fmt"
	"strings"
	"testing"

	"rein/internal/testkit"
)

// gateShouting takes the sample's first open task through the gate by hand.
func (p *project) gateShouting() (answer string, code int) {
	p.t.Helper()
	p.workTool("task", "transition", "--actor", "flow", "--file", shoutTask, "--status", "in-progress")
	testkit.Write(p.t, p.dir, map[string]string{"greet.sh": shouter})
	expected := fmt.Sprintf(`{"repositories": [{"root": ".", "branch": "work", "starting_head": %q}], "outside_git": []}`, p.git("rev-parse", "HEAD"))
	gated, code := p.workTool("task", "gate", "--actor", "flow", "--work-item", "2", "--file", shoutTask, "--execution-context", expected)
	return fmt.Sprint(gated), code
}

// withOtherBranch adds a branch that has one more file.
func (p *project) withOtherBranch() *project {
	p.git("switch", "-qc", "other")
	testkit.Write(p.t, p.dir, map[string]string{"theirs.txt": "theirs\n"})
	p.git("add", "theirs.txt")
	p.git("commit", "-qm", "Theirs")
	p.git("switch", "-q", "work")
	return p
}

func TestWorkDoesNotBeginInAnUnfinishedMerge(t *testing.T) {
	t.Parallel()
	p := greeter(t, nil).withOtherBranch()
	p.git("merge", "--no-ff", "--no-commit", "other")
	for _, start := range [][]string{p.startShouting(nil), append(p.startShouting(nil), "--as-is"), {"work", "start", "Whisper", "--provider", "fake"}} {
		if refused := p.rein(1, start...); !strings.Contains(refused.Error, "merge --abort") {
			t.Errorf("%q gave: %s", start, refused.Error)
		}
	}
	if answer, code := p.gateShouting(); code != 1 || !strings.Contains(answer, "merge --abort") {
		t.Errorf("the gate gave %s", answer)
	}
	p.git("merge", "--abort")
	p.git("restore", "greet.sh")
	p.rein(0, p.startShouting(nil)...)
	p.wantCompleted("task-01", "task-02")
}

func TestWorkStopsBeforeItsCommitConcludesAMerge(t *testing.T) {
	t.Parallel()
	p := greeter(t, nil).withOtherBranch()
	p.replace(shoutTask, "## Verify\n", "## Verify\ntest -e .git/begun || { touch .git/begun; git rev-parse other > .git/MERGE_HEAD; }\n")
	if failed := p.rein(2, p.startShouting(nil)...); failed.Spend.Calls != 1 || !strings.Contains(failed.Message, "merge --abort") {
		t.Errorf("after %d calls it said: %s", failed.Spend.Calls, failed.Message)
	}
	p.git("merge", "--abort")
	p.rein(0, p.startShouting(nil)...)
	p.wantCompleted("task-01", "task-02")
}
