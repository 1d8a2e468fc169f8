package schedulerun_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"rein/internal/run"
	"rein/internal/run/runtest"
	"rein/internal/schedule"
	"rein/internal/schedule/schedulerun"
	"rein/internal/sys/environ"
	"rein/internal/team"
	"rein/internal/team/teamrun"
	"rein/internal/testkit"
)

const (
	settingsFile = ".openclaw/openclaw.json"
	cronIsOn     = `{plugins: {entries: {recipes: {config: {cronInstallation: "on"}}}}}`
	teamsCopy    = ".openclaw/workspace/recipes/shop.md"
	bakeryDir    = ".openclaw/workspace-shop/"
	bakeryJob    = `{id: bake, schedule: "0 5 * * *", timezone: UTC, agentId: "{{teamId}}-baker", message: Take a ticket.}`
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

// project is a work folder that is also the home folder, and so holds the teams.
type project struct {
	t    *testing.T
	runs *run.Service
	jobs *schedulerun.Service
	dry  bool
}

// newProject makes the test parallel. Its provider is the fake one, and a scaffold enables its jobs, unless files says otherwise.
func newProject(t *testing.T, files map[string]string) project {
	t.Parallel()
	p := project{t: t, runs: runtest.New(t, "steps: [{log: hello}]", map[string]string{"rein.yaml": "provider: fake", settingsFile: cronIsOn}).Service}
	testkit.Write(t, p.runs.StartDir, files)
	return p.with("HOME=" + p.runs.StartDir)
}

// with is the same project, with one variable set.
func (p project) with(variable string) project {
	name, _, _ := strings.Cut(variable, "=")
	env := slices.DeleteFunc(slices.Clone(p.runs.Environ), func(old string) bool { return strings.HasPrefix(old, name+"=") })
	p.runs = p.open(run.Config{StartDir: p.runs.StartDir, Environ: append(env, variable)})
	p.jobs = schedulerun.New(p.runs, schedule.SystemClock{})
	return p
}

func (p project) open(config run.Config) *run.Service {
	runs, err := run.New(config)
	p.must(nil, err)
	p.t.Cleanup(func() { runs.Close() })
	return runs
}

func (p project) asAgent() project { return p.with(environ.AgentVariable + "=1") }

func (p project) dryRun() project {
	p.jobs = schedulerun.New(p.runs, schedule.SystemClock{})
	p.dry, p.jobs.DryRun = true, true
	return p
}

func (p project) must(_ any, err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p project) write(name, text string) {
	testkit.Write(p.t, p.runs.StartDir, map[string]string{name: text})
}

func (p project) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(p.runs.StartDir, name))
	return string(content)
}

func (p project) wantIn(what, text string, parts ...string) {
	p.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			p.t.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}

func (p project) teams() *team.Workspace {
	p.t.Helper()
	w, err := (&teamrun.Service{Runs: p.runs, Reconcile: p.jobs.Reconcile}).Open(teamrun.Options{DryRun: p.dry})
	p.must(nil, err)
	return w
}

// scaffold makes a team of the bakery, and returns what became of its jobs.
func (p project) scaffold(id, jobs string) string {
	p.t.Helper()
	p.write(".openclaw/workspace/recipes/bakery.md", bakery(jobs))
	made, err := p.teams().ScaffoldTeam(p.t.Context(), team.Scaffold{Recipe: "bakery", TeamID: id, OverwriteRecipe: true})
	p.must(nil, err)
	var actions []string
	for _, result := range made.Cron.Results {
		actions = append(actions, result.Action)
	}
	return strings.Join(actions, " ")
}

func (p project) enable(names ...string) {
	p.t.Helper()
	p.must(p.jobs.Enable(p.t.Context(), names, run.Start{}))
}

// refusal says why jobs cannot be enabled.
func (p project) refusal(how run.Start, names ...string) string {
	_, err := p.jobs.Enable(p.t.Context(), names, how)
	return fmt.Sprint(err)
}

func (p project) list() []schedulerun.Job {
	p.t.Helper()
	list, err := p.jobs.List()
	p.must(nil, err)
	return list.Jobs
}

func (p project) job(id string) schedulerun.Job {
	p.t.Helper()
	jobs := p.list()
	i := slices.IndexFunc(jobs, func(job schedulerun.Job) bool { return job.ID == id })
	if i < 0 {
		p.t.Fatalf("there is no job %s among %d", id, len(jobs))
	}
	return jobs[i]
}

func (p project) account(slot schedule.Slot) *run.Account {
	p.t.Helper()
	if slot.Run == "" {
		p.t.Fatalf("the slot has no run: %+v", slot)
	}
	account, err := p.runs.Account(p.t.Context(), slot.Run)
	p.must(nil, err)
	return account
}

type stoppedClock struct {
	schedule.SystemClock
	now time.Time
}

func (c stoppedClock) Now() time.Time { return c.now }

// fire has two schedulers, started in another folder, fire at a time of a Monday
// that is yet to come. It returns the slots that they closed, by job.
func (p project) fire(hour, minute int) map[string]schedule.Slot {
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
		runs := p.open(run.Config{Environ: p.runs.Environ, StartDir: p.t.TempDir()})
		scheduler, err := schedulerun.New(runs, stoppedClock{now: time.Date(2103, 1, 1, hour, minute, 0, 0, time.UTC)}).Scheduler(news)
		p.must(nil, err)
		both.Go(func() {
			if err := scheduler.Fire(p.t.Context()); err != nil {
				p.t.Error(err)
			}
			scheduler.Wait()
		})
	}
	both.Wait()
	return slots
}

// toolsAt fires a job at an hour, and returns its run's tools or why it has no run.
func (p project) toolsAt(hour int, job string) string {
	p.t.Helper()
	slot := p.fire(hour, 0)[job]
	if slot.Run == "" {
		return slot.Detail
	}
	return fmt.Sprint(p.account(slot).Passes[0].Grant.Tools)
}
