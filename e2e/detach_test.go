//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"rein/internal/sys/paths"
	"rein/internal/testkit"
)

func testDetachOnAFleet(t *testing.T, server *temporalServer) {
	outside := t.TempDir()
	f := server.fleet(t, map[string]string{"flows/f/flow.yaml": `steps: [{run: "until [ -e $GO ]; do sleep 0.1; done; echo done"}]`})
	f.worker([]string{"GO=" + filepath.Join(outside, "go")})
	started := f.start("run", "f", "--detach")
	id := started.wait().ID
	var answer struct{ PID int }
	if err := json.Unmarshal(started.stdout.Bytes(), &answer); err != nil || answer.PID <= 0 {
		t.Fatalf("no process was named: %v\n%s", err, &started.stderr)
	}
	// A shutdown of the machine that started it leaves the run with the fleet.
	if follower, err := os.FindProcess(answer.PID); err != nil || follower.Signal(syscall.SIGTERM) != nil {
		t.Fatal("the detached process is gone")
	}
	wantText(t, f.rein(1, "takeover", id).Error, "Temporal")
	attached := f.machine().start("attach", id)
	testkit.Write(t, outside, map[string]string{"go": ""})
	if done := attached.wait(); done.code != 0 {
		t.Fatalf("attach exited with %d:\n%s", done.code, done.stderr)
	}
	wantText(t, f.rein(0, "attach", id).Result, "done")
}

func TestAKilledRunSaysHowToFreeItsBranch(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{
		"flows/f/flow.yaml": `steps: [{run: "test -e begun || { touch begun; sleep 600; }"}]`,
	}).inGit()
	running := p.start("run", "f", "--worktree")
	var run report
	until(t, "the step has begun", func() bool {
		run = p.start("show", "last").wait()
		return run.Workdir != "" && paths.Exists(filepath.Join(run.Workdir, "begun"))
	})
	running.kill()
	wantText(t, p.printed("show", "last"), "free its branch", "rein cancel "+run.ID)
	p.rein(0, "cancel", run.ID)
	p.git("switch", "--quiet", run.Branch)
	p.git("switch", "--quiet", "main")
	p.rein(0, "resume", run.ID)
}

// BenchmarkDetach times `run --detach` until it has returned.
func BenchmarkDetach(b *testing.B) {
	p := newProject(b, map[string]string{"flows/f/flow.yaml": "steps: [{ask: Go., gates: [{gate: command, command: 'true'}]}]"}).inGit()
	for b.Loop() {
		id := p.rein(0, "run", "f", "--provider", "fake", "--worktree", "--detach").ID
		b.StopTimer()
		p.rein(0, "attach", id)
		b.StartTimer()
	}
}
