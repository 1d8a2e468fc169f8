package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"rein/internal/testkit"
)

// ranker is a context block whose server gives this ranking, with \n between its lines.
func ranker(ranking string) string {
	return fmt.Sprintf("context: {command: [%q, hotspots, dir, '%s'], arguments: {dir: .}}\n", oldServer, ranking)
}

var hotCore = ranker(`src/core.go 0.9\nsrc/auth.go 0.8\nMakefile 0.8\nsrc/calm.go 0.1`)

// planned is a project whose planner says plan, and whose worker, with these keys, edits a file.
func planned(t *testing.T, context, keys, plan, edited string) *project {
	return newProject(t, map[string]string{
		"src/core.go": "", "src/auth.go": "", "src/calm.go": "",
		"flows/f/flow.yaml": "name: f\n" + context + "steps:\n  - {role: planner}\n  - {id: worker, ask: Do it., " + keys + "}\n",
		"replies.yaml":      fmt.Sprintf("planner: [%q]\nworker: [{say: All done., writes: {%s: edited}}]\n", plan, edited),
	}).inGit()
}

func (p *project) rehearse(code int) report {
	p.t.Helper()
	return p.rein(code, "run", "f", "--replies", "replies.yaml")
}

func wantWork(t *testing.T, p *project, run report, calls int, file, content string) {
	t.Helper()
	if run.Spend.Calls != calls || p.read(file) != content {
		t.Errorf("after %d calls %s holds %q; want %d and %q", run.Spend.Calls, file, p.read(file), calls, content)
	}
}

func TestPreflightFlagsARiskyFileOnceAndGoesOn(t *testing.T) {
	t.Parallel()
	p := planned(t, hotCore, "preflight: {mode: flag}", "Change core.go and src/calm.go.", "src/core.go")
	done := p.rehearse(0)
	wantWork(t, p, done, 2, "src/core.go", "edited")
	wantText(t, done.stderr, "preflight: its plan names risky files: src/core.go (0.90)\n")
	if strings.Contains(done.stderr, "its work touches") {
		t.Errorf("it was flagged twice:\n%s", done.stderr)
	}
}

func TestPreflightRefusesBeforeTheEdit(t *testing.T) {
	t.Parallel()
	p := planned(t, hotCore, "preflight: {mode: refuse}", "Change src/core.go.", "src/core.go")
	for _, refused := range []report{p.rehearse(2), p.rein(2, "resume")} {
		wantWork(t, p, refused, 1, "src/core.go", "")
		wantText(t, refused.Cause+": "+refused.Message, "preflight: ", "src/core.go (0.90)")
	}
}

func TestPreflightLetsCalmWorkThrough(t *testing.T) {
	t.Parallel()
	planned(t, hotCore, "preflight: {mode: refuse}", "Change src/calm.go.", "src/calm.go").rehearse(0)
	planned(t, hotCore, "preflight: {mode: refuse, threshold: 0.95}", "Change src/core.go.", "src/core.go").rehearse(0)
}

func TestPreflightParksUntilAPersonLetsItOn(t *testing.T) {
	t.Parallel()
	for _, word := range []string{"approve", "resume"} {
		t.Run(word+" before the edit", func(t *testing.T) {
			t.Parallel()
			p := planned(t, hotCore, "preflight: {mode: park}", "Change src/core.go.", "src/core.go")
			wantWork(t, p, p.rehearse(3), 1, "src/core.go", "")
			wantWork(t, p, p.rein(0, word, "last"), 2, "src/core.go", "edited")
		})
		t.Run(word+" after the work", func(t *testing.T) {
			t.Parallel()
			p := planned(t, hotCore, "preflight: {mode: park}, gates: [{gate: command, command: echo yes >> gated}]", "Tidy up.", "Makefile")
			parked := p.rehearse(3)
			wantWork(t, p, parked, 2, "Makefile", "edited")
			wantText(t, parked.stderr, "its work touches risky files: Makefile (0.80)")
			done := p.rein(0, word, "last")
			wantWork(t, p, done, 2, "gated", "yes\n")
			wantText(t, done.Result, "All done.")
		})
	}
}

func TestAYesCoversOnlyTheFilesThatItWasAskedAbout(t *testing.T) {
	t.Parallel()
	p := planned(t, hotCore, "preflight: {mode: park}", "Change src/core.go.", "src/auth.go")
	p.rehearse(3)
	wantText(t, p.rein(3, "approve", "last").stderr, "its work touches risky files: src/auth.go (0.80)")
	wantWork(t, p, p.rein(0, "approve", "last"), 2, "src/auth.go", "edited")
}

func TestARejectedPlanIsAskedAboutAgain(t *testing.T) {
	t.Parallel()
	p := planned(t, hotCore, "preflight: {mode: park}", "Change src/core.go.", "src/core.go")
	p.rehearse(3)
	p.rein(2, "reject", "last")
	wantWork(t, p, p.rein(3, "resume", "last"), 1, "src/core.go", "")
}

func TestAVerdictOutlastsAParkAfterTheWork(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{
		"flows/f/flow.yaml": "name: f\n" + hotCore + "steps:\n  - {id: worker, ask: Do it.}\n  - {role: reviewer, on_redo: worker, preflight: {mode: park}}\n",
		"replies.yaml":      `reviewer: ["VERDICT: ok\nCORRECTED TEXT:\nsrc/core.go is fine."]`,
	}).inGit()
	p.rehearse(3)
	if done := p.rein(0, "approve", "last"); done.Spend.Calls != 2 {
		t.Errorf("it took %d calls", done.Spend.Calls)
	}
}

// heat gives a file a history that makes it the riskiest.
func (p *project) heat(file string) *project {
	for i := range 4 {
		testkit.Write(p.t, p.dir, map[string]string{file: fmt.Sprint(i)})
		p.git("commit", "-qam", "Fix a crash")
	}
	return p
}

func TestTheRankingIsTheFlowsOrTheSettingsOrGits(t *testing.T) {
	t.Parallel()
	for want, given := range map[string]struct{ flow, settings string }{
		"src/core.go (0.90)": {ranker("src/core.go 0.9"), ranker("src/auth.go 0.8")},
		"src/auth.go (0.80)": {"", ranker("src/auth.go 0.8")},
		"src/calm.go":        {},
	} {
		p := planned(t, given.flow, "preflight: {mode: refuse}", "Change core.go, auth.go and calm.go.", "other").heat("src/calm.go")
		testkit.Write(t, p.dir, map[string]string{"rein.yaml": given.settings})
		if refused := p.rehearse(2); !strings.Contains(refused.Message, "risky files: "+want) || strings.Count(refused.Message, "src/") != 1 {
			t.Errorf("got %q, want %s", refused.Message, want)
		}
	}
}

func TestAMissingRankingIsUncheckedAndNeverGits(t *testing.T) {
	t.Parallel()
	for why, context := range map[string]string{
		"no-such-server":       "context: {command: [no-such-server]}\n",
		"no answer within":     "context: {command: [sleep, '600'], timeout: 0.2}\n",
		"not given: dir":       strings.Replace(hotCore, "{dir: .}", "{}", 1),
		`no tool "other"`:      strings.Replace(hotCore, "arguments:", "tool: other, arguments:", 1),
		"the index is missing": ranker("the index is missing"),
	} {
		p := planned(t, context, "preflight: {mode: refuse}", "Change src/core.go.", "src/core.go").heat("src/core.go")
		refused := p.rehearse(2)
		wantWork(t, p, refused, 1, "src/core.go", "3")
		wantText(t, refused.Cause+": "+refused.Message, "preflight: its files are unchecked: ", why)
	}
}

func TestAFailedRankingParksOrFlagsByTheMode(t *testing.T) {
	t.Parallel()
	const broken = "context: {command: [no-such-server]}\n"
	p := planned(t, broken, "preflight: {mode: park}", "Tidy up.", "src/core.go")
	wantWork(t, p, p.rehearse(3), 1, "src/core.go", "")
	wantWork(t, p, p.rein(0, "approve", "last"), 2, "src/core.go", "edited")
	wantText(t, planned(t, broken, "preflight: {mode: flag}", "Tidy up.", "other").rehearse(0).stderr, "its files are unchecked")
}

func TestThePlannerIsGivenTheRanking(t *testing.T) {
	t.Parallel()
	prompts, _ := filepath.Glob(filepath.Join(planned(t, hotCore, "repair: 0", "Tidy up.", "other").rehearse(0).Dir, "passes", "*-planner.prompt.md"))
	if len(prompts) != 1 {
		t.Fatalf("the planner's prompts are %q", prompts)
	}
	wantText(t, testkit.Read(t, prompts[0]), "src/core.go 0.90\n", "src/calm.go 0.10")
}

func TestAColdGateIsCheapOnlyForWorkKnownToBeCalm(t *testing.T) {
	t.Parallel()
	const gate = "gates: [{gate: command, command: printf full > ran, cold: {command: printf cold > ran}}]"
	for _, c := range []struct{ context, says, want string }{
		{hotCore, "I changed src/calm.go.", "cold"},
		{hotCore, "I changed src/calm.go and src/core.go.", "full"},
		{hotCore, "All done.", "full"},
		{"context: {command: [no-such-server]}\n", "I changed src/calm.go.", "full"},
	} {
		p := planned(t, c.context, gate, "Tidy up.", "other")
		testkit.Write(t, p.dir, map[string]string{"replies.yaml": fmt.Sprintf("worker: [%q]", c.says)})
		if p.rehearse(0); p.read("ran") != c.want {
			t.Errorf("%+v ran the %s command", c, p.read("ran"))
		}
	}
}
