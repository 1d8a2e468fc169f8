package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"rein/internal/testkit"
)

func (p *project) count(status string) (n int) {
	for _, step := range p.start("show", "last").wait().Steps {
		if step.Status == status {
			n++
		}
	}
	return n
}

func TestAResumedFanOutPaysOnlyForWhatWasInFlight(t *testing.T) {
	t.Parallel()
	const slow = `{"fan[1]": {say: b, delay: 600}, "fan[4]": {say: e, delay: 600}, "fan[6]": {say: g, delay: 600},
  fan: [{say: a, delay: 0.05}, b, c, {say: d, delay: 0.02}, e, f, g, h]}`
	p := newProject(t, map[string]string{
		"flows/fan/flow.yaml": "name: fan\nsteps: [{id: fan, ask: 'Do {{ item }}.', each: 1..8}]", "replies.yaml": slow,
	})
	running := p.start("run", "fan", "--replies", "replies.yaml")
	until(t, "five items are done", func() bool { return p.count("ok") == 5 })

	if refused := p.rein(1, "resume", "last"); !strings.Contains(refused.Error, "running in another process") {
		t.Errorf("a second resume of a live run: %s", refused.Error)
	}
	running.kill()
	killed := p.rein(0, "show", "last")
	if killed.Status != "interrupted" || !killed.Spend.Estimated {
		t.Errorf("a killed run is %s, at %+v", killed.Status, killed.Spend)
	}

	if err := os.WriteFile(filepath.Join(p.dir, "replies.yaml"), []byte(strings.ReplaceAll(slow, "600", "0")), 0o644); err != nil {
		t.Fatal(err)
	}
	done := p.rein(0, "resume")
	if calls := done.Spend.Calls - killed.Spend.Calls; calls != 3 || strings.Join(strings.Fields(done.Result), "") != "abcdefgh" {
		t.Errorf("the resume made %d calls and gave %q", calls, done.Result)
	}
}

func alive(pid string) bool {
	stat, err := os.ReadFile("/proc/" + strings.TrimSpace(pid) + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func TestResumeFirstEndsWhatAKilledRunLeftBehind(t *testing.T) {
	t.Parallel()
	if !alive(strconv.Itoa(os.Getpid())) {
		testkit.Skip(t, "this test reads /proc")
	}
	p := newProject(t, map[string]string{"flows/f/flow.yaml": `name: f
steps:
  - run: |
      if [ -e pid ]; then exit 0; fi
      setsid sh -c 'echo $$ > pid.new; mv pid.new pid; exec sleep 600' &
      wait`})
	running := p.start("run", "f")
	until(t, "the grandchild runs", func() bool { return p.read("pid") != "" })
	running.kill()
	if !alive(p.read("pid")) {
		t.Fatal("the grandchild did not outlive rein, so this shows nothing")
	}
	if p.rein(0, "resume"); alive(p.read("pid")) {
		t.Error("the grandchild outlived the resume")
	}
}

func TestALiveRunTakesDecisionsAndSignalsFromOtherProcesses(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"flows/f/flow.yaml": `name: f
steps:
  - {id: slow, run: sleep 600}
  - {id: ok, needs: [], approve: "Go?"}
  - {id: tally, run: echo x >> tally}
  - {id: news, wait: news}`})
	running := p.start("run", "f")
	until(t, "it asks", func() bool { return p.count("waiting") == 1 })

	deciders := []*process{p.start("approve", "last", "ok"), p.start("approve", "last", "ok")}
	if a, b := deciders[0].wait(), deciders[1].wait(); (a.Error == "") == (b.Error == "") {
		t.Errorf("of two decisions at once, not exactly one was taken: %q and %q", a.Error, b.Error)
	}
	p.start("signal", "last", "news").wait()
	until(t, "the branch is done", func() bool { return p.count("ok") == 3 })

	p.rein(0, "cancel", "last")
	if ended := running.wait(); ended.code != 2 || ended.Status != "cancelled" || p.read("tally") != "x\n" {
		t.Errorf("the run is %s with exit %d, and tallied %q", ended.Status, ended.code, p.read("tally"))
	}
}

func TestAnInterruptLeavesARunThatResumes(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"flows/f/flow.yaml": "name: f\nsteps: [{run: 'test -e began || { touch began; sleep 600; }'}]"})
	running := p.start("run", "f")
	until(t, "the step runs", func() bool { _, err := os.Stat(filepath.Join(p.dir, "began")); return err == nil })
	if err := running.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if ended := running.wait(); ended.code != 130 || ended.Status != "interrupted" {
		t.Errorf("the run is %s, with exit %d", ended.Status, ended.code)
	}
	p.rein(0, "run", "f", "--resume")
}

func TestSixteenRunsAtOnceShareAStoreAndGetSixteenWorktrees(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"flows/f/flow.yaml": "name: f\nsteps: [{run: 'pwd | tee where.txt'}]"}).inGit()
	folders := map[string]bool{}
	var processes []*process
	for range 16 {
		processes = append(processes, p.start("run", "f", "--worktree"))
	}
	for _, process := range processes {
		done := process.wait()
		if done.code != 0 || folders[done.Result] {
			t.Fatalf("a run exited with %d in %q: %s", done.code, done.Result, done.stderr)
		}
		folders[done.Result] = true
		if got := p.git("show", done.Branch+":where.txt"); got != strings.TrimSpace(done.Result) {
			t.Errorf("branch %s has %q", done.Branch, got)
		}
	}
	if status := p.git("status", "--porcelain"); status != "" {
		t.Errorf("the checkout has changed: %s", status)
	}
}

func TestAHugeOutputStreamsThroughAFlow(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"flows/f/flow.yaml": `name: f
steps:
  - run: head -c 100000000 /dev/zero | tr '\0' x | tee /dev/stderr
  - run: wc -c`})
	if got := strings.TrimSpace(p.rein(0, "run", "f").Result); got != "100000000" {
		t.Errorf("the second step read %s bytes", got)
	}
}
