package view

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"rein/internal/app/flows"
	"rein/internal/engine"
	"rein/internal/flow/timetable"
	"rein/internal/journal"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/run/runtest"
	"rein/internal/schedule"
	"rein/internal/schedule/schedulerun"
	"rein/internal/testkit"
)

// steady takes out the times and ids, which differ between any two runs, and what depends on a prompt's length.
func steady(page string) string {
	const took = `(\d+\.\ds|\d+s|\d+m\d\ds)`
	for _, r := range [][2]string{
		{`~\$[\d.]+`, "~COST"},
		{`\d+ tokens in`, "N tokens in"},
		{`f-\d{8}-\d{6}-\w+`, "RUN"},
		{`\d{4}-\d\d-\d\d \d\d:\d\d|\b\d+:\d\d\b`, "TIME"},
		{`(?m) after ` + took + `| \(` + took + `\)|\b` + took + `, |(, | +)` + took + `$`, ""},
		{`, ` + took + `\)`, ")"},
	} {
		page = regexp.MustCompile(r[0]).ReplaceAllString(page, r[1])
	}
	return page
}

func TestARunIsShownFromItsPlanToItsRecord(t *testing.T) {
	t.Parallel()
	for status, flow := range map[engine.RunStatus]string{
		engine.RunParked: `description: Bake a loaf
inputs: {flour: {default: rye, description: What to bake with}}
max_cost: 2
steps:
  - {id: bake, ask: "Bake with {{ inputs.flour }}.", tools: [read, write], repair: 1, gates: [{gate: regex, pattern: risen}]}
  - {id: taste, approve: "Sell it?", choices: [whole, sliced], show: "{{ bake.text }}"}`,
		engine.RunFailed: `steps:
  - {log: Heating}
  - {id: oven, run: "sleep 0.1; seq 30; exit 3", retries: 0}
  - {id: serve, log: Done}`,
	} {
		t.Run(string(status), func(t *testing.T) {
			t.Parallel()
			project := runtest.New(t, flow, nil)
			if status == engine.RunParked {
				const replies = `bake: [{say: It is flat., writes: {loaf.md: "flat\n"}}, {say: It has risen., writes: {loaf.md: "tall\n"}}]`
				testkit.Write(t, project.StartDir, map[string]string{runtest.RepliesFile: replies})
			}
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			page := printed(func(p *Printer) {
				plan, err := (&flows.Service{Runs: project.Service}).Plan(run.Start{Flow: "f", Choices: run.Choices{Provider: "fake"}})
				must(err)
				p.Plan(plan)
				p.Line("\n== the run")
				session, err := project.Begin(run.Start{})
				must(err)
				p.Notice(session.Notice)
				outcome, err := session.Drive(t.Context(), NewProgress(p))
				must(err)
				p.Outcome(outcome, session.Passes(), nil)
				p.Line("\n== its record")
				account, err := project.Account(t.Context(), outcome.ID)
				must(err)
				p.Run(account)
			})
			testkit.Golden(t, "testdata/"+string(status)+".txt", steady(strings.NewReplacer(project.StartDir, "WORK", project.Home, "STATE").Replace(page)))
		})
	}
}

func TestACostThatIsNotExactIsMarkedAndExplained(t *testing.T) {
	t.Parallel()
	show := func(cost journal.Cost) string {
		total := journal.Total{Name: "bake", Calls: 1, InputTokens: 900, OutputTokens: 40, Cost: cost}
		return printed(func(p *Printer) { p.Spending(journal.Spending{Total: total, Flows: []journal.Total{total}}, 7) })
	}
	const page = "COST in the last 7 days (1 call, 900 tokens in, 40 out)\n\nFLOW  CALLS  TOKENS IN  OUT  %s\nbake  1      900        40   COST\n"
	want := func(cost string) string { return strings.NewReplacer("COST", cost, "%s", "COST").Replace(page) }
	same(t, want("$1.00"), show(journal.Cost{USD: meter.Dollar}))
	same(t, want("~$1.00*")+"\n~ includes an estimate\n* includes a model with no price, counted at a stand-in rate\n",
		show(journal.Cost{USD: meter.Dollar, Estimated: true, Unpriced: true}))
}

func TestAJobsNextTimesAreShownOnlyIfItCouldRun(t *testing.T) {
	t.Parallel()
	list := &schedulerun.Schedule{DailyCap: 5 * meter.Dollar, Spent: meter.Dollar}
	dawn := time.Date(2103, 1, 1, 5, 0, 0, 0, time.UTC)
	for _, job := range []schedule.Job{
		{ID: "on", Enabled: true, LastSkip: &schedule.Slot{At: dawn, Skipped: schedule.Parked, Detail: "its last run waits"}},
		{ID: "off"},
		{ID: "lost", Orphaned: "its flow is gone"},
	} {
		job.Flow, job.Times = "flows/"+job.ID, []timetable.Line{{Cron: "0 5 * * *", Timezone: "UTC"}}
		list.Jobs = append(list.Jobs, schedulerun.Job{Job: &job, Next: []time.Time{dawn}})
	}
	testkit.Golden(t, "testdata/schedule.txt", steady(printed(func(p *Printer) { p.Schedule(list) })))
}

func TestAnOutlineLeavesOutWhatIsEmpty(t *testing.T) {
	t.Parallel()
	answer := map[string]any{
		"errors": []string{}, "note": "", "owner": nil, "task_count": 0, "valid": false,
		"tasks": []map[string]any{{"files": []string{"a.sh"}, "verify": "one\ntwo"}, {"done": true}},
	}
	same(t, "task count: 0\ntasks:\n  files:\n    a.sh\n  verify:\n    one\n    two\n\n  done: yes\nvalid: no\n", printed(func(p *Printer) {
		if err := p.Work(answer); err != nil {
			t.Error(err)
		}
	}))
}
