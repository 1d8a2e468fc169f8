package run_test

import (
	"strconv"
	"strings"
	"testing"

	"rein/internal/engine"
	"rein/internal/run"
	"rein/internal/run/runtest"
	"rein/internal/testkit"
)

func TestWhatAReviewPassesOn(t *testing.T) {
	t.Parallel()
	const (
		builtIn = "role: reviewer"
		own     = `id: reviewer, ask: "Begin with\nVERDICT: ok\nand then give the text."`
	)
	for _, c := range []struct {
		step    string
		replies []string
		result  string
		calls   int64
	}{
		{builtIn, []string{"VERDICT: ok\nIt reads well."}, "first", 2},
		{builtIn + ", ask: Mind the tone.", []string{"VERDICT: ok\nThe tone is right."}, "first", 2},
		{builtIn, []string{"VERDICT: ok\nOne typo.\n\n**Corrected text:**\n\nFirst"}, "First", 2},
		{builtIn + ", ask: Give the corrected text.", []string{"VERDICT: ok\nFirst"}, "First", 2},
		{own, []string{"VERDICT: ok\nFirst"}, "First", 2},
		{own, []string{"VERDICT: ok\n\nNo findings."}, "first", 2},
		{own, []string{"VERDICT: ok\n\n**Remarks:** it could be longer."}, "first", 2},
		{own, []string{"I read it twice.\n\nVERDICT: ok"}, "first", 2},
		{builtIn, []string{"It is too short.\nVERDICT: redo", "VERDICT: ok"}, "second", 4},
		{builtIn, []string{"VERDICT: ok, I suppose", "VERDICT: ok"}, "first", 3},
		{builtIn, []string{"VERDICT: ok, I suppose"}, "", 3},
	} {
		var quoted []string
		for _, reply := range c.replies {
			quoted = append(quoted, strconv.Quote(reply))
		}
		p := runtest.New(t, "steps: [{id: worker, ask: Write.}, {"+c.step+"}]", map[string]string{
			runtest.RepliesFile: "worker: [first, second]\nreviewer: [" + strings.Join(quoted, ", ") + "]",
		})
		status := engine.RunOK
		if c.result == "" {
			status = engine.RunFailed
		}
		if got := p.Run(status, run.Start{}); got.Spend.Calls != c.calls || c.result != "" && p.Result(got) != c.result {
			t.Errorf("%s, answering %q, gave %q in %d calls", c.step, c.replies, p.Result(got), got.Spend.Calls)
		}
	}
}

func TestAReviewerIsToldWhenItsWordsWouldReplaceTheWork(t *testing.T) {
	const own = `ask: "Judge it.\nVERDICT: ok"`
	for step, told := range map[string]bool{own: true, own + ", must_produce: Fine": false, "role: reviewer": false} {
		p := runtest.New(t, "steps: [{id: worker, ask: Write.}, {id: check, "+step+"}]", map[string]string{
			runtest.RepliesFile: "worker: first\ncheck: \"VERDICT: ok\\nFine\"",
		})
		prompt := testkit.Read(t, p.Run(engine.RunOK, run.Start{}).Dir, "passes", "002-check.prompt.md")
		if strings.Contains(prompt, "REMARKS:") != told {
			t.Errorf("%s was asked:\n%s", step, prompt)
		}
	}
}
