package e2e

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rein/internal/testkit"
)

const (
	addTest  = "require('node:test')('adds', () => require('assert').equal(require('../calc').add(1, 2), 3))\n"
	negTest  = "require('node:test')('negates', () => require('assert').equal(require('../calc').neg(1), -1))\n"
	addPatch = "exports.add = (a, b) => a + b\nexports.neg = a => -a\n"
)

// nodeFiles is a calculator whose add subtracts, with one test that passes and one that was already broken.
func nodeFiles(more map[string]string) map[string]string {
	files := map[string]string{
		"package.json": `{"scripts": {"test": "node --test"}}`, "calc.js": strings.Replace(addPatch, "a + b", "a - b", 1),
		"test/neg.test.js": negTest, "test/db.test.js": "require('node:test')('needs a database', () => { throw Error('none') })\n",
	}
	maps.Copy(files, more)
	return files
}

func nodeProject(t *testing.T, more map[string]string) *project {
	t.Helper()
	return newProject(t, nodeFiles(more)).with(testkit.Toolchains(t)).inGit()
}

type replies = map[string]any

func writes(nameAndContent ...string) replies {
	files := map[string]string{}
	for pair := range slices.Chunk(nameAndContent, 2) {
		files[pair[0]] = pair[1]
	}
	return replies{"say": "Done.", "writes": files}
}

// play runs a flow on scripted answers.
func (p *project) play(code int, flow string, script replies, more ...string) report {
	p.t.Helper()
	return p.rein(code, append([]string{"run", flow, "--replies", p.script(script)}, more...)...)
}

// script returns a file for --replies, outside the project.
func (p *project) script(script replies) string {
	p.t.Helper()
	text, err := json.Marshal(script)
	if err != nil {
		p.t.Fatal(err)
	}
	return filepath.Join(testkit.Folder(p.t, map[string]string{"replies.yaml": string(text)}), "replies.yaml")
}

func (p *project) fix(code int, tester, patcher, reviewer any, more ...string) report {
	p.t.Helper()
	script := replies{"tester": tester, "patcher": patcher, "reviewer": reviewer}
	return p.play(code, "fix-with-test", script, append(more, "--task", "add subtracts")...)
}

func wantIn(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is not in:\n%s", word, text)
		}
	}
}

func TestAFixIsProvenByNameAndARepairGetsTheFailingTestsOwnOutput(t *testing.T) {
	t.Parallel()
	p := nodeProject(t, nil)
	wrong := writes("calc.js", strings.Replace(addPatch, "a + b", "a * b", 1))
	done := p.fix(0, writes("test/add.test.js", addTest), []any{wrong, writes("calc.js", addPatch)}, "VERDICT: ok\nIt reads well.")

	for _, r := range []report{done, p.rein(0, "show", "last")} {
		if tests := r.Tests; !slices.Equal(tests.Fixed, []string{"test/add.test.js > adds"}) || tests.StillPassing != 1 ||
			!slices.Equal(tests.AlreadyBroken, []string{"test/db.test.js > needs a database"}) {
			t.Errorf("the evidence is %+v", tests)
		}
	}
	wantIn(t, promptOf(t, done, "patcher"), "- test/add.test.js > adds", "2 == 3")
	wantIn(t, promptOf(t, done, "reviewer"), "fixed: test/add.test.js > adds", "already broken: test/db.test.js")
	wantIn(t, done.stderr, "1 test went from failing to passing", "needs a database")
}

func TestAReviewerWhoFindsTheTestWrongReachesTheTester(t *testing.T) {
	t.Parallel()
	stronger := addTest + strings.NewReplacer("adds", "adds negatives", "1, 2), 3", "-1, -2), -3").Replace(addTest)
	done := nodeProject(t, nil).fix(0, []any{writes("test/add.test.js", addTest), writes("test/add.test.js", stronger)}, writes("calc.js", addPatch),
		[]any{"VERDICT: redo\nName the cause.", "VERDICT: redo\nNo negative number is tested.\n{\"back_to\": \"tester\"}", "VERDICT: ok"})

	order := prompted(done)
	if want := "tester patcher reviewer patcher reviewer tester patcher reviewer"; strings.Join(order, " ") != want || len(done.Tests.Fixed) != 2 {
		t.Errorf("the agents were %v, and fixed %q", order, done.Tests.Fixed)
	}
	wantIn(t, promptOf(t, done, "tester"), "No negative number is tested.")
}

// prompted lists the steps that were prompted, in order.
func prompted(r report) (steps []string) {
	prompts, _ := filepath.Glob(filepath.Join(r.Dir, "passes", "*.prompt.md"))
	for _, prompt := range prompts {
		_, step, _ := strings.Cut(strings.TrimSuffix(filepath.Base(prompt), ".prompt.md"), "-")
		steps = append(steps, step)
	}
	return steps
}

func TestALostTestParksTheRunUntilAPersonAllowsIt(t *testing.T) {
	t.Parallel()
	p := nodeProject(t, nil)
	parked := p.fix(3, writes("test/add.test.js", addTest, "test/neg.test.js", ""), writes("calc.js", addPatch), "VERDICT: ok")
	if parked.Cause != "test change" || parked.Spend.Calls != 3 {
		t.Errorf("it parked for %q after %d calls", parked.Cause, parked.Spend.Calls)
	}
	wantIn(t, parked.stderr, "negates no longer runs")
	if again := p.rein(3, "resume"); again.Spend.Calls != 3 {
		t.Errorf("judging it again took %d calls in all", again.Spend.Calls)
	}

	// A yes is about the files that were shown.
	testkit.Write(t, p.dir, map[string]string{"test/notes.txt": "later"})
	p.rein(3, "approve", "last")
	done := p.rein(0, "approve", "last")
	if !slices.Equal(done.Tests.Allowed, []string{"test/neg.test.js > negates no longer runs"}) || done.Spend.Calls != 5 {
		t.Errorf("it allowed %q, in %d calls", done.Tests.Allowed, done.Spend.Calls)
	}
}

func TestAResumeDoesNotTakeUpWhatAnAgentLeftInAnIgnoredFile(t *testing.T) {
	t.Parallel()
	p := nodeProject(t, map[string]string{".gitignore": "local.js\n"})
	p.fix(2, writes("test/add.test.js", addTest), writes("local.js", addPatch, "calc.js", "module.exports = require('./local')"), "VERDICT: ok")
	wantIn(t, p.rein(2, "resume").Message, "Cannot find module")
}

func TestWhatTheSuiteLeavesFailsNoStepAndReachesNoCommit(t *testing.T) {
	t.Parallel()
	p := nodeProject(t, map[string]string{"package.json": `{"scripts": {"test": "mkdir -p coverage && date >coverage/lcov.info && node --test"}}`})
	reviewer := writes("coverage/lcov.info", "3")
	reviewer["say"] = "VERDICT: ok"
	done := p.fix(0, writes("test/add.test.js", addTest, "coverage/lcov.info", "1"), writes("calc.js", addPatch, "coverage/index.html", "2"), reviewer, "--worktree")
	if changed := p.git("diff", "--name-only", "main", done.Branch); changed != "calc.js\ntest/add.test.js" {
		t.Errorf("the branch changes %q", changed)
	}
}

func TestASuiteThatCannotStartCostsNothingInAnyFlow(t *testing.T) {
	t.Parallel()
	p := nodeProject(t, map[string]string{
		"rein.yaml": "test: ./runner", "runner.off": "#!/bin/sh\nexec node --test\n",
		"flows/own/flow.yaml": "steps: [{ask: Plan., tools: [read]}, {ask: Work., gates: [tests]}]",
	})
	for _, failed := range []report{p.fix(2, "", "", ""), p.play(2, "own", replies{"agent-2": writes("calc.js", addPatch)})} {
		if failed.Cause != "suite broken" || failed.Spend.Calls > 0 {
			t.Errorf("it failed for %q after %d calls", failed.Cause, failed.Spend.Calls)
		}
		wantIn(t, failed.Message, "`./runner` cannot start", "before anything has been changed")
	}
}

func TestARehearsalWithNoScriptSaysWhatItCannotDo(t *testing.T) {
	t.Parallel()
	failed := nodeProject(t, nil).rein(2, "run", "fix-with-test", "--provider", "fake", "--task", "add subtracts")
	wantIn(t, failed.Message, "a rehearsal", "--demo")
}

func TestNightShiftLeavesOutAJobThatWeakensATestAndAsksNobody(t *testing.T) {
	t.Parallel()
	p := nodeProject(t, nil)
	done := p.play(0, "night-shift", replies{
		"work[0]/work": writes("test/neg.test.js", ""), "work[1]/work": writes("test/add.test.js", addTest, "calc.js", addPatch),
		"review": replies{"say": replies{"approved": true, "findings": "None."}},
	}, "--input", "jobs=seq 2")
	wantIn(t, done.Result, "## Not done: 1", "negates no longer runs", "## Done: 2", "The suite passes on the branch", "needs a database")
}

func TestNightShiftFailsWhenItsJobsBreakEachOther(t *testing.T) {
	t.Parallel()
	p := nodeProject(t, nil)
	pinsTheBug := strings.Replace(addTest, "2), 3", "2), -1", 1)
	done := p.play(5, "night-shift", replies{
		"work[0]/work": writes("test/add.test.js", pinsTheBug), "work[1]/work": writes("calc.js", addPatch),
		"review": replies{"say": replies{"approved": true, "findings": "None."}},
	}, "--input", "jobs=seq 2")
	wantIn(t, done.Result, "## The suite fails on the branch", "test/add.test.js > adds")
}

func TestInitWritesOnlyWhatDiffersAndKeepsTheRest(t *testing.T) {
	t.Parallel()
	const own = "\uFEFF# Ours.\r\ndaily_cap: 5 # dollars\r\n"
	p := nodeProject(t, nil)
	if found := p.rein(0, "init"); found.Tests.Passed != 1 || len(found.Tests.AlreadyBroken) != 1 || p.git("status", "--porcelain") != "" {
		t.Errorf("it found %+v, and left %q", found.Tests, p.git("status", "--porcelain"))
	}
	testkit.Write(t, p.dir, map[string]string{"rein.yaml": own})
	wantIn(t, p.rein(1, "init", "--test", "no-such-runner").Error, "cannot start")
	p.rein(0, "init", "--test", "node --test test/neg.test.js", "--dry-run")
	if got := p.read("rein.yaml"); got != own {
		t.Errorf("rein.yaml is %q", got)
	}
	p.rein(0, "init", "--test", "node --test test/neg.test.js")
	p.rein(0, "init", "--test", "node --test")
	if got := p.read("rein.yaml"); got != own+"test: node --test test/neg.test.js\r\n" {
		t.Errorf("rein.yaml is %q", got)
	}
}

func TestInitChoosesTheAgentProgramThatCanBeUsed(t *testing.T) {
	t.Parallel()
	p := shellProject(t, "")
	programs := testkit.Folder(t, map[string]string{"rein/rein.yaml": "providers:\n" +
		"  claude: {command: " + testkit.Agent(t, "claude") + "}\n  codex: {command: " + testkit.Agent(t, "codex") + "}\n"})
	p.with(testkit.Toolchains(t), "XDG_CONFIG_HOME="+programs, "OPENAI_API_KEY=sk-dummy")
	p.rein(0, "init", "--test", "sh tests/run.sh")
	if got := p.read("rein.yaml"); got != "provider: codex\ntest: sh tests/run.sh\n" {
		t.Errorf("rein.yaml is %q", got)
	}
}
