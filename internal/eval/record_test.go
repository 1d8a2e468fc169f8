package eval_test

import (
	"fmt"
	"strings"
	"testing"

	"rein/internal/engine"
	"rein/internal/eval"
	"rein/internal/run"
	"rein/internal/run/runtest"
	"rein/internal/testkit"
)

// record makes a case of the last run, which must pass at once, and returns its text.
func (p project) record() (*eval.Recorded, string) {
	p.t.Helper()
	recorded, err := p.Record(p.t.Context(), "last", "")
	if err != nil {
		p.t.Fatal(err)
	}
	text := testkit.Read(p.t, p.StartDir, recorded.File)
	if recorded.Verdict != eval.Passed {
		p.t.Fatalf("the case is %s:\n%s\n%s", recorded.Verdict, recorded.Explanation(), text)
	}
	return recorded, text
}

func TestARecordingHoldsAFlowToItsPathAndPrompts(t *testing.T) {
	t.Parallel()
	const flow = `
steps:
  - {id: write, ask: "Write of {{ task }}.", gates: [{gate: regex, pattern: Good}], repair: 1}
  - {id: ask, approve: Send it, on_redo: write}
  - {id: hear, wait: sent}
  - {id: send, run: 'echo "sent by $$ from $PWD on $(date +%F)" | tee sent.txt'}
`
	p := newProject(t, flow, files{"notes.txt": "A note.\n", runtest.RepliesFile: "write: [{error: 529}, {error: usage limit reached}, Bad., Good., Good and short.]"})
	p.Run(engine.RunParked, run.Start{Task: new("the shop, in brief")})
	if _, err := p.Record(t.Context(), "last", ""); !strings.Contains(fmt.Sprint(err), "rein resume") {
		t.Errorf("a run in an outage gave %v", err)
	}
	p.CarryOn(engine.RunParked, run.Resume{})
	delivery, err := p.Decide(t.Context(), run.Decision{Run: "last", Note: "Too long."})
	p.Drive(engine.RunParked, delivery.Session, err)
	p.Approve(engine.RunParked, "")
	delivery, err = p.Signal(t.Context(), run.Signal{Run: "last", Event: "sent"})
	p.Drive(engine.RunOK, delivery.Session, err)

	recorded, text := p.record()
	wantIn(t, recorded.File, "flows/f/cases/the-shop-in-brief.yaml")
	wantIn(t, text, "notes.txt: |", "- reject: Too long.", "- write: gate failed", "sent by [...] from [project folder] on [...]")
	if _, err := p.Record(t.Context(), "last", "the-shop-in-brief"); !strings.Contains(fmt.Sprint(err), "already") {
		t.Errorf("a name that is taken gave %v", err)
	}

	p.Write(files{runtest.FlowFile: strings.Replace(flow, "Write of", "Tell of", 1)})
	p.want(eval.Test{}, eval.Stale, "the prompt of write has changed", "-Write of the shop", "+Tell of the shop")
	p.want(eval.Test{Update: true}, eval.Updated)
	p.want(eval.Test{}, eval.Passed)
	p.Write(files{runtest.FlowFile: strings.Replace(flow, "sent by", "lost by", 1)})
	p.want(eval.Test{}, eval.Failed, "the result", "the file sent.txt")
	p.Write(files{runtest.FlowFile: strings.Replace(flow, "pattern: Good", "pattern: d", 1)})
	p.want(eval.Test{}, eval.Failed, "the first step: expected `write: gate failed`, got `write`")
}

func TestARecordingNamesItsCommitAndHoldsNoSecret(t *testing.T) {
	t.Parallel()
	const secret = "a-token-of-the-users-0123"
	p := newProject(t, `
steps:
  - {id: work, ask: "{{ task }}", tools: [write, shell]}
  - {id: check, run: './new.sh; cat deps/lib notes.txt link; tail -n 1 big.txt; od -An -tx1 logo.bin; test ! -e gone.txt'}
`, files{"gone.txt": "x", ".gitignore": "deps/\n", "deps/lib": "installed\n", "untouched.txt": "Not for a case."}, "DEPLOY_TOKEN="+secret)
	p.Sh("seq 5000 >big.txt")
	p.InGit()
	began := p.Sh("echo uncommitted >notes.txt; git rev-parse HEAD")
	p.Write(files{runtest.RepliesFile: fmt.Sprintf(`
work:
  say: I used %s in %s/src.
  deletes: [gone.txt]
  writes: {new.sh: "#!/bin/sh\necho new\n", conf.txt: "token %[1]s in %[3]s/x"}
  executable: [new.sh]
  binary: {logo.bin: AP8=}
  patch: |
    diff --git a/big.txt b/big.txt
    --- a/big.txt
    +++ b/big.txt
    @@ -4999,2 +4999,2 @@
     4999
    -5000
    +the end
    diff --git a/link b/link
    new file mode 120000
    --- /dev/null
    +++ b/link
    @@ -0,0 +1 @@
    +notes.txt
    \ No newline at end of file
`, secret, p.StartDir, p.Getenv("HOME"))})
	p.Run(engine.RunOK, run.Start{Task: new("Use " + secret)})
	p.Sh("sleep 1; git add -A; git commit -qm Later; echo since >since.txt")

	_, text := p.record()
	wantIn(t, text, "from: ", began, "[redacted DEPLOY_TOKEN] in [project folder]/src", "[home folder]/x", "+the end", "installed\n    uncommitted\n    uncommitted\n    the end\n     00 ff")
	for _, unwanted := range []string{secret, p.StartDir, p.Getenv("HOME"), "Not for a case", "2500", "since"} {
		if strings.Contains(text, unwanted) {
			t.Errorf("the case has %q:\n%s", unwanted, text)
		}
	}
}

func TestARecordingQuotesAllOfAPromptButALongInput(t *testing.T) {
	t.Parallel()
	own := "--- rules ---\n" + strings.Repeat("A rule.\n", 30) + "The middle rule.\n" + strings.Repeat("A rule.\n", 30)
	p := newProject(t, "steps: [run: seq 1000, role: reader]", files{"flows/f/reader.md": own})
	p.Run(engine.RunOK, run.Start{})
	if _, text := p.record(); !strings.Contains(text, "The middle rule.") || strings.Contains(text, "500\n") {
		t.Errorf("the case is:\n%s", text)
	}
}

func TestARunOfJobsWithAFencedAgentIsRecorded(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
steps:
  - {id: work, each: "[1, 2, 3]", workers: 3, keep_going: true, worktree: true, ask: "Do {{ item }}.", tools: [write], writes: ["*.txt"]}
`, files{runtest.RepliesFile: "work: [{say: A., writes: {a.txt: a}}, {say: B., writes: {b.sh: b}}, {error: the key is wrong}]"})
	p.InGit()
	p.Run(engine.RunOK, run.Start{})
	_, text := p.record()
	wantIn(t, text, "- work[0]\n    - work[1]: fence\n    - work[2]: ", "changed:\n    - a.txt\n")
}

func TestARecordingGivesTheResultOfACommandThatNeedsAKey(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
steps:
  - {id: build, run: echo built}
  - {id: deploy, run: 'test -n "$DEPLOY_TOKEN" && echo deployed'}
`, nil, "DEPLOY_TOKEN=a-token-of-the-users-0123")
	p.Run(engine.RunOK, run.Start{})
	recorded, text := p.record()
	wantIn(t, text, "commands:\n  deploy: ")
	wantIn(t, fmt.Sprint(recorded.Notes), "deploy did not do in a test as in the run")
}

func TestARecordingHoldsAMediaStepToItsPrompt(t *testing.T) {
	t.Parallel()
	p := newProject(t, "steps: [{id: picture, media: image, ask: A cat}]", nil)
	p.Run(engine.RunOK, run.Start{Choices: run.Choices{Provider: "fake"}})
	p.record()
	p.Write(files{runtest.FlowFile: "steps: [{id: picture, media: image, ask: A dog}]"})
	p.want(eval.Test{}, eval.Stale, "-A cat", "+A dog")
}

func TestARunOfALibraryFlowOnABranchIsRecorded(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", files{
		"greet.sh": "greet() { echo helo; }\n", "rein.yaml": "test: sh tests/run.sh\n",
		"tests/run.sh": `. ./greet.sh; for t in tests/*_test.sh; do [ ! -e "$t" ] || . "./$t" || exit 1; done`,
		runtest.RepliesFile: `
tester: {say: Tested., writes: {tests/greet_test.sh: '[ "$(greet)" = hello ]'}}
patcher: {say: Spelt., writes: {greet.sh: 'greet() { echo hello; }'}}`,
	})
	p.InGit()
	session, err := p.Start(t.Context(), run.Start{
		Flow: "fix-with-test", Task: new("greet is misspelt"), Worktree: true, Choices: run.Choices{Replies: runtest.RepliesFile},
	})
	p.Drive(engine.RunOK, session, err)
	recorded, text := p.record()
	wantIn(t, recorded.File, "flows/fix-with-test.cases/greet-is-misspelt.yaml")
	wantIn(t, text, "worktree: true", "changed:\n    - greet.sh\n    - tests/greet_test.sh")
	if strings.Contains(text, "commands:") {
		t.Errorf("the tests did not really run:\n%s", text)
	}
}
