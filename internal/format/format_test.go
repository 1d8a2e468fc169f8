package format_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"rein/internal/flow"
	"rein/internal/format"
	"rein/internal/testkit"
)

type files = map[string]string

const plain = "steps: [{log: x}]"

func calling(names ...string) string {
	return "steps: [{flow: " + strings.Join(names, "}, {flow: ") + "}]"
}

func project(t *testing.T) *format.Finder {
	t.Helper()
	return &format.Finder{Flows: "extra", StartDir: testkit.Folder(t, files{
		"extra/both/flow.yaml": plain, "flows/both/flow.yaml": plain, "flows/minimal/flow.yaml": plain, "flows/My Flöw/FLOW.YML": plain,
		"flows/_part/flow.yaml": plain, "flows/notes/a.md": "", "flows/loose.yaml": plain, "flows/w.workflow.json": "{}",
		".arma/flows/arma.armaflow.json": "{}", "here/flow.yaml": plain, "d.flw": "{}",
	})}
}

func TestLocate(t *testing.T) {
	t.Parallel()
	finder := project(t)
	for word, want := range (files{
		"both":                 "both extra/both folder",
		"minimal":              "minimal flows/minimal folder",
		"my flöw":              "My Flöw flows/My Flöw folder",
		"_part":                "_part flows/_part folder",
		"Code-Review":          "code-review library:code-review folder",
		"arma":                 "arma .arma/flows/arma.armaflow.json armaflow",
		"w":                    "w flows/w.workflow.json workflow",
		"here":                 "here here folder",
		"d.flw":                "d d.flw flw",
		"flows/both/":          "both flows/both folder",
		"flows/both/flow.yaml": "both flows/both folder",
		"flows/loose.yaml":     "loose flows/loose.yaml folder",
		"bohh":                 `there is no flow named "bohh" (looked in extra, flows, .arma/flows, the library); did you mean "both"?`,
		"flows/notes":          "there is no flow at flows/notes: the folder has no flow.yaml",
		"flows/notes/a.md":     "there is no flow at flows/notes/a.md: it is another kind of file; give a flow's folder",
		"absent.flw":           "there is no flow at absent.flw: it does not exist",
		"":                     `there is no flow named ""`,
	}) {
		at, err := finder.Locate(word)
		got := fmt.Sprint(err)
		if err == nil {
			got = strings.Join([]string{at.Name, strings.TrimPrefix(at.Path, finder.StartDir+"/"), at.Format}, " ")
			if again, err := (&format.Finder{StartDir: t.TempDir(), NoProject: true}).Locate(at.Path); again != at {
				t.Errorf("%s: from another folder it is %v, %v", word, again, err)
			}
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", word, got, want)
		}
	}
	finder.Flows = "absent"
	if _, err := finder.Locate("minimal"); err == nil {
		t.Error("a --flows that does not exist is ignored")
	}
}

func TestList(t *testing.T) {
	t.Parallel()
	finder := project(t)
	for noProject, want := range map[bool]string{false: "My Flöw,arma,both,minimal,w", true: "both"} {
		finder.NoProject = noProject
		var own, all []string
		for _, at := range finder.List() {
			if all = append(all, at.Name); !at.Builtin {
				own = append(own, at.Name)
			}
		}
		if got := strings.Join(own, ","); got != want || strings.Count(fmt.Sprint(all), "minimal") != 1 || slices.Contains(all, "_test-suite") {
			t.Errorf("got %s among %v, want %s", got, all, want)
		}
	}
}

func load(t *testing.T, finder *format.Finder, word string) (*flow.Flow, string) {
	t.Helper()
	at, err := finder.Locate(word)
	if err != nil {
		t.Fatal(err)
	}
	f, problems := finder.Load(at)
	var said []string
	for _, p := range problems {
		said = append(said, p.Pos.String()+" "+p.Message+" "+p.Hint)
	}
	return f, strings.Join(said, "\n")
}

func TestSubflows(t *testing.T) {
	t.Parallel()
	finder := &format.Finder{StartDir: testkit.Folder(t, files{
		"far/a/flow.yaml": calling("b", "./inner", "../b", "c", "minimal"), "far/a/inner/flow.yaml": plain, "far/b/flow.yaml": calling("c"),
		"flows/b/flow.yaml": plain, "flows/c/flow.yaml": plain, "flows/_test-suite/flow.yaml": plain,
	})}
	f, problems := load(t, finder, "far/a")
	var keys []string
	for _, s := range f.Steps {
		keys = append(keys, s.Subflow.Key)
	}
	if got := strings.Join(keys, " "); got != "far/b far/a/inner far/b flows/c library:minimal" || problems != "" || len(f.Subflows) != 4 || f.Subflows["far/b"].Subflows != nil {
		t.Errorf("got %s of %v: %s", got, slices.Collect(maps.Keys(f.Subflows)), problems)
	}
	if f, _ := load(t, finder, "fix-with-test"); f.Subflows["library:_test-suite"] == nil {
		t.Error("the project replaced a part of a library flow")
	}
}

func TestProblems(t *testing.T) {
	t.Parallel()
	tree := files{
		"flows/a/flow.yaml": calling("b"), "flows/b/flow.yaml": calling("a"), "flows/typo/flow.yaml": calling("minimul"), "d.flw": "{}",
		"flows/n17/flow.yaml": plain, "flows/late/flow.yaml": calling("n9", "n1"),
	}
	for n := range 17 {
		next := fmt.Sprint("n", n+1)
		tree[fmt.Sprintf("flows/n%d/flow.yaml", n)] = calling(next, next)
	}
	finder := &format.Finder{StartDir: testkit.Folder(t, tree)}
	for word, want := range (files{
		"a": "flows/b/flow.yaml:1:16 a runs itself: a -> b -> a", "typo": `did you mean "minimal"?`,
		"n1": "", "n0": "limit of 16", "late": "limit of 16", "d.flw": "checked and drawn, but not run",
	}) {
		if _, got := load(t, finder, word); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", word, got, want)
		}
	}
}

func TestRolesAndSources(t *testing.T) {
	t.Parallel()
	dir := testkit.Folder(t, files{"flows/a/flow.yaml": "broken: [", "roles/library/reviewer.md": "Ours."})
	const unsaved = "steps: [{role: reviewer}, {role: judge}]"
	finder := &format.Finder{StartDir: dir, Overlay: files{dir + "/flows/a/flow.yaml": unsaved}}
	f, problems := load(t, finder, "a")
	if problems != "" {
		t.Fatal(problems)
	}
	builtIn, _ := load(t, finder, "minimal")
	for file, want := range (files{
		f.Pos.File: unsaved, builtIn.Pos.File: "description:",
		f.Steps[0].Agent.RoleText.Pos.File: "Ours.", f.Steps[1].Agent.RoleText.Pos.File: "You are the judge.",
	}) {
		if got := finder.Source(file); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %.40q, want %q", file, got, want)
		}
	}
	finder.NoProject = true
	if f, _ := load(t, finder, "flows/a"); f.Steps[0].Agent.RoleText.String() == "Ours." {
		t.Error("the project's roles are read")
	}
}
