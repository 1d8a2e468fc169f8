package record_test

import (
	"strings"
	"testing"

	"rein/internal/engine"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/run/record"
	"rein/internal/run/runtest"
	"rein/internal/testkit"
)

func commands(r *record.Report) string {
	var all []string
	for _, next := range r.Next {
		all = append(all, strings.ReplaceAll(next.Command, r.ID, "RUN"))
	}
	return strings.Join(all, "; ")
}

func TestAReportSuggestsWhatCanBeDoneNext(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		`steps: [{id: ok, approve: "Go?"}]`:      "rein approve RUN ok; rein reject RUN ok",
		`steps: [{id: news, wait: "good news"}]`: "rein signal RUN 'good news'",
	} {
		if got := commands(runtest.New(t, text, nil).Run(engine.RunParked, run.Start{}).Report); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func TestTheSuggestedCapIsEnoughToGoOn(t *testing.T) {
	t.Parallel()
	const dear = `work: {say: done, model: claude-sonnet-5-5, usage: {output: 100000}}`
	p := runtest.New(t, `steps: [{id: work, ask: "Do {{ item }}.", each: 1..4, workers: 1}]`, map[string]string{runtest.RepliesFile: dear})
	stopped := p.Run(engine.RunOverBudget, run.Start{MaxCost: 5 * meter.Dollar / 2})
	if got := commands(stopped.Report); got != "rein resume RUN --max-cost 5" {
		t.Fatalf("it suggests %s", got)
	}
	if done := p.CarryOn(engine.RunOK, run.Resume{MaxCost: 5 * meter.Dollar}); done.Spend.OutputTokens != 400_000 {
		t.Errorf("the spend is %+v", done.Spend)
	}
}

func TestAnEditOfAStepsOutputFileIsPassedOn(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `steps: [{id: draft, run: printf rough}, {run: grep polished}]`, nil)
	dir := p.Run(engine.RunFailed, run.Start{}).Dir
	if got := testkit.Read(t, dir, record.OutputFile("draft")); got != "rough" {
		t.Fatalf("the step's file has %q", got)
	}
	testkit.Write(t, dir, map[string]string{record.OutputFile("draft"): "polished\n"})
	if got := p.Result(p.CarryOn(engine.RunOK, run.Resume{})); got != "polished\n" {
		t.Errorf("the result is %q", got)
	}
}

func TestACostThatIsNotExactIsNeverABareFigure(t *testing.T) {
	t.Parallel()
	exact := record.Spend{USD: meter.Dollar}.Cost()
	estimated := record.Spend{USD: meter.Dollar, Estimated: true}.Cost()
	unpriced := record.Spend{USD: meter.Dollar, Unpriced: []string{"new-model"}}.Cost()
	if exact != "$1.00" || estimated != "~$1.00" || unpriced == exact {
		t.Errorf("the costs read %q, %q and %q", exact, estimated, unpriced)
	}
}
