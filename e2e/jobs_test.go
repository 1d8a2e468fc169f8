//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rein/internal/testkit"
)

// stalledJobs has a job that works for as long as the file $HOLD is there, and one that is soon finished.
var stalledJobs = map[string]string{"flows/f/flow.yaml": `
worktree: true
pass_env: [HOLD]
steps:
  - id: work
    each: '["slow", "quick"]'
    worktree: true
    keep_going: true
    run: while [ {{ item }} = slow ] && [ -e "$HOLD" ]; do sleep 0.05; done; echo $REIN_STEP >> {{ item }}.txt`}

func holdFile(t *testing.T) string {
	return filepath.Join(testkit.Folder(t, map[string]string{"hold": ""}), "hold")
}

// awaitQuickJob waits until the repository at dir has the quick job on a run's branch.
func awaitQuickJob(t *testing.T, dir string) {
	t.Helper()
	until(t, "the quick job is on the run's branch", func() bool {
		git := func(args ...string) *exec.Cmd {
			return exec.Command(testkit.Program(t, "git"), append([]string{"-C", dir}, args...)...)
		}
		branches, _ := git("for-each-ref", "--format=%(refname)", "refs/heads/rein/").Output()
		own, _, _ := strings.Cut(string(branches), "\n") // A job's branch has a longer name, so it comes later.
		return own != "" && git("cat-file", "-e", own+":quick.txt").Run() == nil
	})
}

// wantQuickJobKept lets the slow job end in a resume, which must not repeat the other.
func wantQuickJobKept(t *testing.T, p *project, hold string) {
	t.Helper()
	if err := os.Remove(hold); err != nil {
		t.Fatal(err)
	}
	branch := p.rein(0, "resume", "last").Branch
	if got := p.git("show", branch+":quick.txt", branch+":slow.txt"); !strings.HasPrefix(got, "work[1]\nwork[0]") {
		t.Errorf("the branch has %q", got)
	}
}

func TestAFinishedJobIsOnTheBranchBeforeTheRunIsKilled(t *testing.T) {
	t.Parallel()
	hold := holdFile(t)
	p := newProject(t, stalledJobs).inGit()
	running := p.with(p.env, "HOLD="+hold).start("run", "f")
	awaitQuickJob(t, p.dir)
	running.kill()
	wantQuickJobKept(t, p, hold)
}

func testFinishedJobOnAFleet(t *testing.T, server *temporalServer) {
	hold := holdFile(t)
	f := server.fleet(t, stalledJobs)
	f.worker([]string{"HOLD=" + hold})
	running := f.start("run", "f")
	awaitQuickJob(t, f.store)
	awaitQuickJob(t, f.dir)
	f.rein(0, "cancel", "last")
	running.wait()
	wantQuickJobKept(t, f.project, hold)
}

func TestALateJobMustKeepTheTestsThatAnEarlierOneAdded(t *testing.T) {
	t.Parallel()
	for name, first := range map[string]string{"with a suite step": "{suite: ''}", "without": "{log: Begin}"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := nodeProject(t, map[string]string{"flows/f/flow.yaml": "steps: [" + first + ", {id: work, ask: Work., " +
				"each: 1..2, workers: 1, worktree: true, keep_going: true, repair: 0, gates: [tests]}]"})
			done := p.play(0, "f", replies{
				"work[0]": writes("test/add.test.js", addTest, "calc.js", addPatch), "work[1]": writes("test/add.test.js", ""),
			})
			wantIn(t, done.stderr, "1 of 2 jobs done", "adds no longer runs")
		})
	}
}
