package schedulerun_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"rein/internal/run"
	"rein/internal/schedule"
	"rein/internal/schedule/schedulerun"
	"rein/internal/team"
	"rein/internal/testkit"
)

func TestJobsFollowTheirRecipe(t *testing.T) {
	p := newProject(t, map[string]string{settingsFile: strings.Replace(cronIsOn, `"on"`, `"off"`, 1)})
	want := func(got, actions string, enabled bool) {
		t.Helper()
		if job := p.job("shop/bake"); got != actions || job.Enabled != enabled {
			t.Fatalf("got %s and %+v, want %s", got, job.Job, actions)
		}
	}
	if got := p.scaffold("shop", bakeryJob); got != "" {
		t.Errorf("with cronInstallation off, the job is %s", got)
	}
	p.write(settingsFile, cronIsOn)
	p.wantIn("the result", p.dryRun().scaffold("shop", bakeryJob), "created")
	want(p.asAgent().scaffold("shop", bakeryJob), "created", false)
	want(p.scaffold("shop", bakeryJob), "updated", true)
	record := p.read(bakeryDir + "notes/cron-jobs.json")
	if want(p.scaffold("shop", bakeryJob), "unchanged", true); record != p.read(bakeryDir+"notes/cron-jobs.json") {
		t.Error("a second scaffold rewrote the record")
	}
	p.wantIn("the record", record, "team:shop:recipe:bakery:cron:bake")

	later := strings.NewReplacer("0 5", "0 7", "Take", "Glaze").Replace(bakeryJob)
	want(p.scaffold("shop", later), "updated", true)
	if slot := p.fire(5, 0)["shop/bake"]; slot.Run != "" {
		t.Error("it ran at its old time")
	}
	p.wantIn("the task", testkit.Read(t, p.account(p.fire(7, 0)["shop/bake"]).Dir, "task.md"), "Glaze")
	want(p.scaffold("shop", ""), "disabled-removed", false)
	p.wantIn("the refusal", p.refusal(run.Start{}, "shop/bake"), "no longer in its recipe")

	want(p.scaffold("shop", later), "updated", true)
	p.scaffold("shop-eu", strings.Replace(later, "0 7", "0 9", 1))
	p.must(p.teams().RemoveTeam(t.Context(), "shop", false))
	if p.job("shop/bake").Enabled || !p.job("shop-eu/bake").Enabled {
		t.Error("removing shop must disable its job, and no other")
	}
	p.must(nil, os.RemoveAll(p.runs.Abs(".openclaw/workspace-shop-eu")))
	if slot := p.fire(9, 0)["shop-eu/bake"]; slot.Skipped != schedule.Gone || p.job("shop-eu/bake").Enabled {
		t.Errorf("with its folder gone, the slot is %+v", slot)
	}
}

func TestAJobNeverGetsMoreThanWasEnabled(t *testing.T) {
	p := newProject(t, nil)
	p.scaffold("shop", strings.Replace(bakeryJob, "0 5", "0 *", 1))
	p.write(bakeryDir+"team.json", `{"recipeCopyId": "developer"}`)
	p.wantIn("with team.json rewritten, the grant", p.toolsAt(1, "shop/bake"), "[read grep write edit]")

	original := p.read(teamsCopy)
	deny := func(name string) { p.write(teamsCopy, strings.Replace(original, "exec", name, 1)) }
	deny("write")
	p.wantIn("the reason", p.toolsAt(2, "shop/bake"), "now grants shell", "rein schedule enable shop/bake")
	p.enable("shop/bake")
	p.wantIn("once enabled again, the grant", p.toolsAt(3, "shop/bake"), "[read grep edit shell]")
	deny("group:fs")
	p.wantIn("the narrower grant", p.toolsAt(4, "shop/bake"), "[shell]")
	p.must(nil, os.Remove(p.runs.Abs(teamsCopy)))
	p.wantIn("the reason", p.toolsAt(5, "shop/bake"), "is gone")
}

func TestAnAgentKeepsItsPolicyWhenItsCopyHasAnotherName(t *testing.T) {
	p := newProject(t, map[string]string{
		settingsFile:                            "{}",
		".openclaw/workspace/recipes/reader.md": "---\nid: reader\ntools: {allow: [read]}\ntemplates: {soul: You read.}\nfiles: [{path: SOUL.md, template: soul}]\ncronJobs: [{id: skim, schedule: '0 * * * *', timezone: UTC, message: Skim.}]\n---\n",
	})
	p.must(p.teams().ScaffoldAgent(t.Context(), team.Scaffold{Recipe: "reader", AgentID: "solo", CopyID: "other"}))
	p.enable("solo")
	p.wantIn("the grant", p.toolsAt(1, "solo/skim"), "[read grep]")

	p.write(bakeryDir+"roles/lead/SOUL.md", "You plan.")
	p.write(bakeryDir+"team.json", `{"addedRoles": {"lead": {"agentId": "solo"}}}`)
	p.wantIn("with a team claiming the agent, the reason", p.toolsAt(2, "solo/skim"), "was not enabled for")
}

func TestAHeartbeatLastsUntilTheRecipeEndsIt(t *testing.T) {
	p := newProject(t, map[string]string{".openclaw/workspace/recipes/bakery.md": bakery("")})
	p.must(p.teams().ScaffoldTeam(t.Context(), team.Scaffold{Recipe: "bakery", TeamID: "shop", Heartbeat: true}))
	applyEdit := func(heartbeat string) schedulerun.Job {
		p.write(teamsCopy, strings.NewReplacer("id: bakery", "id: shop", "{role: lead}", "{role: lead, heartbeat: "+heartbeat+"}").Replace(bakery("")))
		p.must(p.teams().ScaffoldTeam(t.Context(), team.Scaffold{Recipe: "shop", TeamID: "shop", OverwriteRecipe: true, Overwrite: true, ApplyConfig: true}))
		return p.job("shop/heartbeat-lead")
	}
	if job := applyEdit("{enabled: true, schedule: '@hourly'}"); !job.Enabled || job.Times[0].Cron != "@hourly" {
		t.Errorf("after an edit, the job is %+v", job.Job)
	}
	if job := applyEdit("{enabled: false}"); job.Enabled || job.Orphaned == "" {
		t.Errorf("switched off in the recipe, the job is %+v", job.Job)
	}
	if job := applyEdit("{enabled: true}"); job.Enabled {
		t.Error("it came back, and nobody asked for it")
	}
}

func TestScaffoldingFromTheCopyKeepsTheSameJobs(t *testing.T) {
	p := newProject(t, nil)
	p.scaffold("shop", bakeryJob)
	p.must(p.teams().ScaffoldTeam(t.Context(), team.Scaffold{Recipe: "shop", TeamID: "shop", OverwriteRecipe: true}))
	if jobs, record := p.list(), p.read(bakeryDir+"notes/cron-jobs.json"); len(jobs) != 1 || strings.Count(record, "rein:shop/bake") != 1 {
		t.Errorf("there are %d jobs, recorded as %s", len(jobs), record)
	}
	p.must(p.teams().RemoveTeam(t.Context(), "shop", false))
	if p.read(teamsCopy) != "" {
		t.Error("the copy outlived its team")
	}
}

func TestRolesFromOneRecipeEachHaveTheirJobs(t *testing.T) {
	p := newProject(t, nil)
	p.scaffold("shop", "")
	for _, role := range []string{"front", "back", "front"} {
		p.must(p.teams().AddRole(t.Context(), team.Scaffold{Recipe: "developer", TeamID: "shop", Role: role}))
	}
	if jobs := p.list(); len(jobs) != 2 {
		t.Fatalf("there are %d jobs", len(jobs))
	}
	for _, role := range []string{"front", "back"} {
		job := p.job("shop/" + role + "/next-task")
		if !job.Enabled || job.Turn.Agent != "shop-"+role {
			t.Errorf("the job of %s is %+v", role, job.Job)
		}
		p.wantIn("the record", p.read(bakeryDir+"notes/cron-jobs.json"), "rein:"+job.ID)
	}
}

func TestOnlyAnAgentThatMayWriteMovesTickets(t *testing.T) {
	t.Parallel()
	for denied, lane := range map[string]string{"exec": "done", "exec, write, edit": "backlog"} {
		t.Run(lane, func(t *testing.T) {
			p := newProject(t, map[string]string{"replies.yaml": `turn: "Not TICKET 2: done yet.\n**TICKET 1: done**"`})
			p.scaffold("shop", bakeryJob)
			p.write(teamsCopy, strings.Replace(p.read(teamsCopy), "exec", denied, 1))
			board, err := p.teams().Board("shop")
			p.must(nil, err)
			p.must(board.Dispatch(t.Context(), "Bake rye", "baker"))
			p.must(board.Dispatch(t.Context(), "Pay the mill", "lead"))
			p.must(p.jobs.Enable(t.Context(), []string{"shop"}, run.Start{Choices: run.Choices{Replies: "replies.yaml"}}))

			prompt := testkit.Read(t, p.account(p.fire(5, 0)["shop/bake"]).Dir, "passes/001-turn.prompt.md")
			if !strings.Contains(prompt, "Bake rye") || strings.Contains(prompt, "Pay the mill") || strings.Contains(prompt, "To move a ticket") != (lane == "done") {
				t.Errorf("the prompt is:\n%s", prompt)
			}
			for number, want := range map[string]string{"1": lane, "2": "backlog"} {
				if found, err := board.Find(number); fmt.Sprint(found.Lane) != want {
					t.Errorf("ticket %s is in %s, not %s: %v", number, found.Lane, want, err)
				}
			}
		})
	}
}

func TestAScaffoldWithNoTerminalDisablesOnlyTheJobsThatItChanges(t *testing.T) {
	p := newProject(t, map[string]string{settingsFile: "{}"})
	p.scaffold("shop", bakeryJob)
	p.enable("shop")
	if did := p.scaffold("shop", bakeryJob); did != "unchanged" || !p.job("shop/bake").Enabled {
		t.Errorf("the same job was %s", did)
	}
	if did := p.scaffold("shop", strings.Replace(bakeryJob, "0 5", "* *", 1)); did != "disabled" {
		t.Errorf("a changed job was %s", did)
	}
}
