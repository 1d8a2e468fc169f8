package run_test

import (
	"strings"
	"testing"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/run"
	"rein/internal/run/runtest"
)

const checked = `{id: check, run: "true", gates: [{gate: command, command: grep -q good f}]}`

func TestAVerdictIsAskedAgainIfItsFilesChangeBeforeTheStepThatItGuards(t *testing.T) {
	t.Parallel()
	for name, steps := range map[string]string{
		"across an approval":        checked + `, {approve: Ship}, {run: cp f shipped}`,
		"into a sub-flow":           checked + `, {flow: inner}`,
		"out of a sub-flow":         `{flow: checking}, {approve: Ship}, {run: cp f shipped}`,
		"past a step that is idle":  checked + `, {approve: Ship}, {log: Shipping}, {run: "false", if: "1 > 2"}, {run: cp f shipped}`,
		"before the end of the run": checked + `, {approve: Ship}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := runtest.New(t, "steps: ["+steps+"]", map[string]string{
				"f": "good", "flows/inner/flow.yaml": `steps: [{approve: Ship}, {run: cp f shipped}]`,
				"flows/checking/flow.yaml": "steps: [" + checked + "]",
			})
			p.Run(engine.RunParked, run.Start{})
			p.Write(map[string]string{"f": "broken"})
			p.Approve(engine.RunParked, "")
			if stopped := p.Approve(engine.RunFailed, ""); *stopped.Cause != protocol.CauseGate {
				t.Fatalf("it stopped with %s", stopped.Message)
			}
			p.Want(map[string]string{"shipped": ""})

			// The approval was of the broken file, so it does not count for the mended one.
			p.Write(map[string]string{"f": "good again"})
			p.CarryOn(engine.RunParked, run.Resume{})
			p.Approve(engine.RunOK, "")
		})
	}
}

func TestAnApprovalThatIsAskedAgainMayChooseAnotherBranch(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `steps:
  - {id: ask, approve: Where, choices: [live, staging]}
  - {id: window, wait: open, needs: ask.live}
  - {id: live, run: touch went-live, needs: window}
  - {id: staging, run: printf yes > staged, needs: ask.staging}
`, map[string]string{"f": "first"})
	p.Run(engine.RunParked, run.Start{})
	p.Approve(engine.RunParked, "live")
	p.Write(map[string]string{"f": "second"})
	delivery, err := p.Signal(t.Context(), run.Signal{Run: "last", Event: "open"})
	p.Drive(engine.RunParked, delivery.Session, err)
	p.Approve(engine.RunOK, "staging")
	if got := p.Sh("ls staged went-live 2>/dev/null || true"); got != "staged" {
		t.Errorf("the run made %q", got)
	}
}

func TestAVerdictIsUsedOnceByTheStepsThatItGuards(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `steps:
  - {id: check, run: "true", gates: [{gate: command, command: echo ran >> $HOME/log}]}
  - {id: one, needs: check, run: touch one}
  - {id: two, needs: check, each: "1..3", run: "touch {{ item }}"}
`, nil)
	p.Run(engine.RunOK, run.Start{})
	if log := p.Sh("cat $HOME/log"); log != "ran" {
		t.Errorf("the gate's log is %q", log)
	}
}

// stoppedAfterWork has a run whose first step has made its files, and whose second has failed.
func stoppedAfterWork(t *testing.T, start run.Start) *runtest.Project {
	p := runtest.New(t, `steps: [{id: code, ask: Code.}, {id: docs, ask: Document.}, {run: cat feature}]`, map[string]string{
		runtest.RepliesFile: `{code: {say: A., writes: {feature: paid, f: changed}}, docs: [{error: 400}, B.]}`, "f": "old",
	}).InGit()
	p.Run(engine.RunFailed, start)
	return p
}

func TestAResumeRefusesUntilItIsToldWhatToDoAboutWorkThatIsGone(t *testing.T) {
	t.Parallel()
	for want, resume := range map[engine.RunStatus]run.Resume{engine.RunOK: {RestoreFiles: true}, engine.RunFailed: {KeepFiles: true}} {
		p := stoppedAfterWork(t, run.Start{})
		p.Sh("git stash -qu && git switch -qc other")
		if _, err := p.Resume(t.Context(), run.Resume{Run: "last"}); err == nil || !strings.Contains(err.Error(), "f, feature") {
			t.Fatalf("the resume gave %v", err)
		}
		if done := p.CarryOn(want, resume); done.Spend.Calls != 3 {
			t.Errorf("it took %d calls", done.Spend.Calls)
		}
	}
}

func TestAResumeLetsAPersonRewriteFinishedWork(t *testing.T) {
	t.Parallel()
	p := stoppedAfterWork(t, run.Start{})
	p.Write(map[string]string{"feature": "better", "other": "mine"})
	p.Sh("git add -A && git commit -qm Mine")
	if got := p.Result(p.CarryOn(engine.RunOK, run.Resume{})); got != "better" {
		t.Errorf("the result is %q", got)
	}
}

func TestAResumePutsWorkBackInAWorktreeThatWasDeleted(t *testing.T) {
	t.Parallel()
	p := stoppedAfterWork(t, run.Start{Worktree: true})
	p.Sh(`rm -rf "$REIN_HOME"/worktrees/*`)
	done := p.CarryOn(engine.RunOK, run.Resume{})
	if got := p.Sh("git show " + *done.Branch + ":feature"); got != "paid" {
		t.Errorf("the branch has %q", got)
	}
}

func TestTwoRunsInOneFolderAreToldOfEachOther(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `steps: [{id: a, ask: "{{ task }}"}, {id: last, run: echo done}]`, map[string]string{
		runtest.RepliesFile: `a: {say: A., writes: {f: one}}`,
	}).InGit()
	first, err := p.Begin(run.Start{Task: new("one")})
	if err != nil {
		t.Fatal(err)
	}
	var told []string
	outcome, err := first.Drive(t.Context(), saying(func(step string) {
		if step == "last" {
			p.Write(map[string]string{runtest.RepliesFile: `a: {say: A., writes: {f: two}}`})
			second, err := p.Begin(run.Start{Task: new("two")})
			told = second.Notice.Remarks
			p.Drive(engine.RunOK, second, err)
		}
	}))
	if err != nil || !strings.Contains(strings.Join(told, ""), first.ID) || !strings.Contains(strings.Join(outcome.Warnings, ""), "work on f") {
		t.Errorf("the second run was told %q, and the first %q (%v)", told, outcome.Warnings, err)
	}
}

type saying func(step string)

func (saying) Changed(run.Update)    {}
func (s saying) Said(step, _ string) { s(step) }
