package schedulerun_test

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"rein/internal/engine"
	"rein/internal/run"
	"rein/internal/team"
	"rein/internal/team/recipe"
	"rein/internal/team/ticket"
	"rein/internal/testkit"
	"rein/library"
)

// rolesOf has the roles that ClawRecipes' guides name.
var rolesOf = map[string]string{
	"business-team":         "lead ops sales marketing finance analyst",
	"customer-support-team": "lead triage resolver kb-writer",
	"marketing-team":        "lead seo copywriter ads social designer analyst video compliance offer funnel lifecycle",
	"product-team":          "lead pm designer engineer test",
	"research-team":         "lead researcher fact-checker summarizer",
	"social-team": "lead research listening social-seo editorial community distributor " +
		"tiktok instagram youtube facebook x linkedin",
}

func TestEachBuiltinRecipeScaffoldsAndDoesATimedJob(t *testing.T) {
	t.Parallel()
	shelf, err := recipe.Load(library.Recipes, testkit.Folder(t, nil))
	if err != nil || len(shelf) != 14 {
		t.Fatal(len(shelf), err)
	}
	for _, r := range shelf {
		t.Run(r.ID, func(t *testing.T) {
			p := newProject(t, map[string]string{"replies.yaml": `turn: "Done.\nTICKET 1: testing"`})
			made := p.scaffoldBuiltin(r)
			// The second job of a team is a member's, and not the lead's.
			job := p.job(strings.TrimPrefix(made.Cron.Results[min(1, len(r.CronJobs)-1)].ID, "rein:"))
			agent, err := p.teams().Agent(job.Turn.Agent, "")
			p.must(nil, err)
			want := []string{"--- SOUL.md ---", "--- AGENTS.md ---", job.Turn.Message}
			if agent.Team != nil {
				p.must(agent.Team.Board(p.teams().Now).Dispatch(t.Context(), "Rye bread", agent.Role))
				want = append(want, "- work/backlog/0001-rye-bread.md")
			}
			started, err := p.jobs.StartNow(t.Context(), job.ID, run.Start{Choices: run.Choices{Replies: "replies.yaml"}})
			p.must(nil, err)
			outcome, err := started.Drive(t.Context())
			if p.must(nil, err); outcome.Status != engine.RunOK {
				t.Fatalf("the job is %s: %s", outcome.Status, outcome.Message)
			}
			prompt := testkit.Read(t, outcome.Dir, "passes", "001-turn.prompt.md")
			if p.wantIn("the prompt", prompt, want...); strings.Contains(prompt, "{{") {
				t.Errorf("the prompt has a variable:\n%s", prompt)
			}
			if agent.Team != nil {
				if moved, err := agent.Team.Board(nil).Find("1"); err != nil || moved.Lane != ticket.Testing {
					t.Errorf("the ticket is %+v, %v", moved, err)
				}
			}
		})
	}
}

func (p project) scaffoldBuiltin(r *recipe.Recipe) (made *team.Made) {
	p.t.Helper()
	ctx := p.t.Context()
	var err error
	switch {
	case r.Kind == recipe.KindTeam:
		made, err = p.teams().ScaffoldTeam(ctx, team.Scaffold{Recipe: r.ID, TeamID: "shop", ApplyConfig: true})
	case strings.HasSuffix(r.ID, "-addon"):
		p.scaffold("shop", "")
		made, err = p.teams().AddRole(ctx, team.Scaffold{Recipe: r.ID, TeamID: "shop", Role: "workflow-runner", ApplyConfig: true})
	default:
		made, err = p.teams().ScaffoldAgent(ctx, team.Scaffold{Recipe: r.ID, AgentID: "solo", ApplyConfig: true})
	}
	p.must(nil, err)
	for role := range strings.FieldsSeq(rolesOf[r.ID]) {
		if p.job(fmt.Sprintf("shop/%s-loop", strings.Replace(role+"-work", "lead-work", "lead-triage", 1))).Turn.Agent != "shop-"+role {
			p.t.Errorf("%s does not do its own job", role)
		}
		for _, name := range []string{"SOUL.md", "AGENTS.md", "TOOLS.md", "STATUS.md", "NOTES.md"} {
			if p.read(path.Join(bakeryDir, "roles", role, name)) == "" {
				p.t.Errorf("%s has no %s", role, name)
			}
		}
	}
	return made
}
