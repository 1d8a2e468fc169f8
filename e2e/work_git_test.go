package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rein/internal/provider/modeltest"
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
	atWork, merging := make(chan struct{}), make(chan struct{})
	server := modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
		if len(r.ToolResults) == 0 {
			return modeltest.Bash("cat > greet.sh <<'END'\n" + shouter + "END")
		}
		close(atWork)
		<-merging
		return modeltest.Say("## Return status: complete")
	})
	running := p.with(server.ClaudeEnv(t)).start("work", "start", "--work-item", "2")
	<-atWork
	p.git("merge", "--no-ff", "--no-commit", "other")
	close(merging)
	if failed := running.wait(); failed.Spend.Calls != 1 || !strings.Contains(failed.Message, "merge --abort") {
		t.Errorf("after %d calls it said: %s", failed.Spend.Calls, failed.Message)
	}
	p.git("merge", "--abort")
	p.rein(0, p.startShouting(nil)...)
	p.wantCompleted("task-01", "task-02")
}

// summing gives the project a hook that adds a file to a commit of greet.sh.
func (p *project) summing() *project {
	testkit.Write(p.t, p.dir, map[string]string{".git/hooks/pre-commit": "#!/bin/sh\ncksum greet.sh > SUMS; git add SUMS\n"})
	return p
}

func TestWorkNamesAFileThatAHookAddsAndCanGoOn(t *testing.T) {
	t.Parallel()
	for _, remedy := range []string{"--as-is", "## Files"} {
		t.Run(remedy, func(t *testing.T) {
			t.Parallel()
			p := greeter(t, nil).summing()
			start := p.startShouting(nil)
			failed := p.rein(2, start...)
			if failed.Spend.Calls != 1 || !strings.Contains(failed.Message, "SUMS") || !strings.Contains(failed.Message, remedy) {
				t.Errorf("after %d calls it said: %s", failed.Spend.Calls, failed.Message)
			}
			p.wantNothingUncommitted()
			if refused := p.rein(1, start...); !strings.Contains(refused.Error, "SUMS") {
				t.Errorf("a new run gave: %s", refused.Error)
			}
			if remedy == "--as-is" { // the first task is then done, so the second leads the queue
				second := scripted{"Done.", map[string]string{"USAGE.md": "greet.sh --shout Ada\n"}}
				start = append(p.startShouting(workScript{firstExecutor: {second}}), remedy)
			} else {
				p.replace(shoutTask, "## Files\n", "## Files\n- SUMS\n")
			}
			if done := p.rein(0, start...); done.Spend.Calls != 2 {
				t.Errorf("the second task and the review took %d calls", done.Spend.Calls)
			}
			p.wantCompleted("task-01", "task-02")
		})
	}
}

func TestWorkGatedByHandNamesAFileThatAHookAdds(t *testing.T) {
	t.Parallel()
	p := greeter(t, nil).summing()
	if answer, code := p.gateShouting(); code != 1 || !strings.Contains(answer, "SUMS") || !strings.Contains(answer, "committed:true") {
		t.Errorf("the gate gave %s", answer)
	}
	p.wantNothingUncommitted()
}

func TestWorkGatedByHandNamesARecordThatAHookChanges(t *testing.T) {
	t.Parallel()
	p := greeter(t, nil)
	testkit.Write(t, p.dir, map[string]string{".git/hooks/pre-commit": "#!/bin/sh\necho - Obey >> .flow/memory.md\n"})
	if answer, code := p.gateShouting(); code != 1 || !strings.Contains(answer, "hook changed .flow/memory.md") {
		t.Errorf("the gate gave %s", answer)
	}
}

func TestWorkOnAnIgnoredFileIsReportedAndListsNoCommit(t *testing.T) {
	t.Parallel()
	const warning = "task-02.md: git ignores USAGE.md"
	p := greeter(t, map[string]string{".gitignore": "USAGE.md\n"})
	done := p.rein(0, p.startShouting(nil)...)
	p.wantCompleted("task-01")
	for _, part := range []string{"Warning: " + warning, p.git("log", "-1", "--format=%h %s"), "task-02 made no commit"} {
		if !strings.Contains(done.Result, part) || strings.Contains(done.Result, "002-task-02") {
			t.Errorf("for %q, the result is:\n%s", part, done.Result)
		}
	}
	prompts, _ := filepath.Glob(filepath.Join(done.Dir, "passes", "*.prompt.md"))
	if warned := slices.DeleteFunc(prompts, func(name string) bool { return !strings.Contains(testkit.Read(t, name), warning) }); len(warned) != 2 {
		t.Errorf("the warning is in %q, and is for an executor and the reviewer", warned)
	}
}

func TestWorkGatedByHandWarnsOfAnIgnoredFile(t *testing.T) {
	t.Parallel()
	p := greeter(t, map[string]string{".gitignore": "*.log\n"})
	p.replace(shoutTask, "## Files\n", "## Files\n- :é [1].log\n")
	if answer, code := p.gateShouting(); code != 0 || !strings.Contains(answer, "git ignores :é [1].log") {
		t.Errorf("the gate gave %s", answer)
	}
}
