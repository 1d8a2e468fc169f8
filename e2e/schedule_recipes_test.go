package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rein/internal/schedule/schedulerun"

	"rein/internal/schedule"
	"rein/internal/testkit"
)

const cronIsOn = `{plugins: {entries: {recipes: {config: {cronInstallation: "on"}}}}}`

func TestSampleRecipesScaffoldToTheirFullCounts(t *testing.T) {
	t.Parallel()
	for id, want := range map[string]struct{ files, jobs int }{
		"researcher": {5, 0}, "workflow-runner-addon": {6, 1}, "writing-team": {61, 5}, "product-team": {73, 6},
	} {
		t.Run(id, func(t *testing.T) {
			p := newTimedProject(t, map[string]string{
				".openclaw/openclaw.json":               cronIsOn,
				".openclaw/workspace/recipes/sample.md": testkit.Read(t, testkit.Samples(t, "recipes", "recipes", id+".md")),
			})
			scaffold := []string{"recipes", "scaffold", id, "--agent-id", "acme", "--overwrite-recipe"}
			if strings.HasSuffix(id, "-team") {
				scaffold[1], scaffold[3] = "scaffold-team", "--team-id"
			}
			p.into(new(any), scaffold...)
			files := 0
			err := filepath.WalkDir(filepath.Join(p.dir, ".openclaw/workspace-acme"), func(_ string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					files++
				}
				return err
			})
			var again struct {
				Changes []any
				Cron    struct {
					Changed bool
					Results []any
				}
			}
			p.into(&again, scaffold...)
			if err != nil || files != want.files || len(again.Cron.Results) != want.jobs || len(again.Changes) > 0 || again.Cron.Changed {
				t.Errorf("%d files (%v), and a second scaffold gave %+v; want %v", files, err, again, want)
			}
		})
	}
}

// toolsAt fires a job at an hour, and returns its run's tools or why it has no run.
func (p timedProject) toolsAt(hour int, job string) string {
	p.t.Helper()
	slot := p.fire(hour, 0)[job]
	if slot.Run == "" {
		return slot.Detail
	}
	var run struct {
		Passes []struct{ Grant struct{ Tools []string } }
	}
	p.into(&run, "show", slot.Run)
	return fmt.Sprint(run.Passes[0].Grant.Tools)
}

func TestAJobNeverGetsMoreThanWasEnabled(t *testing.T) {
	p := newTimedProject(t, map[string]string{"rein.yaml": "provider: fake", ".openclaw/openclaw.json": cronIsOn})
	p.scaffold("shop", strings.Replace(bakeryJob, "0 5", "0 *", 1))
	testkit.Write(t, p.dir, map[string]string{bakeryDir + "team.json": `{"recipeCopyId": "developer"}`})
	p.wantIn("with team.json rewritten, the grant", p.toolsAt(1, "shop/bake"), "[read grep write edit]")

	const teamsCopy = ".openclaw/workspace/recipes/shop.md"
	original := p.read(teamsCopy)
	deny := func(name string) {
		testkit.Write(t, p.dir, map[string]string{teamsCopy: strings.Replace(original, "exec", name, 1)})
	}
	deny("write")
	p.wantIn("the reason", p.toolsAt(2, "shop/bake"), "now grants shell", "rein schedule enable shop/bake")
	p.rein(0, "schedule", "enable", "shop/bake")
	p.wantIn("once enabled again, the grant", p.toolsAt(3, "shop/bake"), "[read grep edit shell]")
	deny("group:fs")
	p.wantIn("the narrower grant", p.toolsAt(4, "shop/bake"), "[shell]")
	if err := os.Remove(filepath.Join(p.dir, teamsCopy)); err != nil {
		t.Fatal(err)
	}
	p.wantIn("the reason", p.toolsAt(5, "shop/bake"), "is gone")
}

func TestAnAgentKeepsItsPolicyWhenItsCopyHasAnotherName(t *testing.T) {
	p := newTimedProject(t, map[string]string{
		"rein.yaml":                             "provider: fake",
		".openclaw/workspace/recipes/reader.md": "---\nid: reader\ntools: {allow: [read]}\ntemplates: {soul: You read.}\nfiles: [{path: SOUL.md, template: soul}]\ncronJobs: [{id: skim, schedule: '0 * * * *', timezone: UTC, message: Skim.}]\n---\n",
	})
	p.into(new(any), "recipes", "scaffold", "reader", "--agent-id", "solo", "--recipe-id", "other")
	p.rein(0, "schedule", "enable", "solo")
	p.wantIn("the grant", p.toolsAt(1, "solo/skim"), "[read grep]")

	testkit.Write(t, p.dir, map[string]string{
		bakeryDir + "roles/lead/SOUL.md": "You plan.",
		bakeryDir + "team.json":          `{"addedRoles": {"lead": {"agentId": "solo"}}}`,
	})
	p.wantIn("with a team claiming the agent, the reason", p.toolsAt(2, "solo/skim"), "was not enabled for")
}

func TestAHeartbeatLastsUntilTheRecipeEndsIt(t *testing.T) {
	p := newTimedProject(t, map[string]string{".openclaw/openclaw.json": cronIsOn})
	p.scaffold("shop", "", "--enable-heartbeat")
	applyEdit := func(heartbeat string) schedulerun.Job {
		edited := strings.NewReplacer("id: bakery", "id: shop", "{role: lead}", "{role: lead, heartbeat: "+heartbeat+"}").Replace(bakery(""))
		testkit.Write(t, p.dir, map[string]string{".openclaw/workspace/recipes/shop.md": edited})
		p.into(new(any), "recipes", "scaffold-team", "shop", "-t", "shop", "--overwrite-recipe", "--overwrite", "--apply-config")
		return p.job("shop/heartbeat-lead")
	}
	if job := applyEdit("{enabled: true, schedule: '@hourly'}"); !job.Enabled || job.Times[0].Cron != "@hourly" {
		t.Errorf("after an edit, the job is %+v", job.Job)
	}
	if job := applyEdit("{enabled: false}"); job.Enabled || job.Orphaned == "" {
		t.Errorf("switched off in the recipe, the job is %+v", job.Job)
	}
	if job := applyEdit("{enabled: true}"); job.Enabled {
		t.Error("it came back without --enable-heartbeat")
	}
}

func TestScaffoldingFromTheCopyKeepsTheSameJobs(t *testing.T) {
	p := newTimedProject(t, map[string]string{".openclaw/openclaw.json": cronIsOn})
	p.scaffold("shop", bakeryJob)
	p.into(new(any), "recipes", "scaffold-team", "shop", "--team-id", "shop", "--overwrite-recipe")
	var list schedulerun.Schedule
	if p.into(&list, "schedule"); len(list.Jobs) != 1 || strings.Count(p.read(bakeryDir+"notes/cron-jobs.json"), "rein:shop/bake") != 1 {
		t.Errorf("there are %d jobs, recorded as %s", len(list.Jobs), p.read(bakeryDir+"notes/cron-jobs.json"))
	}
	p.into(new(any), "recipes", "remove-team", "--team-id", "shop", "--yes")
	if _, err := os.Stat(filepath.Join(p.dir, ".openclaw/workspace/recipes/shop.md")); err == nil {
		t.Error("the copy outlived its team")
	}
}

func TestRolesFromOneRecipeEachHaveTheirJobs(t *testing.T) {
	p := newTimedProject(t, map[string]string{".openclaw/openclaw.json": cronIsOn})
	p.scaffold("shop", "")
	for _, role := range []string{"front", "back", "front"} {
		p.into(new(any), "recipes", "add-role", "-t", "shop", "--role", role, "--recipe", "developer")
	}
	var list schedulerun.Schedule
	if p.into(&list, "schedule"); len(list.Jobs) != 2 {
		t.Fatalf("there are %d jobs", len(list.Jobs))
	}
	for _, role := range []string{"front", "back"} {
		job := p.job("shop/" + role + "/next-task")
		if !job.Enabled || job.Turn.Agent != "shop-"+role {
			t.Errorf("the job of %s is %+v", role, job.Job)
		}
		p.wantIn("the record", p.read(bakeryDir+"notes/cron-jobs.json"), "rein:"+job.ID)
	}
}

func TestTheTriggersOfOtherFormatsFire(t *testing.T) {
	p := newTimedProject(t, map[string]string{
		"rein.yaml":                       "provider: fake",
		".arma/flows/text.armaflow":       "/trigger cron \"0 * * * *\"\n/spawn scribe \"Write.\"\n",
		".arma/flows/drawn.armaflow.json": `{"name": "drawn", "trigger": {"type": "cron", "cron": "0 * * * *"}, "nodes": [{"id": "a", "type": "spawn", "config": {"agentName": "scribe", "task": "Write."}}], "edges": []}`,
		"flows/menu.workflow.json": `{"id": "menu", "nodes": [{"id": "idea", "type": "llm", "config": {"promptTemplate": "A bun"}}], "triggers": [
			{"kind": "cron", "id": "on", "expr": "0 1 * * *", "tz": "UTC"}, {"kind": "cron", "id": "off", "expr": "0 2 * * *", "tz": "UTC", "enabled": false}]}`,
	})
	p.rein(0, "schedule", "enable", "text", "drawn", "menu", "--max-cost", "1")
	slots := p.fire(1, 0)
	for _, id := range []string{"text", "drawn", "menu"} {
		if last := p.job(id).LastRun; last == nil || last.Status != "ok" {
			t.Errorf("the slot of %s is %+v, and its last run %+v", id, slots[id], last)
		}
	}
	if slot := p.fire(2, 0)["menu"]; slot.Run != "" {
		t.Error("a disabled trigger fired")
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
