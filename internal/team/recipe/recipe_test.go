package recipe

import (
	"strings"
	"testing"

	"rein/internal/testkit"
	"rein/library"
)

func TestMistakesHaveAPlace(t *testing.T) {
	t.Parallel()
	for front, want := range map[string]string{
		"name: x":                                "r.md:2:1 missing_key",
		"":                                       "r.md:1:1 missing_key",
		"id: ../x":                               "r.md:2:5 bad_id",
		"id: x\nkind: team":                      "r.md:2:1 missing_key",
		"id: x\nrequiredSkills: [../s]":          "r.md:3:18 bad_id",
		"id: x\nfiles: [{path: a, template: t}]": "r.md:3:29 unknown_template",
		"id: x\nfiles: [{path: a/../../b, template: t}]\ntemplates: {t: ''}":                   "r.md:3:16 bad_path",
		"id: x\nfiles: [{path: /b, template: t}]\ntemplates: {t: ''}":                          "r.md:3:16 bad_path",
		"id: x\nagents: [{role: ../up}]":                                                       "r.md:3:17 bad_id",
		"id: x\ncronJobs: [{id: a, message: m}]":                                               "r.md:3:12 missing_key",
		"id: x\ncronJobs:\n- {id: a, schedule: s, task: m}\n- {id: a, schedule: s, prompt: m}": "r.md:5:3 duplicate_id",
	} {
		problems := Parse("r.md", "---\n"+front+"\n---").Problems
		if len(problems) != 1 || problems[0].Pos.String()+" "+problems[0].Kind != want {
			t.Errorf("%q: want %s, got %v", front, want, problems)
		}
	}
}

func TestWhatWouldBeIgnoredIsReported(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		front, hint string
		stops       bool
	}{
		{"tools: {alow: [read]}", `"allow"`, true},
		{"tools: {denny: [exec]}", `"deny"`, true},
		{"tool: {deny: [exec]}", `"tools"`, true},
		{"agents: [{role: a, Tools: {deny: [exec]}}]\nfiles: [{path: a, template: t}]", `"tools"`, true},
		{"agents: [{role: a}]\nfiles: [{path: shared-context/MENU.md, template: tt}]", `"t"`, false},
		{"tools: {elevated: false}", "profile, allow, deny", false},
		{"tools: {allow: }", "[]", false},
		{"tools: {deny: [exce]}", `"exec"`, true},
		{"tools: {deny: [runtime]}", `"group:runtime"`, true},
		{"tools: {deny: ['grup:fs']}", `"group:fs"`, true},
		{"tools: {allow: ['group:wbe']}", `"group:web"`, false},
		{"cronJobs: [{id: a, schedule: s, message: m, timezon: UTC}]", `"timezone"`, false},
	} {
		problems := Parse("r.md", "---\nid: x\ntemplates: {t: ''}\n"+c.front+"\n---").Problems
		if len(problems) != 1 || !strings.Contains(problems[0].Hint, c.hint) || problems.HasErrors() != c.stops {
			t.Errorf("%q: got %+v", c.front, problems)
		}
	}
	if r := Parse("r.md", "---\nid: x\ntools: {allow: [Read, 'web_*', cron, 'group:ui']}\n---"); len(r.Problems) > 0 {
		t.Error(r.Problems)
	}
}

func TestValuesOfTheWrongShapeAreProblems(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"kind", "templates", "files", "tools", "agents", "cronJobs"} {
		for _, value := range []string{"word", "[[1]]"} {
			if r := Parse("r.md", "---\nid: x\n"+key+": "+value+"\n---\n"); !r.Problems.HasErrors() {
				t.Errorf("%s: %s was accepted", key, value)
			}
		}
	}
}

func TestRenderMakesOnePass(t *testing.T) {
	t.Parallel()
	if got := Render("{{ a }}|{{b}}|{{no.such}}|{{not one}}", map[string]string{"a": "{{b}}", "b": "$1"}); got != "{{b}}|$1||{{not one}}" {
		t.Error(got)
	}
}

func TestACopyKeepsItsComments(t *testing.T) {
	t.Parallel()
	got, err := Parse("r.md", "---\n# why\nid: old # here\nmine: yes\n---\nid: body\n").Renamed("123")
	if r := Parse("c.md", got); err != nil || r.ID != "123" || r.Name != "123" || !strings.Contains(got, "# why\n") || !strings.HasSuffix(got, "---\nid: body\n") {
		t.Errorf("%q (%v)", got, err)
	}
}

func TestBuiltinAndDocumentedRecipesWork(t *testing.T) {
	t.Parallel()
	_, example, _ := strings.Cut(testkit.Read(t, testkit.Root(), "docs", "teams.md"), "```markdown\n")
	shelf, err := Load(library.Recipes, testkit.Folder(t, map[string]string{"example.md": example}))
	if err != nil || len(shelf) != 15 {
		t.Fatal(len(shelf), err)
	}
	for _, r := range shelf {
		if len(r.Problems) > 0 || len(r.CronJobs) == 0 {
			t.Errorf("%s has %d jobs, and problems: %v", r.Path, len(r.CronJobs), r.Problems)
		}
	}
}
