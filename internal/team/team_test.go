package team

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"rein/internal/sys/paths"
	"rein/internal/team/change"
	"rein/internal/team/ticket"
	"rein/internal/testkit"
)

const bakery = `---
id: bakery
kind: team
agents: [{role: lead}, {role: baker, agentId: oven, tools: {deny: [exec]}}]
tools: {allow: ["group:fs"]}
templates:
  soul: |
    You are {{agentName}},
    à {{teamId}}.
files: [{path: SOUL.md, template: soul}]
cronJobs: [{id: dawn, schedule: "0 5 * * *", message: "{{teamId}} {{recipeId}} {{other}}"}]
---
`

// fixture is a workspace that records what it is asked to reconcile.
type fixture struct {
	*Workspace
	t        *testing.T
	requests []JobRequest
}

func open(t *testing.T, files map[string]string) *fixture {
	t.Helper()
	f, home := &fixture{t: t}, filepath.Join(testkit.Folder(t, nil), "my hôme")
	testkit.Write(t, filepath.Join(home, ".openclaw"), map[string]string{"workspace/recipes/bakery.md": bakery})
	testkit.Write(t, filepath.Join(home, ".openclaw"), files)
	var err error
	f.Workspace, err = Open(Options{
		Getenv: func(name string) string { return map[string]string{"HOME": home}[name] }, StartDir: home,
		Now: func() time.Time { return time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC) },
		Reconcile: func(_ *change.Set, request JobRequest) (*JobReport, error) {
			f.requests = append(f.requests, request)
			return &JobReport{OK: true}, nil
		},
	})
	f.must(nil, err)
	return f
}

func (f *fixture) must(_ any, err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) files(dir string) map[string]string {
	files := map[string]string{}
	f.must(nil, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = testkit.Read(f.t, dir, name)
		}
		return err
	}))
	return files
}

func TestSamplesScaffoldOnceToTheirCounts(t *testing.T) {
	t.Parallel()
	// Each count leaves out notes/cron-jobs.json, which the scheduler writes.
	counts := map[string]struct{ files, inRoles, jobs int }{
		"taster": {2, 0, 0}, "night-porter": {1, 0, 1}, "catering-team": {26, 10, 2},
		"researcher": {5, 0, 0}, "workflow-runner-addon": {5, 0, 1}, "writing-team": {60, 44, 5}, "product-team": {72, 55, 6},
	}
	for _, path := range testkit.Samples(t, "recipes", "recipes", "*.md") {
		id := strings.TrimSuffix(filepath.Base(path), ".md")
		want := counts[id]
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			f := open(t, map[string]string{"workspace/recipes/sample.md": testkit.Read(t, path)})
			scaffold, s := f.ScaffoldAgent, Scaffold{Recipe: id, AgentID: "acme", ApplyConfig: true, OverwriteRecipe: true}
			if want.inRoles > 0 {
				scaffold, s.TeamID = f.ScaffoldTeam, "acme"
			}
			f.must(scaffold(t.Context(), s))
			files, inRoles := f.files(f.folder("acme")), 0
			for name := range files {
				if strings.HasPrefix(name, "roles/") {
					inRoles++
				}
			}
			if len(files) != want.files || inRoles != want.inRoles || len(f.requests[0].Jobs) != want.jobs {
				t.Errorf("%d files, %d in roles, %d jobs; want %v: %v", len(files), inRoles, len(f.requests[0].Jobs), want, slices.Sorted(maps.Keys(files)))
			}
			before := f.files(f.State)
			f.Now, s.Overwrite = time.Now, true
			again, err := scaffold(t.Context(), s)
			if diff := cmp.Diff(before, f.files(f.State)); err != nil || len(again.Changes) > 0 || diff != "" {
				t.Errorf("a second scaffold: %v\n%s", err, diff)
			}
		})
	}
}

func TestARemovalKeepsNoCopyOfTheSettings(t *testing.T) {
	t.Parallel()
	f := open(t, map[string]string{"openclaw.json": "{gateway: {auth: {token: 'hush'}}}"})
	f.must(f.ScaffoldTeam(t.Context(), Scaffold{Recipe: "bakery", TeamID: "shop", ApplyConfig: true}))
	f.must(f.RemoveTeam(t.Context(), "shop", false))
	for name, text := range f.files(f.State) {
		if name != "openclaw.json" && strings.Contains(text, "hush") {
			t.Errorf("%s has the token", name)
		}
	}
	f.must(f.Restore(t.Context(), "last"))
	f.must(f.Agent("oven", ""))
}

func TestAFailureHalfWayChangesNothing(t *testing.T) {
	t.Parallel()
	f := open(t, map[string]string{"openclaw.json": "{/* mine */}"})
	f.must(f.ScaffoldTeam(t.Context(), Scaffold{Recipe: "bakery", TeamID: "old", ApplyConfig: true}))
	before, full := f.files(f.State), errors.New("the disk is full")
	f.Reconcile = func(set *change.Set, _ JobRequest) (*JobReport, error) {
		set.Last = func() error { return full }
		return &JobReport{}, nil
	}
	_, scaffolding := f.ScaffoldTeam(t.Context(), Scaffold{Recipe: "writing-team", TeamID: "shop", ApplyConfig: true})
	_, removing := f.RemoveTeam(t.Context(), "old", false)
	if diff := cmp.Diff(before, f.files(f.State)); !errors.Is(scaffolding, full) || !errors.Is(removing, full) || diff != "" || paths.IsFolder(f.folder("shop")) {
		t.Error(scaffolding, removing, diff)
	}
}

func TestATeamsCopyHidesNoOtherRecipe(t *testing.T) {
	t.Parallel()
	f := open(t, map[string]string{"workspace/recipes/my-cafe.md": strings.Replace(bakery, "id: bakery", "id: cafe", 1)})
	for _, id := range []string{"cafe", "developer"} {
		s := Scaffold{Recipe: "cafe", TeamID: id, OverwriteRecipe: true}
		if _, err := f.ScaffoldTeam(t.Context(), s); err == nil || !strings.Contains(err.Error(), "--auto-increment") {
			t.Errorf("%s: %v", id, err)
		}
		s.AutoIncrement = true
		if made, err := f.ScaffoldTeam(t.Context(), s); err != nil || made.RecipeID != id+"-2" {
			t.Errorf("%s: %+v, %v", id, made, err)
		}
	}
	f.must(f.ScaffoldTeam(t.Context(), Scaffold{Recipe: "writing-team", TeamID: "writing-team"}))
}

func TestJobsAreHandedOverWithConsent(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		setting string
		answers []bool
		want    Consent
	}{
		{"off", nil, ConsentOff},
		{"on", nil, ConsentEnable},
		{"prompt", nil, ConsentUnattended},
		{"prompt", []bool{false}, ConsentDeclined},
		{"prompt", []bool{true, false}, ConsentInstall},
		{"prompt", []bool{true, true}, ConsentEnable},
	} {
		f := open(t, map[string]string{"openclaw.json": "{plugins: {entries: {recipes: {config: {cronInstallation: '" + c.setting + "'}}}}}"})
		if c.answers != nil {
			f.Ask = func(string) (answer bool) { answer, c.answers = c.answers[0], c.answers[1:]; return answer }
		}
		f.must(f.ScaffoldTeam(t.Context(), Scaffold{Recipe: "bakery", TeamID: "shop", Heartbeat: true}))
		r := f.requests[0]
		got := fmt.Sprintln(r.Consent, r.Jobs[0].Name, r.Jobs[0].AgentID, r.Jobs[0].Message, r.Jobs[1].ID, r.Jobs[1].Channel)
		if got != string(c.want)+" shop • bakery • dawn shop-lead shop bakery {{other}} heartbeat-lead last\n" {
			t.Errorf("%s: %s", c.setting, got)
		}
	}
}

func TestAgentsAreFoundWithOrWithoutAnEntry(t *testing.T) {
	t.Parallel()
	for _, applied := range []bool{false, true} {
		f := open(t, nil)
		f.must(f.ScaffoldTeam(t.Context(), Scaffold{Recipe: "bakery", TeamID: "shop", ApplyConfig: applied}))
		f.must(f.AddRole(t.Context(), Scaffold{Recipe: "researcher", TeamID: "shop", Role: "scout", ApplyConfig: applied}))
		f.must(f.ScaffoldAgent(t.Context(), Scaffold{Recipe: "researcher", AgentID: "solo", ApplyConfig: applied}))
		for id, want := range map[string]string{
			"shop-lead":  "/workspace-shop/roles/lead [group:fs] [] 2",
			"oven":       "/workspace-shop/roles/baker [] [exec] 2",
			"shop-scout": "/workspace-shop/roles/scout [group:fs group:web] [exec] 4",
			"solo":       "/workspace-solo [group:fs group:web] [exec] 4",
		} {
			a, err := f.Agent(id, "")
			f.must(a, err)
			if got := fmt.Sprint(strings.TrimPrefix(a.Dir, f.State), " ", a.Tools.Allow, a.Tools.Deny, len(a.Instructions())); got != want {
				t.Errorf("%s: %s", id, got)
			}
		}
		testkit.Write(t, f.RecipesDir, map[string]string{"shop.md": "---\nid: [\n---\n"})
		if _, err := f.Agent("shop-lead", ""); (err == nil) != applied {
			t.Errorf("with a broken recipe: %v", err)
		}
		if _, err := f.Agent("shop-nobody", ""); err == nil {
			t.Error("an agent that is nowhere was found")
		}
	}
}

func TestAMisspeltPolicyInTheSettingsIsRefused(t *testing.T) {
	t.Parallel()
	for policy, refused := range map[string]bool{
		"{denny: ['exec']}": true, "{deny: ['exce']}": true, "{Deny: ['exec', 'cron'], elevated: false, alsoAllow: []}": false,
	} {
		f := open(t, map[string]string{"openclaw.json": "{agents: {list: [{id: 'solo', tools: " + policy + "}]}}", "workspace-solo/SOUL.md": ""})
		if _, err := f.Agent("solo", ""); (err != nil) != refused {
			t.Errorf("%s: %v", policy, err)
		}
	}
}

var variants = map[string]func(string) string{
	"BOM":              func(text string) string { return "\uFEFF" + text },
	"CRLF":             func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
	"no final newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
	"UTF-16": func(text string) string {
		var data []byte
		for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
			data = append(data, byte(unit), byte(unit>>8))
		}
		return string(data)
	},
}

func TestOrdinaryFilesReadLikeCleanOnes(t *testing.T) {
	t.Parallel()
	for name, save := range variants {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := open(t, map[string]string{
				"openclaw.json":                                    save("{\n  // mine\n}\n"),
				"workspace/recipes/My Café.MD":                     save(strings.Replace(bakery, "id: bakery", "id: cafe", 1)),
				"workspace-shop/work/backlog/0007-crème brûlée.MD": save("# Crème\n\nowner: lead\nSTATUS: queued\n\nText.\n"),
			})
			f.must(f.ScaffoldTeam(t.Context(), Scaffold{Recipe: "cafe", TeamID: "shop", ApplyConfig: true}))
			if got := testkit.Read(t, f.folder("shop"), "roles/baker/SOUL.md"); got != "You are shop baker,\nà shop.\n" {
				t.Errorf("%q", got)
			}
			board, err := f.Board("shop")
			f.must(board, err)
			taken, err := board.Take(t.Context(), "7", "Baker")
			f.must(taken, err)
			if got := testkit.Read(t, taken.Ticket.File); got != save("# Crème\n\nOwner: baker\nStatus: in-progress\n\nText.\n") {
				t.Errorf("%q", got)
			}
			if read, err := board.Read(taken.Ticket); err != nil || read.Title != "Crème" || read.Owner != "baker" || read.Lane != ticket.InProgress {
				t.Error(read, err)
			}
		})
	}
}
