package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Each step writes its name to a ledger outside rein's sight, so that repeats can be counted.
const crashFlow = `name: crash
max_cost: 1000
x-tally: &tally echo "$REIN_STEP" >> "$LEDGER"; cksum
steps:
  - {id: first, run: *tally}
  - {id: plan, ask: Plan., output: {parts: list}}
  - {id: part, each: plan.parts, workers: 3, run: 'echo "$REIN_STEP" >> "$LEDGER"; echo {{ item }}'}
  - {id: work, ask: Work.}
  - {role: reviewer, tools: [read], on_redo: work}
  - {id: left, needs: [reviewer], run: *tally}
  - {id: right, needs: [reviewer, part], run: *tally}
  - {id: both, join: [left, right]}
  - {id: keep, write: kept.txt, append: true}
`

const crashReplies = `
plan: {say: {parts: [a, b, c, d, e, f]}, delay: 0.005}
work: [{say: draft, delay: 0.005}, {say: final, writes: {work.txt: done}, delay: 0.005}]
reviewer: ["VERDICT: redo\nagain", "VERDICT: ok"]
`

func crashProject(t *testing.T) (p *project, ledger func() []string) {
	t.Helper()
	p = newProject(t, map[string]string{"flows/crash/flow.yaml": crashFlow, "replies.yaml": crashReplies})
	path := filepath.Join(t.TempDir(), "ledger")
	p.env = append(p.env, "LEDGER="+path)
	return p, func() []string {
		content, _ := os.ReadFile(path)
		return strings.Fields(string(content))
	}
}

func TestKilledAtRandomPointsARunEndsTheSame(t *testing.T) {
	t.Parallel()
	run := []string{"run", "crash", "--replies", "replies.yaml"}
	calm, _ := crashProject(t)
	began := time.Now()
	want := calm.rein(0, run...)
	span := time.Since(began)
	want = calm.rein(0, "show", want.ID)

	random, kills := rand.New(rand.NewPCG(1, 2)), 0
	for range 12 {
		p, ledger := crashProject(t)
		finishedAt := map[string]int{} // how long the ledger was when each step was first seen to be done
		var got report
		for args, patience := run, span/2; got.Status != "ok"; patience += span / 8 {
			process := p.start(args...)
			time.Sleep(time.Duration(random.Int64N(int64(patience))))
			process.kill()
			if got = p.start("show", "last").wait(); got.ID == "" {
				continue // it was killed before it had recorded anything
			}
			if args = []string{"resume"}; got.Status == "interrupted" {
				kills++
			} else if got.Status != "ok" {
				t.Fatalf("after a kill the run is %s: %s", got.Status, got.Message)
			}
			noteFinished(finishedAt, got, len(ledger()))
		}
		for i, step := range ledger() {
			if at, finished := finishedAt[step]; finished && i >= at {
				t.Errorf("%s ran again after it had finished: %v", step, ledger())
			}
		}
		if got.Result != want.Result || p.read("kept.txt") != calm.read("kept.txt") || answered(got) != answered(want) {
			t.Errorf("the run gave %q and kept %q by %s\nand not %q by %s", got.Result, p.read("kept.txt"), answered(got), want.Result, answered(want))
		}
	}
	if kills < 5 {
		t.Errorf("only %d kills hit a running run", kills)
	}
}

func noteFinished(finishedAt map[string]int, r report, ledgerLength int) {
	for _, step := range r.Steps {
		if _, seen := finishedAt[step.Path]; !seen && step.Status == "ok" {
			finishedAt[step.Path] = ledgerLength
		}
	}
}

// answered lists the passes that got to their end.
func answered(r report) string {
	var done []string
	for _, p := range r.Passes {
		if p.Phase == "do" && p.Outcome != "cut off" {
			done = append(done, fmt.Sprintf("%s#%d", p.Path, p.Round))
		}
	}
	slices.Sort(done)
	return strings.Join(done, " ")
}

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
		t.Skip("SKIPPED: this test reads /proc")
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
