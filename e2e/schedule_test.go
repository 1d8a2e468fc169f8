package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"rein/internal/app"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/schedule"
	"rein/internal/schedule/schedulerun"
	"rein/internal/sys/environ"
	"rein/internal/testkit"
)

// timedProject is a project that is also the home folder, and so holds the teams.
type timedProject struct{ *project }

func newTimedProject(t *testing.T, files map[string]string) timedProject {
	t.Parallel()
	p := newProject(t, files)
	return timedProject{p.with([]string{"PATH=/usr/bin:/bin", "HOME=" + p.dir})}
}

func (p timedProject) asAgent() timedProject {
	other := *p.project
	other.env = append(slices.Clone(p.env), environ.AgentVariable+"=1")
	return timedProject{&other}
}

// into runs a command that must succeed, and decodes what it prints.
func (p timedProject) into(value any, args ...string) {
	p.t.Helper()
	r := p.start(args...)
	if err := r.Wait(); err != nil || json.Unmarshal(r.stdout.Bytes(), value) != nil {
		p.t.Fatalf("rein %v: %v\n%s\n%s", args, err, &r.stdout, &r.stderr)
	}
}

func (p timedProject) job(id string) schedulerun.Job {
	p.t.Helper()
	var list schedulerun.Schedule
	p.into(&list, "schedule")
	i := slices.IndexFunc(list.Jobs, func(job schedulerun.Job) bool { return job.ID == id })
	if i < 0 {
		p.t.Fatalf("there is no job %s among %d", id, len(list.Jobs))
	}
	return list.Jobs[i]
}

type stoppedClock struct {
	schedule.SystemClock
	now time.Time
}

func (c stoppedClock) Now() time.Time { return c.now }

// fire has two schedulers, started in another folder, fire at a time of a Monday
// that is yet to come. It returns the slots that they closed, by job.
func (p timedProject) fire(hour, minute int) map[string]schedule.Slot {
	p.t.Helper()
	var mu sync.Mutex
	var both sync.WaitGroup
	slots := map[string]schedule.Slot{}
	news := schedulerun.News{
		Failed: func(err error) { p.t.Error(err) },
		Closed: func(slot schedule.Slot) {
			mu.Lock()
			defer mu.Unlock()
			if _, twice := slots[slot.Job]; twice {
				p.t.Errorf("%s fired twice", slot.Job)
			}
			slots[slot.Job] = slot
		},
		Stopped: func(run string, outcome *run.Outcome, err error) {
			if err != nil || len(outcome.Warnings) > 0 {
				p.t.Errorf("%s: %v, %+v", run, err, outcome)
			}
		},
	}
	for range 2 {
		a, err := app.New(run.Config{Environ: p.env, StartDir: p.t.TempDir()})
		if err != nil {
			p.t.Fatal(err)
		}
		scheduler, err := a.Jobs(stoppedClock{now: time.Date(2103, 1, 1, hour, minute, 0, 0, time.UTC)}).Scheduler(news)
		if err != nil {
			p.t.Fatal(err)
		}
		both.Go(func() {
			defer a.Close()
			if err := scheduler.Fire(p.t.Context()); err != nil {
				p.t.Error(err)
			}
			scheduler.Wait()
		})
	}
	both.Wait()
	return slots
}

func (p timedProject) wantIn(what, text string, parts ...string) {
	p.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			p.t.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}

const (
	bakeryFile = ".openclaw/workspace/recipes/bakery.md"
	bakeryDir  = ".openclaw/workspace-shop/"
	bakeryJob  = `{id: bake, schedule: "0 5 * * *", timezone: UTC, agentId: "{{teamId}}-baker", message: "Take {{ task }} a ticket.", to: oven, timeoutSeconds: 600}`
)

func bakery(jobs string) string {
	return `---
id: bakery
kind: team
agents: [{role: lead}, {role: baker, tools: {profile: coding, allow: ["group:fs", "group:runtime"], deny: [exec]}}]
templates: {lead.soul: You plan., baker.soul: You knead.}
files: [{path: SOUL.md, template: soul}]
cronJobs: [` + jobs + "]\n---\n"
}

// scaffold returns what became of the team's jobs.
func (p timedProject) scaffold(team, jobs string, more ...string) string {
	p.t.Helper()
	testkit.Write(p.t, p.dir, map[string]string{bakeryFile: bakery(jobs)})
	var result struct {
		Cron struct{ Results []struct{ Action string } }
	}
	p.into(&result, append([]string{"recipes", "scaffold-team", "bakery", "--team-id", team, "--overwrite-recipe"}, more...)...)
	return fmt.Sprint(result.Cron.Results)
}

func TestAScheduledJobPicksUpADispatchedTicket(t *testing.T) {
	p := newTimedProject(t, map[string]string{
		"rein.yaml":    `notify: 'echo "$REIN_JOB $REIN_TO $REIN_STATUS" >>told'`,
		"replies.yaml": `turn: [{say: "Kneading.\nTICKET 1: in-progress", writes: {dough.md: rising}}]`,
	})
	p.scaffold("shop", bakeryJob+`, {id: plan, schedule: "0 5 * * *", timezone: UTC, message: Plan.}`)
	p.into(new(any), "recipes", "dispatch", "--team-id", "shop", "--request", "Bake rye", "--owner", "baker", "--yes")
	testkit.Write(t, p.dir, map[string]string{bakeryDir + "roles/baker/rein.yaml": "not: settings"})
	if slots := p.fire(5, 0); len(slots) > 0 {
		t.Fatalf("a job that nobody enabled fired: %v", slots)
	}
	p.wantIn("the refusal", p.asAgent().rein(1, "schedule", "enable", "shop").Error, "only a person")
	p.wantIn("the refusal", p.asAgent().rein(1, "schedule", "run", "--once").Error, "only a person")
	p.rein(0, "schedule", "enable", "shop/bake", "--replies", "replies.yaml")
	p.rein(0, "schedule", "enable", "shop/plan", "--provider", "fake")

	slots := p.fire(5, 0)
	if len(slots) != 2 || slots["shop/bake"].Run == "" || slots["shop/plan"].Run == "" {
		t.Fatalf("got %+v", slots)
	}
	var run struct {
		Dir, Workdir, Status string
		Passes               []struct {
			Grant struct{ Tools, Allow []string }
		}
	}
	p.into(&run, "show", slots["shop/bake"].Run)
	if grant := run.Passes[0].Grant; run.Status != "ok" || fmt.Sprint(grant.Tools) != "[read grep write edit]" ||
		!slices.Contains(grant.Allow, filepath.Join(p.dir, bakeryDir)) || p.read(bakeryDir+"roles/baker/dough.md") != "rising" {
		t.Errorf("the run is %+v", run)
	}
	p.wantIn("the prompt", testkit.Read(t, run.Dir, "passes/001-turn.prompt.md"), "You knead.", "work/backlog/0001-", "Take {{ task }} a ticket.")
	if taken, _ := filepath.Glob(filepath.Join(p.dir, bakeryDir, "work/in-progress/0001-*")); len(taken) != 1 {
		t.Error("the ticket was not taken")
	}
	if told := p.read("told"); told != "shop/bake oven ok\n" {
		t.Errorf("notify was told %q", told)
	}
	if last := p.job("shop/bake").LastRun; last.Status != "ok" || len(p.fire(5, 1)) > 0 {
		t.Errorf("the last run is %+v, or it was repeated", last)
	}
}

func TestTheFlagsOfTimedJobsReachThem(t *testing.T) {
	p := newTimedProject(t, map[string]string{
		".openclaw/openclaw.json": `{plugins: {entries: {recipes: {config: {cronInstallation: "on"}}}}}`,
		"flows/think/flow.yaml":   "cron: 0 * * * *\nprovider: fake\nsteps: [{ask: '{{ task }}'}]",
	})
	if p.rein(0, "schedule", "enable", "think", "--task", "Think", "--dry-run"); p.job("think").Enabled {
		t.Error("a dry run enabled the job")
	}
	p.rein(0, "schedule", "enable", "think", "--task", "Think", "--max-cost", "1")
	p.rein(0, "schedule", "disable", "think", "--dry-run")
	if job := p.job("think"); !job.Enabled || *job.Launch.Task != "Think" || job.Launch.MaxCost != meter.Dollar {
		t.Errorf("the job is %+v", job.Job)
	}
	if p.rein(0, "schedule", "disable", "think"); p.job("think").Enabled {
		t.Error("it is still enabled")
	}
	if made := p.scaffold("shop", "", "--enable-heartbeat"); made != "[{created}]" || !p.job("shop/heartbeat-lead").Enabled {
		t.Errorf("with a heartbeat, the scaffold gave %s", made)
	}
}

func TestSchedulersInSeparateProcessesFireEachSlotOnce(t *testing.T) {
	p := newTimedProject(t, map[string]string{"flows/tick/flow.yaml": "cron: '@every 1s'\nsteps: [{run: echo tick >>ticks}]"})
	p.rein(0, "schedule", "enable", "tick")
	closed, ran := map[int64]bool{}, 0
	until(t, "three slots have run", func() bool {
		for _, r := range []*process{p.start("schedule", "run", "--once"), p.start("schedule", "run", "--once"), p.start("schedule", "run", "--once")} {
			var fired struct{ Slots []schedule.Slot }
			if result := r.wait(); result.code != 0 || json.Unmarshal(r.stdout.Bytes(), &fired) != nil {
				t.Fatalf("a scheduler exited with %d: %s", result.code, result.stderr)
			}
			for _, slot := range fired.Slots {
				if closed[slot.At.Unix()] {
					t.Errorf("the slot of %s was taken twice", slot.At)
				}
				if closed[slot.At.Unix()] = true; slot.Run != "" {
					ran++
				}
			}
		}
		return ran >= 3
	})
	if ticks := strings.Count(p.read("ticks"), "tick"); ticks != ran {
		t.Errorf("%d slots ran the step %d times", ran, ticks)
	}
}

func TestEachWayToRunTheSchedulerFires(t *testing.T) {
	p := newTimedProject(t, map[string]string{"flows/tick/flow.yaml": "cron: '@every 1s'\nsteps: [{run: echo tick >>ticks}]"})
	p.rein(0, "schedule", "enable", "tick")
	until(t, "--once has fired", func() bool {
		var fired struct{ Slots []schedule.Slot }
		p.into(&fired, "schedule", "run", "--once")
		return len(fired.Slots) == 1 && fired.Slots[0].Status == "ok"
	})
	for _, args := range [][]string{{"schedule", "run"}, {"serve", "--port", "0"}} {
		before, running := len(p.read("ticks")), p.start(args...)
		until(t, args[0]+" has fired twice", func() bool { return len(p.read("ticks")) >= before+2*len("tick\n") })
		running.kill()
	}
}

func TestATeamsWorkflowRunsByTheRecipesCommandsAndItsTrigger(t *testing.T) {
	p := newTimedProject(t, map[string]string{"rein.yaml": "provider: fake"})
	p.scaffold("shop", "")
	p.scaffold("other", "")
	testkit.Write(t, p.dir, map[string]string{bakeryDir + "shared-context/workflows/menu.workflow.json": `{"id": "menu",
		"triggers": [{"kind": "cron", "id": "t", "expr": "0 9 * * *", "tz": "Asia/Tokyo"}],
		"nodes": [{"id": "idea", "type": "llm", "config": {"promptTemplate": "A bun"}}, {"id": "ask", "type": "human_approval"}]}`})
	workflows := func(status string, args ...string) string {
		t.Helper()
		var result struct{ RunID, RunStatus string }
		if p.into(&result, slices.Concat([]string{"recipes", "workflows"}, args, []string{"--team-id", "shop"})...); result.RunStatus != status {
			t.Fatalf("%v: got %+v, want %s", args, result, status)
		}
		return result.RunID
	}
	workflows("", "run", "--workflow-file", "menu", "--dry-run")
	id := workflows("parked", "run", "--workflow-file", "menu.workflow.json")
	p.wantIn("the refusal", p.rein(1, "recipes", "workflows", "resume", "--team-id", "other", "--run-id", id).Error, "not a workflow of the team other")
	p.wantIn("the refusal", p.rein(1, "recipes", "workflows", "run", "--team-id", "shop", "--workflow-file", "../../team.json").Error, "outside")
	for would, args := range map[string][]string{"approve ask": {"approve", "--approved", "1"}, "reject ask": {"approve", "--approved", "0"}, "carry the run on": {"resume"}} {
		var dry struct{ Would, Status string }
		if p.into(&dry, slices.Concat([]string{"recipes", "workflows"}, args, []string{"-t", "shop", "--run-id", id, "--dry-run"})...); dry.Would != would || dry.Status != "awaiting_approval" {
			t.Errorf("a dry run of %v gave %+v", args, dry)
		}
	}
	workflows("parked", "approve", "--run-id", id, "--approved", "false", "--note", "Less salt")
	workflows("parked", "resume", "--run-id", id)
	workflows("ok", "approve", "--run-id", id, "--approved", "yes")
	workflows("ok", "resume", "--run-id", id)
	p.wantIn("the refusal", p.rein(1, "recipes", "workflows", "approve", "-t", "shop", "--run-id", id, "--approved", "1", "--dry-run").Error, "it is ok")

	var polled struct{ Note string }
	p.into(&polled, "recipes", "workflows", "worker-tick", "--team-id", "shop", "--agent-id", "shop-lead", "--limit", "5")
	p.wantIn("the note", polled.Note, "no polling is needed")
	var drivers []struct{ Slug string }
	if p.into(&drivers, "recipes", "workflows", "media-drivers"); len(drivers) == 0 || drivers[0].Slug == "" {
		t.Errorf("the drivers are %v", drivers)
	}
	p.rein(0, "schedule", "enable", "shop/menu")
	if slot := p.fire(0, 0)["shop/menu"]; slot.Run == "" {
		t.Errorf("at nine in Tokyo the slot is %+v", slot)
	}
}
