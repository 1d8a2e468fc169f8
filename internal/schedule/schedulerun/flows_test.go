package schedulerun_test

import (
	"fmt"
	"testing"

	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/schedule"
	"rein/internal/schedule/schedulerun"
)

const ticking = "cron: 0 * * * *\nsteps: [{run: echo tick >>ticks}]"

func TestScheduledFlowsShareTheDailyCap(t *testing.T) {
	const asking = "cron: 0 * * * *\nprovider: fake\nmax_cost: 2\nsteps: [{ask: '{{ task }}'}, {approve: Go on}]"
	p := newProject(t, map[string]string{
		"rein.yaml": "daily_cap: 3", "flows/a/flow.yaml": asking, "flows/b/flow.yaml": asking, "flows/c/flow.yaml": asking,
		".gitignore":           "ticks", // a tick beside a waiting approval would have it asked again
		"flows/free/flow.yaml": ticking,
		"flows/rest/flow.yaml": "cron: 0 * * * 1-7\nschedule: sunday\nsteps: [{run: 'true'}]",
	})
	p.must(p.jobs.Enable(t.Context(), []string{"a", "b", "c"}, run.Start{Task: new("Think")}))
	p.enable("free", "rest")
	slots := p.fire(1, 0)
	second := p.account(slots["b"])
	if second.MaxCost != meter.Dollar || slots["c"].Skipped != schedule.OverCap || slots["rest"].Skipped != schedule.NotDue || p.read("ticks") != "tick\n" {
		t.Fatalf("b has a cap of %s, and the slots are %+v", second.MaxCost, slots)
	}
	delivery, err := p.runs.Decide(t.Context(), run.Decision{Run: slots["a"].Run, Approve: true})
	p.must(nil, err)
	p.must(delivery.Session.Drive(t.Context(), nil))
	p.write("flows/free/flow.yaml", "cron: 30 * * * *\nsteps: [{run: echo tock >>ticks}]")
	if slots = p.fire(2, 0); slots["b"].Skipped != schedule.Parked || slots["c"].Run == "" || slots["c"].Cap >= 2*meter.Dollar {
		t.Errorf("got %+v", slots)
	}
	if p.fire(2, 30); p.read("ticks") != "tick\ntock\n" {
		t.Errorf("after its cron was edited, the flow left %q", p.read("ticks"))
	}
	p.wantIn("the reason", p.job("b").LastSkip.Detail, "is parked")
}

func TestJobsAreEnabledAllOrNoneAndOnlyByAPerson(t *testing.T) {
	p := newProject(t, map[string]string{
		"flows/tick/flow.yaml": ticking, "flows/think/flow.yaml": "cron: 0 * * * *\nsteps: [{ask: '{{ task }}'}]", "flows/untimed/flow.yaml": "steps: [{log: hello}]",
	})
	p.scaffold("shop", bakeryJob)
	for name, says := range map[string]string{
		"think": "needs a task", "untimed": "has no times", "tikc": `did you mean "tick"`, "nothing-like-it": "`rein schedule` lists",
	} {
		p.wantIn("the refusal of "+name, p.refusal(run.Start{}, "tick", name), says)
	}
	p.wantIn("the refusal", p.refusal(run.Start{Task: new("Rest")}, "shop"), "has its message and folder from its recipe")
	p.wantIn("the refusal", p.asAgent().refusal(run.Start{}, "tick"), "only a person")
	_, err := p.asAgent().jobs.Scheduler(schedulerun.News{})
	p.wantIn("the refusal", fmt.Sprint(err), "only a person")
	if p.dryRun().enable("tick"); p.job("tick").Enabled {
		t.Error("a refusal or a dry run enabled the job")
	}
	p.enable("tick")
	if p.must(p.dryRun().jobs.Disable(t.Context(), []string{"tick"})); !p.job("tick").Enabled {
		t.Error("a dry run disabled the job")
	}
	if p.must(p.jobs.Disable(t.Context(), []string{"tick", "shop"})); len(p.fire(1, 0)) > 0 || len(p.job("tick").Next) != 3 {
		t.Errorf("disabled, it fired, or its next times are %v", p.job("tick").Next)
	}
}

func TestTheTriggersOfOtherFormatsFire(t *testing.T) {
	p := newProject(t, map[string]string{
		".arma/flows/text.armaflow":       "/trigger cron \"0 * * * *\"\n/spawn scribe \"Write.\"\n",
		".arma/flows/drawn.armaflow.json": `{"name": "drawn", "trigger": {"type": "cron", "cron": "0 * * * *"}, "nodes": [{"id": "a", "type": "spawn", "config": {"agentName": "scribe", "task": "Write."}}], "edges": []}`,
		"flows/menu.workflow.json": `{"id": "menu", "nodes": [{"id": "idea", "type": "llm", "config": {"promptTemplate": "A bun"}}], "triggers": [
			{"kind": "cron", "id": "on", "expr": "0 1 * * *", "tz": "UTC"}, {"kind": "cron", "id": "off", "expr": "0 2 * * *", "tz": "UTC", "enabled": false}]}`,
	})
	ids := []string{"text", "drawn", "menu"}
	p.must(p.jobs.Enable(t.Context(), ids, run.Start{MaxCost: meter.Dollar}))
	slots := p.fire(1, 0)
	for _, id := range ids {
		if last := p.job(id).LastRun; last == nil || last.Status != "ok" {
			t.Errorf("the slot of %s is %+v, and its last run %+v", id, slots[id], last)
		}
	}
	if slot := p.fire(2, 0)["menu"]; slot.Run != "" {
		t.Error("a disabled trigger fired")
	}
}
