package step_test

import (
	"cmp"
	"strings"
	"testing"

	"rein/internal/engine"
	"rein/internal/run"
	"rein/internal/run/runtest"
)

type files = map[string]string

func TestEachKindOfStepPassesOnWhatItShould(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ steps, replies, want string }{
		"a command reads its input": {steps: `[{run: printf ab}, {run: tr a-z A-Z}]`, want: "AB"},
		"a write saves its input":   {steps: `[{run: printf ab}, {write: out/f.txt}, {run: cat out/f.txt}]`, want: "ab"},
		"a skipped step is a pipe":  {steps: `[{run: printf ab}, {run: printf no, if: "1 > 2"}, {run: cat}]`, want: "ab"},
		"a field keeps its type":    {steps: `[{id: a, run: [echo, '{"n": 2}'], output: {n: number}}, {run: printf yes, if: a.n + 1 == 3}]`, want: "yes"},
		"a handled failure goes on": {steps: `[{id: a, run: exit 3}, {needs: [a.failed], run: printf saved}]`, want: "saved"},
		"a model's text is not code": {
			steps:   `[{id: a, ask: Say.}, {run: "printf %s {{ a.text }}"}]`,
			replies: `a: "$(echo run); {{ task }}"`, want: "$(echo run); {{ task }}",
		},
		"a repair follows a failed gate": {
			steps:   `[{id: a, ask: Say., repair: 1, gates: [{gate: regex, pattern: right}]}]`,
			replies: `a: [wrong, right]`, want: "right",
		},
		"a redo sends the work back": {
			steps:   `[{id: a, ask: Say.}, {role: reviewer, tools: [read], on_redo: a}]`,
			replies: `{a: [first, second], reviewer: ["VERDICT: redo\nno", "VERDICT: ok"]}`, want: "second",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := runtest.New(t, "steps: "+c.steps, files{runtest.RepliesFile: cmp.Or(c.replies, "{}")})
			if got := p.Result(p.Run(engine.RunOK, run.Start{})); got != c.want {
				t.Errorf("the result is %q, want %q", got, c.want)
			}
		})
	}
}

func TestAStepThatFailsGivesItsCause(t *testing.T) {
	t.Parallel()
	const writes = `a: {say: done, writes: {kept.txt: changed}}`
	for name, c := range map[string]struct{ step, cause, says string }{
		"an exit code":         {`{id: a, run: echo sorry >&2; exit 3}`, "command failed", "sorry"},
		"a gate":               {`{id: a, ask: Say., gates: [{gate: regex, pattern: absent}]}`, "gate failed", "absent"},
		"a protected file":     {`{id: a, ask: Say., protect: [kept.txt]}`, "fence", "kept.txt"},
		"a file outside scope": {`{id: a, ask: Say., writes: src/}`, "fence", "kept.txt"},
		"a fail step":          {`{id: a, fail: not today}`, "fail step", "not today"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := runtest.New(t, "steps: ["+c.step+"]", files{runtest.RepliesFile: writes, "kept.txt": "kept"})
			failed := p.Run(engine.RunFailed, run.Start{})
			if string(*failed.Cause) != c.cause || failed.At != "a" || !strings.Contains(failed.Message, c.says) {
				t.Errorf("it stopped at %s for %s: %s", failed.At, *failed.Cause, failed.Message)
			}
		})
	}
}
