package schedulerun_test

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"rein/internal/team"
	"rein/internal/testkit"
)

func TestSampleRecipesScaffoldToTheirFullCounts(t *testing.T) {
	t.Parallel()
	counts := map[string]struct{ files, jobs int }{
		"taster": {2, 0}, "night-porter": {2, 1}, "catering-team": {27, 2},
		"researcher": {5, 0}, "workflow-runner-addon": {6, 1}, "writing-team": {61, 5}, "product-team": {73, 6},
	}
	for _, path := range testkit.Samples(t, "recipes", "recipes", "*.md") {
		id := strings.TrimSuffix(filepath.Base(path), ".md")
		t.Run(id, func(t *testing.T) {
			p := newProject(t, map[string]string{".openclaw/workspace/recipes/sample.md": testkit.Read(t, path)})
			scaffold, s := (*team.Workspace).ScaffoldAgent, team.Scaffold{Recipe: id, AgentID: "acme", OverwriteRecipe: true}
			if strings.HasSuffix(id, "-team") {
				scaffold, s.TeamID = (*team.Workspace).ScaffoldTeam, "acme"
			}
			p.must(scaffold(p.teams(), t.Context(), s))
			files := 0
			p.must(nil, filepath.WalkDir(p.runs.Abs(".openclaw/workspace-acme"), func(_ string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					files++
				}
				return err
			}))
			again, err := scaffold(p.teams(), t.Context(), s)
			p.must(nil, err)
			if want := counts[id]; files != want.files || len(again.Cron.Results) != want.jobs || len(again.Changes) > 0 || again.Cron.Changed {
				t.Errorf("%d files, and a second scaffold gave %+v and %+v; want %v", files, again.Changes, again.Cron, want)
			}
		})
	}
}
