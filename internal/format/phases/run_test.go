package phases_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"rein/internal/engine"
	"rein/internal/run"
	"rein/internal/run/runtest"
	"rein/internal/testkit"
)

func project(t *testing.T, changes files, replies string, environ ...string) (*runtest.Project, run.Start) {
	t.Helper()
	all := files{runtest.RepliesFile: replies}
	for name, text := range sample(t, changes) {
		all["orchestrate/"+name] = text
	}
	choices := run.Choices{Named: "orchestrate", Provider: "fake", Replies: runtest.RepliesFile}
	return runtest.New(t, "", all, environ...).InGit(), run.Start{Flow: "orchestrate", Task: new("a saffron bun"), Choices: choices}
}

func begin(t *testing.T, want engine.RunStatus, changes files, replies string) (*runtest.Project, *run.Outcome) {
	t.Helper()
	p, start := project(t, changes, replies)
	session, err := p.Start(t.Context(), start)
	return p, p.Drive(want, session, err)
}

// wantPrompts expects a step to have been asked so many times, and the last prompt to have the words.
func wantPrompts(t *testing.T, outcome *run.Outcome, path string, times int, words ...string) {
	t.Helper()
	prompts, _ := filepath.Glob(filepath.Join(outcome.Dir, "passes", "*[0-9]-"+strings.ReplaceAll(path, "/", "+")+".prompt.md"))
	if len(prompts) != times {
		t.Fatalf("%s was asked %d times, and not %d", path, len(prompts), times)
	}
	for _, word := range words {
		if last := testkit.Read(t, prompts[times-1]); !strings.Contains(last, word) {
			t.Errorf("the prompt of %s lacks %q:\n%s", path, word, last)
		}
	}
}

func TestPhasesRunInOrderAndSendFixesBack(t *testing.T) {
	t.Parallel()
	p, _ := begin(t, engine.RunParked, nil, `
planning/lead: ["VERDICT: ok\nUse sugar.", "VERDICT: ok\nUse honey."]
baking/baker: {say: Baked., writes: {bun.txt: baked}}
final-review/taster-purist: "VERDICT: redo\nIt is dry."
final-review/lead: ["VERDICT: redo\nAdd butter.", "VERDICT: ok\nThe bun has butter now."]
baker-fix: {say: Buttered., writes: {bun.txt: baked with butter}}`)
	delivery, err := p.Decide(t.Context(), run.Decision{Run: "last", Note: "No sugar"})
	p.Drive(engine.RunParked, delivery.Session, err)
	outcome := p.Approve(engine.RunOK, "")
	p.Want(files{"bun.txt": "baked with butter"})
	if got := p.Result(outcome); strings.TrimSpace(got) != "The bun has butter now." {
		t.Errorf("the result is %q", got)
	}
	wantPrompts(t, outcome, "planning/taster-purist", 2, "No sugar", "personality: purist", "a customer has asked", "one plan", "tasters agree", "margarine")
	wantPrompts(t, outcome, "planning/lead", 2, "No sugar", "taster-sweet-tooth", "taster-purist")
	wantPrompts(t, outcome, "tests/lead", 1, "The bun is raw.")
	wantPrompts(t, outcome, "baking/baker", 1, "You bake: a saffron bun", "Use honey.", "report of tests", "docs/ovens.md")
	wantPrompts(t, outcome, "final-review/baker-fix", 1, "Add butter.")
	wantPrompts(t, outcome, "final-review/critic", 2, "It is dry.", "Use honey.")
}

func TestALoopParksAfterItsLastRound(t *testing.T) {
	t.Parallel()
	changes := files{"project.yml": "", "workflow.yaml": "phases: [{name: a, agents: [critic], exit: done, loop: 3}, {name: b, agents: [critic], exit: done}]"}
	p, outcome := begin(t, engine.RunParked, changes, `lead: "VERDICT: redo\nNot yet."`)
	wantPrompts(t, outcome, "a/critic", 3, "Not yet.")
	wantPrompts(t, p.Approve(engine.RunParked, ""), "b/critic", 1)
	p.Approve(engine.RunOK, "")
}

func TestAFailingGateOutweighsTheLead(t *testing.T) {
	t.Parallel()
	changes := files{"workflow.yaml": "phases: [{name: a, agents: [baker], loop: 2}]"}
	_, outcome := begin(t, engine.RunParked, changes, "baker: Baked, I think.")
	wantPrompts(t, outcome, "a/baker", 2, "The bun is raw.")
	wantPrompts(t, outcome, "a/lead", 0)

	begin(t, engine.RunParked, changes, "baker: {say: a, writes: {bun.txt: baked}}\nlead: {say: a, writes: {bun.txt: eaten}}")
}

func TestOnlyAPhaseThatIsToLeaveTestsFailingGoesPastItsGate(t *testing.T) {
	t.Parallel()
	for exit, leads := range map[string]int{"the new tests fail": 1, "a bad login fails": 0} {
		changes := files{"workflow.yaml": "phases: [{name: a, agents: [baker], loop: 1, exit: " + exit + "}, {name: b, agents: [baker], loop: 1}]"}
		_, outcome := begin(t, engine.RunParked, changes, "baker: Baked, I think.")
		wantPrompts(t, outcome, "a/lead", leads)
	}
}

func TestALeadThatBreaksAGateDoesNotEndItsPhase(t *testing.T) {
	t.Parallel()
	changes := files{"workflow.yaml": "phases: [{name: a, agents: [baker]}, {name: b, agents: [critic]}]"}
	_, outcome := begin(t, engine.RunParked, changes, "baker: {say: a, writes: {bun.txt: baked}}\nlead: {say: a, writes: {bun.txt: eaten}}")
	wantPrompts(t, outcome, "a/lead", 1)
	wantPrompts(t, outcome, "b/critic", 0)
}

func TestALeadsRedoCountsWithoutAnExit(t *testing.T) {
	t.Parallel()
	begin(t, engine.RunParked, files{"project.yml": "", "workflow.yaml": "phases: [{agents: [baker]}]"}, `lead: "VERDICT: redo\nIt is raw."`)
}

func TestARejectedReviewReachesThoseWhoCanWrite(t *testing.T) {
	t.Parallel()
	changes := files{"project.yml": "", "workflow.yaml": "phases: [{agents: [baker]}, {name: b, agents: [critic], gate: user, loop: 2}]"}
	p, _ := begin(t, engine.RunParked, changes, `
b/lead: [Fine., "VERDICT: redo\nAdd butter.", Buttery.]
baker-fix: {say: Buttered., writes: {bun.txt: buttered}}`)
	delivery, err := p.Decide(t.Context(), run.Decision{Run: "last", Note: "I want butter"})
	outcome := p.Drive(engine.RunParked, delivery.Session, err)
	wantPrompts(t, outcome, "b/lead", 3, "calls the agents who can")
	wantPrompts(t, outcome, "b/baker-fix", 1, "Add butter.")
	p.Want(files{"bun.txt": "buttered"})
}

func TestWritersSideBySideKeepEachOthersWork(t *testing.T) {
	t.Parallel()
	p, start := project(t, files{"project.yml": "", "workflow.yaml": "phases: [{agents: [baker, tester]}]"}, `
baker: {say: a, delay: 500ms, writes: {menu.go: "A\n2\n3\n4\n5\n"}}
tester: {say: b, delay: 500ms, writes: {menu.go: "1\n2\n3\n4\nB\n"}}`)
	p.Write(files{"menu.go": "1\n2\n3\n4\n5\n"})
	session, err := p.Start(t.Context(), start)
	p.Drive(engine.RunOK, session, err)
	p.Want(files{"menu.go": "A\n2\n3\n4\nB\n"})
}

func TestALongTrailLosesNoReport(t *testing.T) {
	t.Parallel()
	text := "phases:\n" + strings.Repeat("- agents: [critic]\n", 17) + "- {name: z, sequential: true, agents: [" + strings.Repeat("critic, ", 18) + "]}"
	_, outcome := begin(t, engine.RunOK, files{"project.yml": "", "lead.md": "---\ntools: []\n---\nLead.", "workflow.yaml": text}, "{}")
	for n := 2; n <= 17; n++ {
		wantPrompts(t, outcome, "z/critic-18", 1, "of phase-1/lead.", "of z/critic.", fmt.Sprintf("of phase-%d/lead.", n), fmt.Sprintf("of z/critic-%d.", n))
	}
}

func TestGatesOutsideTheSandboxWaitForTrust(t *testing.T) {
	t.Parallel()
	p, start := project(t, files{"lead.md": "---\ntools: [read]\n---\nLead.", "workflow.yaml": "phases: [{agents: [critic]}]"}, "{}", "REIN_TRUST=")
	if _, err := p.PrepareStart(&start); err != nil {
		t.Fatal(err)
	}
	start.Named = ""
	_, err := p.PrepareStart(&start)
	if invalid, is := errors.AsType[*run.Invalid](err); !is || !invalid.OnlyUntrusted() || !strings.Contains(err.Error(), "project.yml:") {
		t.Errorf("got %v", err)
	}
}
