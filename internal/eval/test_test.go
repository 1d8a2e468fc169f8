package eval_test

import (
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"rein/internal/eval"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/run/runtest"
	"rein/internal/sys/paths"
	"rein/internal/sys/sandbox"
	"rein/internal/testkit"
)

type files = map[string]string

const caseFile = "flows/f/cases/c.yaml"

type project struct {
	*runtest.Project
	*eval.Service
	t testing.TB
}

func newProject(t testing.TB, flow string, more files, environ ...string) project {
	t.Helper()
	p := runtest.New(t, flow, more, environ...)
	return project{p, &eval.Service{Runs: p.Service}, t}
}

func (p project) test(test eval.Test) *eval.Report {
	p.t.Helper()
	report, err := p.Test(p.t.Context(), test)
	if err != nil {
		p.t.Fatal(err)
	}
	return report
}

// want holds every case to a verdict, and what is said of them to some words.
func (p project) want(test eval.Test, verdict eval.Verdict, words ...string) *eval.Report {
	p.t.Helper()
	report, said := p.test(test), ""
	for _, result := range report.Cases {
		if said += result.Explanation(); result.Verdict != verdict {
			p.t.Fatalf("%s is %s, not %s:\n%s", result.Title(), result.Verdict, verdict, result.Explanation())
		}
	}
	if report.OK != (verdict == eval.Passed || verdict == eval.Updated) {
		p.t.Errorf("the cases are %s, and the report's ok is %v", verdict, report.OK)
	}
	wantIn(p.t, said, words...)
	return report
}

func (p project) refuses(test eval.Test, words ...string) {
	p.t.Helper()
	_, err := p.Test(p.t.Context(), test)
	wantIn(p.t, fmt.Sprint(err), words...)
}

func wantIn(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is not in:\n%s", word, text)
		}
	}
}

const branching = `
steps:
  - {id: sort, ask: Sort it., output: {urgent: bool}}
  - {id: urgent, condition: sort.urgent}
  - {id: page, needs: urgent.true, run: echo paged | tee paged.txt}
  - {id: queue, needs: urgent.false, run: echo queued}
  - {id: log, needs: [page, queue], if: "!sort.urgent", log: Calm.}
`

const urgent = "replies: {sort: {say: {urgent: true}, usage: {output: 1000}}}\n"

func TestEachExpectationCanFailAndBeAccepted(t *testing.T) {
	t.Parallel()
	p := newProject(t, branching, files{caseFile: urgent + `expect:
  status: failed # A comment.
  cause: timeout
  steps: [sort, urgent: false, queue]
  skipped: []
  result: queued
  text: {page: other, pgae: x}
  fields: {sort: {urgent: false}, page: {gone: x}}
  changed: []
  files: {paged.txt: "a\nb", none.txt: x}
  absent: [paged.txt]
  calls: 2
  cost: 0.001
`})
	report := p.want(eval.Test{}, eval.Failed,
		"c.yaml:5:17: step 2, after sort: expected `urgent: false`, got `urgent: true`", "-queue\n  +urgent: true\n  +page",
		"c.yaml:3:3: status: expected failed, got ok", "cause: expected timeout, got none", "skipped steps: expected none, got log",
		`the result: expected "queued", got "paged"`, `the text of page: expected "other"`, `did you mean "page"?`,
		`the field sort.urgent: expected "false", got "true"`, "changed files: expected none, got paged.txt",
		"the file paged.txt is not as expected", `none.txt: expected "x", got no such file`, "files: expected no paged.txt, got paged.txt",
		"calls: expected 2, got 1", "cost: expected at most $0.001, got $0.01")
	var gaps []string
	for _, gap := range report.Unreached {
		gaps = append(gaps, gap.Step+":"+gap.Branch)
	}
	if got := strings.Join(gaps, " "); got != "urgent:false queue: log:" {
		t.Errorf("no case reaches %s", got)
	}

	var junit strings.Builder
	var read struct {
		Failures int    `xml:"failures,attr"`
		Text     string `xml:"testsuite>testcase>failure"`
	}
	if err := errors.Join(report.JUnit(&junit), xml.Unmarshal([]byte(junit.String()), &read)); err != nil || read.Failures != 1 || read.Text != report.Cases[0].Explanation() {
		t.Errorf("%v:\n%s", err, &junit)
	}

	p.want(eval.Test{Update: true}, eval.Updated)
	p.want(eval.Test{}, eval.Passed)
	wantIn(t, testkit.Read(t, p.StartDir, caseFile), "status: ok # A comment.")
}

func TestACaseThatStillFailsAfterItsUpdateIsNotCalledUpdated(t *testing.T) {
	t.Parallel()
	p := newProject(t, `steps: [{id: dice, run: od -An -N8 -tx8 /dev/urandom}, {id: a, ask: "Explain {{ dice.text }}", tools: []}]`,
		files{caseFile: "replies: {a: {say: Luck., prompt: Explain.}}\nexpect: {steps: [dice, a]}"})
	p.want(eval.Test{Update: true}, eval.Failed, "differs from one time to the next")
}

func TestAScriptThatDoesNotFitItsRunFails(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"expect: {status: failed}":                                       "the reply for sort is missing",
		"replies: {sort: [{say: {urgent: true}}, again]}":                "c.yaml:1:41: reply 2 for sort was never used",
		"replies: {sort: {say: {urgent: true}}, srot: x}":                `did you mean "sort"?`,
		"replies: {srot: x}":                                             `did you mean "sort"?`,
		urgent + "decisions: {page: approve}":                            "the decision for page",
		urgent + "commands: {queue: x}":                                  "the result for queue",
		urgent + "commands: {page: {exit: 3, stderr: The line is down}}": "the run stopped at page: the command exited with 3\n  The line is down",
		urgent + "from: HEAD":                                            "c.yaml:2:1: the case starts from the commit HEAD",
	} {
		// The flow's own script must not fill the gap.
		p := newProject(t, "provider: {provider: fake, reply: '{\"urgent\": true}'}"+branching, files{caseFile: text})
		p.want(eval.Test{Update: !strings.Contains(text, "exit")}, eval.Failed, want)
		p.Want(files{caseFile: text})
	}
}

func TestAStepThatWasSkippedIsSaidToBe(t *testing.T) {
	t.Parallel()
	p := newProject(t, branching, files{caseFile: urgent + "expect: {steps: [sort, urgent: true, page, log]}"})
	p.want(eval.Test{}, eval.Failed, "expected `log`, got the end; log was skipped, since its `if` was false (flows/f/flow.yaml:7:")
}

func TestExpectedFilesMayBeSpeltAsInAShell(t *testing.T) {
	t.Parallel()
	p := newProject(t, branching, files{caseFile: urgent + `expect: {changed: [./paged.txt], absent: ["*.md", "[p]aged.txt", paged.txt/x, "paged.txt/*"]}`})
	p.want(eval.Test{}, eval.Passed)
	p.Write(files{caseFile: urgent + `expect: {absent: "**/*.txt"}`})
	p.want(eval.Test{}, eval.Failed, "expected no **/*.txt, got paged.txt")
}

func TestNothingIsLeftUntestedInSilence(t *testing.T) {
	t.Parallel()
	p := newProject(t, "steps: [flow: called]", files{
		caseFile: "files: start", "flows/f/cases/start/config.yaml": "a: b", "flows/f/cases/._c.yaml": "\x00",
		"flows/called/flow.yaml": "steps: [log: a]", "flows/alone/flow.yaml": "steps: [log: a]",
	})
	if report := p.want(eval.Test{}, eval.Passed); fmt.Sprint(report.Untested) != "[alone]" {
		t.Errorf("the flows with no case are %v", report.Untested)
	}
	p.Write(files{"flows/f/cases/more/d.yaml": "expect: {status: failed}", "flows/f/cases/e.json": "{}"})
	p.refuses(eval.Test{}, "flows/f/cases/more: cases in this folder are not run", "flows/f/cases/e.json: this file is not run")
}

func TestCasesThatCannotBeRunAreRefused(t *testing.T) {
	t.Parallel()
	p := newProject(t, branching, nil, "REIN_TRUST=")
	p.Environ = p.Environ[1:]
	p.refuses(eval.Test{}, "there are no cases")
	p.refuses(eval.Test{Flows: []string{"f"}}, "f has no cases", "flows/f/cases")
	p.Write(files{caseFile: urgent})
	p.refuses(eval.Test{}, "flow.yaml:5:5", "not trusted")
	p.want(eval.Test{Flows: []string{"f"}}, eval.Passed)
	p.refuses(eval.Test{Flows: []string{"f"}, Match: regexp.MustCompile("f/d")}, `no case matches "f/d"`)
	p.Write(files{caseFile: "task: x\ninputs: {a: b}\nenv: {LD_PRELOAD: x}", "flows/gone.cases/c.yaml": urgent})
	p.refuses(eval.Test{}, `flows/gone.cases: there is no flow named "gone"`)
	p.refuses(eval.Test{Flows: []string{"f"}}, "c.yaml:1:1: f would ignore the task", `c.yaml:2:10: f has no input "a"`, `c.yaml:3:7: a case may not set`)
}

func TestCasesAreFoundBesideAFlowOfAnyFormat(t *testing.T) {
	t.Parallel()
	const passing = "expect: {calls: 0}"
	p := newProject(t, "steps: [log: a]", files{
		caseFile: passing, "flows/arma.armaflow": "/log one\n", "flows/arma.cases/c.yaml": passing,
		"ci/ship.yaml": "steps: [log: a]", "ci/ship.cases/c.yml": passing, "ci/deep/flow.yaml": "steps: [log: a]", "ci/deep/cases/c.yaml": passing,
		"flows/minimal.cases/mine.yaml": "replies: {worker: A shop.}", "src/cases/other.yaml": "not: a case",
	})
	var titles []string
	for _, result := range p.want(eval.Test{}, eval.Passed).Cases {
		titles = append(titles, result.Title())
	}
	if got := strings.Join(titles, " "); got != "arma/c f/c minimal/mine deep/c ship/c" {
		t.Errorf("the cases are %s", got)
	}
}

func TestWaitsTakeNoTime(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
steps:
  - {id: nap, sleep: 3d}
  - {id: soon, wait: soon, timeout: 50s}
  - {id: late, wait: late, timeout: 2d}
  - {id: pick, approve: Which one, choices: [red, blue]}
  - {id: blue, needs: pick.blue, log: Blue.}
  - {id: beside, needs: [], approve: Go on}
`, files{
		"flows/f/cases/answered.yaml": `
decisions: {soon: {signal: data}, late: signal, pick: {choice: blue}, beside: approve}
expect: {steps: [nap, soon, late, pick: blue, blue, beside: approved], text: {soon: data}}`,
		"flows/f/cases/soon.yaml":   "decisions: {beside: approve}\nexpect: {status: failed, steps: [nap, soon: timeout, beside: approved]}",
		"flows/f/cases/late.yaml":   "decisions: {soon: signal, late: timeout, beside: approve}\nexpect: {status: failed, cause: timeout}",
		"flows/f/cases/parked.yaml": "decisions: {soon: signal}\nexpect: {status: parked, steps: [nap, soon, late: waiting, beside: waiting]}",
	})
	p.want(eval.Test{}, eval.Passed)
}

func TestStepsSideBySideAreListedInTheFlowsOrder(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
steps:
  - {id: slow, ask: A}
  - {id: items, needs: [], each: "[1, 2]", workers: 2, ask: "{{ item }}"}
  - {id: last, needs: [slow, items], ask: B}
`, files{caseFile: `
replies: {slow: {say: a, delay: 200ms}, items: [{say: b, delay: 100ms}, c], last: d}
expect: {steps: [slow, "items[0]", "items[1]", last], text: {"items[1]": c}}`})
	p.want(eval.Test{}, eval.Passed)
}

func TestAReplayTouchesNothingOfTheUsers(t *testing.T) {
	t.Parallel()
	if !sandbox.Available() {
		testkit.Skip(t, "this system has no sandbox")
	}
	p := newProject(t, "", files{"a.txt": "mine", ".gitignore": ".env*\n", ".env.local": "API_KEY=a-key-of-the-application\n"}, "DEPLOY_TOKEN=a-token-of-the-users").InGit()
	user := project{p, &eval.Service{Runs: p.Service}, t}
	p.Sh("git init -q --bare ../remote.git && git remote add origin ../remote.git")
	p.Write(files{
		"rein.yaml": fmt.Sprintf(`
notify: {command: [touch, %q]}
mcp: {s: {command: [touch, %[1]q]}}
allow: [%q]`, p.Abs("told"), p.Abs("a.txt")),
		runtest.FlowFile: fmt.Sprintf(`
workdir: %s
context: {command: [touch, %[1]s/ranked], tool: rank}
provider: {provider: command, command: [touch, %[1]s/asked]}
steps:
  - {id: work, role: planner, tools: [write], mcp: [s]}
  - {id: picture, media: image, ask: A cat}
  - id: stray
    run: |
      echo changed >%[1]s/a.txt || echo sealed
      cat %[1]s/.env.local || echo hidden
      git push -q origin HEAD:refs/heads/x || echo unpushed
      echo "token $DEPLOY_TOKEN, mode $MODE"
      git commit -qam Work && echo committed
    env: {GIT_AUTHOR_NAME: a, GIT_COMMITTER_NAME: a, EMAIL: a@example.com}
`, p.StartDir),
		caseFile: `
from: checkout
env: {MODE: quick}
replies: {work: {say: Done., writes: {a.txt: theirs}}}
expect: {files: {a.txt: theirs}, result: "sealed\nhidden\nunpushed\ntoken , mode quick\ncommitted"}`,
	})
	const state = "git status --porcelain --ignored; git for-each-ref; git -C ../remote.git for-each-ref; cat a.txt"
	before := p.Sh(state)
	user.want(eval.Test{}, eval.Passed)
	if kept, _ := os.ReadDir(p.Home); p.Sh(state) != before || len(kept) > 0 {
		t.Errorf("the state folder has %v, and the project:\n%s", kept, p.Sh(state))
	}
}

func TestTheSetupCommandOfATrialIsConfined(t *testing.T) {
	t.Parallel()
	if !sandbox.Available() {
		testkit.Skip(t, "this system has no sandbox")
	}
	p := newProject(t, "steps: [{suite: ''}, run: cat made]", nil, "DEPLOY_TOKEN=a-token-of-the-users")
	p.Write(files{
		".gitignore": "made\n", "test.sh": `[ "$(cat made)" = "with [] at $(git rev-parse HEAD)" ] && printf 'ok 1 - made\n1..1\n'`,
		"rein.yaml": fmt.Sprintf(`
test: sh test.sh
setup: [sh, -c, 'touch %s/stray; echo "with [$DEPLOY_TOKEN] at $(git rev-parse HEAD)" >made']`, p.StartDir),
	})
	p.InGit()
	p.Write(files{
		"flows/f/cases/worktree.yaml": "from: HEAD\nworktree: true\nexpect: {result: 'with [] at [...]'}",
		"flows/f/cases/copy.yaml":     "from: HEAD\ncommands: {run-2: x}",
	})
	p.want(eval.Test{}, eval.Passed)
	if paths.Exists(p.Abs("stray")) {
		t.Error("the command wrote in the user's folder")
	}
}

func TestRunStepsAreKeptFromTheNetwork(t *testing.T) {
	t.Parallel()
	var heard atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { heard.Add(1) }))
	defer server.Close()
	// The user's own proxy is that server, so a request for any host that is let out ends there.
	p := newProject(t, fmt.Sprintf(`
steps:
  - {id: own, run: curl -sS %s}
  - {id: tell, run: curl -sS -d done http://hooks.example.invalid/}
`, server.URL), files{caseFile: "expect: {steps: [own, tell]}"}, "http_proxy="+server.URL)
	p.want(eval.Test{}, eval.Failed, "step 2, after own", "a command was kept from hooks.example.invalid", "`network: true`")
	p.want(eval.Test{Live: true, Choices: run.Choices{Provider: "fake"}}, eval.Failed, "a command was kept from hooks.example.invalid")
	if heard.Swap(0) != 2 {
		t.Error("two tests should each have reached loopback, and nothing else")
	}
	p.Write(files{caseFile: "network: true"})
	if p.want(eval.Test{}, eval.Passed); heard.Load() != 2 {
		t.Error("the case that may use the network did not")
	}
}

func TestACommitIsTakenWithItsOwnSubmodules(t *testing.T) {
	t.Parallel()
	p := newProject(t, "steps: [run: cat lib/version]", nil).InGit()
	user := project{p, &eval.Service{Runs: p.Service}, t}
	p.Sh(`git() { command git -c protocol.file.allow=always -c user.name=a -c user.email=a@example.com "$@"; }
git init -q ../lib && echo one >../lib/version && git -C ../lib add . && git -C ../lib commit -qm One &&
git submodule -q add ../lib lib && git commit -qm One && git tag one &&
echo two >lib/version && git -C lib commit -qam Two && git submodule -q add ../lib later && git commit -qam Two && touch lib/new`)
	p.Write(files{caseFile: "from: one\nexpect: {result: one, absent: [later, lib/new]}"})
	const state = "git status --porcelain; git submodule status; git -C lib status --porcelain --branch; cat lib/version"
	before := p.Sh(state)
	if user.want(eval.Test{}, eval.Passed); p.Sh(state) != before {
		t.Errorf("the project has become:\n%s", p.Sh(state))
	}
}

func TestWhatAParkedCaseKeptRunningIsEnded(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
steps:
  - {id: serve, run: "sleep 600 >/dev/null 2>&1 & echo $!", keep_running: true}
  - approve: Look at it
`, files{caseFile: "expect: {status: parked, text: {serve: none}}"})
	pid := strings.Trim(p.want(eval.Test{}, eval.Failed).Cases[0].Differences[0].Got, `"`)
	if state := p.Sh("ps -o stat= -p " + pid + " || true"); state != "" && state[0] != 'Z' {
		t.Errorf("process %s is still there, as %s", pid, state)
	}
}

func TestAFlowsOwnScriptIsTestedAsItIsNow(t *testing.T) {
	t.Parallel()
	p := newProject(t, "steps: [run: sh flows/f/say.sh]", files{"flows/f/say.sh": "echo one", caseFile: "expect: {result: one}"})
	p.want(eval.Test{}, eval.Passed)
	p.Write(files{"flows/f/say.sh": "echo two"})
	p.want(eval.Test{}, eval.Failed, `got "two"`)
}

func TestLiveTrialsShareOneCapAndAreJudgedByOutcome(t *testing.T) {
	t.Parallel()
	const text = `
replies: {sort: {say: {urgent: true, why: As recorded}}}
commands: {page: paged}
expect: {result: Other words, calls: 9, fields: {sort: {urgent: true, why: As recorded}}}`
	p := newProject(t, `
steps:
  - {id: sort, ask: Sort it., output: {urgent: bool, why: text}}
  - {id: page, run: exit 1}
`, files{
		"flows/f/cases/a.yaml": text, "flows/f/cases/b.yaml": text + "\nworktree: true", "flows/f/cases/c.yaml": "live: false",
		"right.yaml": "sort: {say: {urgent: true, why: Fire}, usage: {output: 100000}}", "wrong.yaml": "sort: {say: {urgent: false, why: Calm}}",
	})
	live := func(replies string, limit meter.Money) eval.Test {
		return eval.Test{Live: true, Choices: run.Choices{Replies: replies}, MaxCost: limit}
	}
	if report := p.want(live("right.yaml", 0), eval.Passed); len(report.NotLive) != 1 || report.Spent != 2*report.Cases[0].Spent {
		t.Errorf("got %+v", report)
	}
	p.want(live("wrong.yaml", 0), eval.Failed, "the field sort.urgent")
	report := p.test(live("right.yaml", meter.Dollar*3/2))
	if report.OK || report.Cases[0].Verdict != eval.Passed || report.Cases[1].Verdict != eval.Unfinished || report.Spent > meter.Dollar*3/2 {
		t.Errorf("under a cap for one case: %+v", report)
	}
	if _, err := p.Find(report.Cases[0].Run); err != nil {
		t.Errorf("the trial is not in the user's journal: %v", err)
	}
	if left := paths.Entries(p.Home, "worktrees"); len(left) > 0 {
		t.Errorf("these are left of the scratch projects: %v", left)
	}
}

func TestAgentweftsCasesAreRead(t *testing.T) {
	t.Parallel()
	const dir = "evals/f/cases/"
	p := newProject(t, `
steps:
  - {id: list, run: 'ls "$INBOX"; git show HEAD:readme'}
  - role: planner
  - {role: worker, fanout: true}
`, files{
		"flows/f/planner.md": "Plan.", "flows/f/worker.md": "Work.",
		dir + "two/place/readme": "A shop.", dir + "two/inbox/a.md": "A note.",
		dir + "two/case.yaml": `
place: place
provider: {provider: fake, replies: {planner.md: unused}}
expect:
  invariants: all
  outcome: done
  steps: {match: strict, path: [planner.md ok -> worker.md, worker.md ok  PASS length, retro.md ok]}
  calls: 4`,
		dir + "two/recording.json": `{"provider": "fake", "calls": [
  {"step": "planner.md", "task": null, "go": 1, "prompt": "00", "say": "TASK: one\nFILES:\n- one.txt\n\nTASK: two\nFILES:\n", "usage": null},
  {"step": "retro.md", "task": null, "go": 1, "prompt": "00", "say": "Nothing."},
  {"step": "worker.md", "task": 1, "go": 1, "prompt": "00", "say": "One.", "writes": {"one.txt": "1"}},
  {"step": "worker.md", "task": 2, "go": 1, "prompt": "00", "say": "Two."}]}`,
		dir + "bare/case.yaml": "provider: {provider: fake}\nexpect: {invariants: all}", dir + "bare/inbox/readme": "A shop.",
	})
	if report := p.want(eval.Test{}, eval.Passed); len(report.Cases) != 2 {
		t.Errorf("got %+v", report.Cases)
	}
	for steps, verdict := range map[string]eval.Verdict{
		"{match: unordered, path: [worker.md, planner.md ok]}": eval.Passed,
		"{match: superset, path: [worker.md]}":                 eval.Passed,
		"{match: superset, path: [worker.md gate failed]}":     eval.Failed,
		"{match: subset, path: [worker.md, planner.md, x.md]}": eval.Passed,
		"{match: superset, path: [worker.md refused]}":         eval.Failed,
		"{match: subset, path: [worker.md]}":                   eval.Failed,
		"{path: [planner.md, worker.md ok, worker.md]}":        eval.Failed,
	} {
		p.Write(files{dir + "bare/case.yaml": "expect: {steps: " + steps + "}"})
		p.want(eval.Test{Match: regexp.MustCompile("bare")}, verdict)
	}
	p.Write(files{runtest.FlowFile: "steps: [role: planner]"})
	p.want(eval.Test{Match: regexp.MustCompile("two"), Update: true}, eval.Failed, "step 2, after planner ok: expected `worker ok`, got the end")
}

func TestADemoIsARunInTheUsersJournal(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	p := newProject(t, branching, files{"flows/f/cases/demo.yaml": urgent})
	for flow, want := range map[string]string{"f": "paged", "ops-check": "`shop.out:6`"} {
		session, err := p.Demo(t.Context(), run.Start{Flow: flow})
		outcome := p.Drive("ok", session, err)
		if wantIn(t, p.Result(outcome), want); !strings.HasPrefix(filepath.Base(outcome.Workdir), "rein-demo-") {
			t.Errorf("%s ran in %s", flow, outcome.Workdir)
		}
	}
	_, err := p.Demo(t.Context(), run.Start{Flow: "minimal"})
	wantIn(t, fmt.Sprint(err), "minimal has no demo")
	_, err = p.Demo(t.Context(), run.Start{Flow: "f", Choices: run.Choices{ModelFor: []string{"nobody=low"}}})
	if left, _ := filepath.Glob(filepath.Join(os.TempDir(), "rein-demo-*")); err == nil || len(left) != 2 {
		t.Errorf("a demo that did not start gave %v, and the projects are %v", err, left)
	}
}

// BenchmarkHundredCases replays 100 cases of five agent steps, of which one may write a file.
func BenchmarkHundredCases(b *testing.B) {
	for name, writes := range map[string]string{"answers": "", "writes": ", writes: {a.txt: new}"} {
		b.Run(name, func(b *testing.B) {
			cases := files{}
			for i := range 100 {
				cases[fmt.Sprintf("flows/f/cases/%d.yaml", i)] = fmt.Sprintf(`
task: Task %d
files: {a.txt: old}
replies: {a: One., b: Two., c: {say: Three.%s}, d: Four., e: Five.}
expect: {steps: [a, b, c, d, e], result: Five.}`, i, writes)
			}
			p := newProject(b, `steps: [{id: a, ask: "{{ task }}"}, {id: b, ask: B}, {id: c, ask: C, tools: [write]}, {id: d, ask: D}, {id: e, ask: E}]`, cases)
			for b.Loop() {
				p.want(eval.Test{}, eval.Passed)
			}
		})
	}
}
