package run_test

import (
	"strconv"
	"strings"
	"testing"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/run"
	"rein/internal/run/runtest"
	"rein/internal/testkit"
)

// onWait is a person who acts while the run is waiting.
type onWait func()

func (onWait) Said(string, string) {}

func (act onWait) Changed(u run.Update) {
	if len(u.Waiting()) > 0 {
		act()
	}
}

func TestUndoKeepsAnEditMadeBetweenTwoCommands(t *testing.T) {
	t.Parallel()
	for _, between := range []string{`{id: b, sleep: 200ms}`, `{id: b, ask: Think., tools: []}`} {
		p := runtest.New(t, `steps: [{ask: Work.}, {run: echo 1 > one}, `+between+`, {run: echo 2 > two}]`, nil)
		edit := func() { p.Write(map[string]string{"mine": "kept"}) }
		session, err := p.Begin(run.Start{})
		if strings.Contains(between, "ask") {
			p.Meanwhile = func(step string) {
				if step == "b" {
					edit()
				}
			}
			p.Drive(engine.RunOK, session, err)
		} else if _, err := session.Drive(t.Context(), onWait(edit)); err != nil {
			t.Fatal(err)
		}
		if _, err := p.Undo(t.Context(), "last", false); err != nil {
			t.Fatal(err)
		}
		p.Want(map[string]string{"mine": "kept", "one": "", "two": ""})
	}
}

func TestAVerdictIsAskedAgainBeforeAnAgent(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `steps: [`+checked+`, {id: think, ask: Think., tools: []}, {id: a, ask: Work.}]`, map[string]string{
		"f": "good", runtest.RepliesFile: `a: {say: Done., writes: {made: "yes"}}`,
	})
	p.Meanwhile = func(step string) {
		if step == "think" {
			p.Write(map[string]string{"f": "broken"})
		}
	}
	if stopped := p.Run(engine.RunFailed, run.Start{}); *stopped.Cause != protocol.CauseGate {
		t.Errorf("it stopped with %s", stopped.Message)
	}
	p.Want(map[string]string{"made": ""})
}

func TestAPersonWhoGoesOnEditingPaysForOneMoreReview(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `steps:
  - {id: review, ask: "Review, and begin with\nVERDICT: ok", tools: []}
  - {id: think, ask: Think., tools: []}
  - {id: a, ask: Work.}
`, map[string]string{runtest.RepliesFile: `review: "VERDICT: ok"`})
	edits := 0
	p.Meanwhile = func(step string) {
		if edits > 0 || step == "think" {
			edits++
			p.Write(map[string]string{"notes": strconv.Itoa(edits)})
		}
	}
	done := p.Run(engine.RunOK, run.Start{})
	if record := testkit.Read(t, done.Dir, "steps.jsonl"); done.Spend.Calls != 4 || !strings.Contains(record, "is not asked again") {
		t.Errorf("it took %d calls:\n%s", done.Spend.Calls, record)
	}
}

func TestAVerdictGuardsEachOfItsBranches(t *testing.T) {
	t.Parallel()
	for _, edited := range []string{"", "f", "log"} {
		p := runtest.New(t, `steps:
  - {id: ok, approve: Ship}
  - {id: first, needs: ok, run: echo first >> log}
  - {id: window, needs: ok, wait: open}
  - {id: deploy, needs: window, run: printf yes > deployed}
`, map[string]string{"f": "approved"})
		p.Run(engine.RunParked, run.Start{})
		p.Approve(engine.RunParked, "")
		want := engine.RunOK
		if edited != "" {
			p.Sh("echo mine >> " + edited)
			want = engine.RunParked
		}
		delivery, err := p.Signal(t.Context(), run.Signal{Run: "last", Event: "open"})
		if p.Drive(want, delivery.Session, err); edited != "" {
			p.Want(map[string]string{"deployed": ""})
			p.Approve(engine.RunOK, "")
		}
		if got := p.Sh("grep -c first log; cat deployed"); got != "1\nyes" {
			t.Errorf("after an edit of %q, the steps left %q", edited, got)
		}
	}
}

func TestAnIncidentalFileCountsOnceTheRunIsPointedAtIt(t *testing.T) {
	t.Parallel()
	for edited, want := range map[string]engine.RunStatus{
		"shared/drafts/other.md": engine.RunOK, "shared/drafts/7.md": engine.RunParked,
		"shared/art/new.svg": engine.RunParked, "shared/made.md": engine.RunParked,
	} {
		p := runtest.New(t, `incidental: shared
inputs: {draft: {default: shared/drafts/7.md}}
steps:
  - {id: pick, run: echo shared/art}
  - {id: make, run: echo made > shared/made.md}
  - {id: ok, approve: Publish it}
  - {id: send, run: "ls {{ inputs.draft }} {{ pick.text }} > sent"}
`, map[string]string{"shared/drafts/7.md": "seen", "shared/art/a.svg": "seen"})
		p.Run(engine.RunParked, run.Start{})
		p.Write(map[string]string{edited: "unseen"})
		if p.Approve(want, ""); want == engine.RunParked {
			p.Want(map[string]string{"sent": ""})
		}
	}
}
