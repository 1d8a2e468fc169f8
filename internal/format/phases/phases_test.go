package phases_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"rein/internal/check"
	"rein/internal/flow"
	"rein/internal/format"
	"rein/internal/format/convert"
	"rein/internal/format/phases"
	"rein/internal/testkit"
	"rein/internal/text/diag"
)

type files = map[string]string

// sample gives the files of the project's own sample, with some replaced.
func sample(t testing.TB, changes files) files {
	t.Helper()
	all, dir := files{}, testkit.OwnSamples(t, "phases", "orchestrate")[0]
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			all[name] = testkit.Read(t, dir, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	maps.Copy(all, changes)
	return all
}

func load(all files) (*flow.Flow, diag.List) {
	f, problems := phases.Load(phases.Source{File: "workflow.yaml", Name: "orchestrate", Files: all})
	problems.Add(check.Flow(f, check.Environment{})...)
	return f, problems.Sorted()
}

func TestSamplesAreFoundCheckedDrawnAndConverted(t *testing.T) {
	t.Parallel()
	for _, dir := range testkit.Samples(t, "phases", "orchestrate") {
		finder := &format.Finder{StartDir: filepath.Dir(dir)}
		at, err := finder.Locate("orchestrate/workflow.yaml")
		if byName, _ := finder.Locate("orchestrate"); err != nil || at != byName || at.Format != format.Phases {
			t.Fatalf("found %v and %v: %v", at, byName, err)
		}
		f, problems := finder.Load(at)
		problems.Add(check.Flow(f, check.Environment{})...)
		folders, refused := convert.Flow(f, "mine", convert.Options{Roles: finder.Roles(at)})
		if problems.HasErrors() || len(folders) != 1+len(f.Subflows) {
			t.Errorf("%s: %v %v", dir, problems, refused)
		}
		drawing, drawn := phases.Draw(f), map[string]bool{}
		for _, node := range drawing.Nodes {
			drawn[node.ID] = true
		}
		for _, edge := range drawing.Edges {
			if !drawn[edge.From] || !drawn[edge.To] || !drawn["planning/lead"] {
				t.Errorf("%v joins no nodes of %v", edge, drawn)
			}
		}
	}
}

func TestAFlowWithStepsIsNotTakenForPhases(t *testing.T) {
	t.Parallel()
	dir := testkit.Folder(t, files{"workflow.yaml": "steps: [{log: phases}]", "other.yml": `{"phases": []}`})
	for name, want := range map[string]string{"workflow.yaml": format.Folder, "other.yml": format.Phases} {
		if at, err := (&format.Finder{StartDir: dir}).Locate(name); at.Format != want {
			t.Errorf("%s is %v: %v", name, at, err)
		}
	}
}

func TestAProblemHasItsPlace(t *testing.T) {
	t.Parallel()
	const main, baker = "workflow.yaml", "agents/baker.md"
	for _, c := range [][3]string{
		{main, "", "workflow.yaml:1:1 error missing_key"},
		{main, "phase: []", "workflow.yaml:1:1 error unknown_key"},
		{main, "phases: [baker]", "workflow.yaml:1:10 error bad_value"},
		{main, "phases: [{name: a}]", "workflow.yaml:1:10 error missing_key"},
		{main, "phases: [{agnets: [baker]}]", "workflow.yaml:1:11 error unknown_key"},
		{main, "phases: [{agents: [bakr]}]", "workflow.yaml:1:20 error missing_file"},
		{main, "phases:\n- agents: baker, nobody", "workflow.yaml:2:18 error missing_file"},
		{main, "phases: [{agents: [../../x]}]", "workflow.yaml:1:20 error path_outside"},
		{main, "phases: [{agents: [{personality: a}]}]", "workflow.yaml:1:20 error missing_key"},
		{main, "phases: [{agents: [taster]}]", "workflow.yaml:1:20 warning missing_personality"},
		{main, "phases: [{agents: [baker], gate: tests}]", "workflow.yaml:1:34 error bad_value"},
		{main, "phases: [{agents: [baker], loop: 0}]", "workflow.yaml:1:34 error bad_value"},
		{main, "phases: [{agents: [baker], loop: 2}]", "workflow.yaml:1:28 warning no_effect"},
		{main, "phases: [{agents: [baker], owner: me}]", "workflow.yaml:1:28 warning no_effect"},
		{main, "lead: boss\nphases: [{agents: [baker]}]", "workflow.yaml:1:7 error missing_file"},
		{main, "phases: [{agents: [" + strings.Repeat("a,", flow.MaxSteps) + "]}]", "workflow.yaml:1:10 error too_many_steps"},
		{baker, "---\nmdel: high\n---\nBake.", "agents/baker.md:2:1 error unknown_key"},
		{baker, "---\ntools: [read, shel]\n---\nBake.", "agents/baker.md:2:15 error bad_value"},
		{baker, "---\nname: cook\n---\nBake.", "agents/baker.md:2:7 warning no_effect"},
		{baker, "---\nmodel: high\nBake.", "agents/baker.md:1:1 error syntax"},
		{baker, "---\nmodel: high\n---\n", "agents/baker.md:1:1 error missing_prompt"},
		{"project.yml", "gate: {a: [b]}", "project.yml:1:1 error unknown_key"},
		{"project.yml", "gates: {a: []}", "project.yml:1:12 error empty_command"},
		{"project.yml", "coverage: {overall: 80}", "project.yml:1:1 warning no_effect"},
	} {
		_, problems := load(sample(t, files{"project.yml": "", c[0]: c[1]}))
		if len(problems) != 1 || fmt.Sprint(problems[0].Pos, " ", problems[0].Severity, " ", problems[0].Kind) != c[2] {
			t.Errorf("%.60q: got %v, want %s", c[1], problems, c[2])
		}
	}
}

func TestCopiesOfALargePromptAreLimited(t *testing.T) {
	t.Parallel()
	_, problems := load(files{"workflow.yaml": "phases: [{agents: [" + strings.Repeat("a,", 1000) + "]}]", "agents/a.md": strings.Repeat("word ", 200_000)})
	if len(problems) != 1 || problems[0].Kind != "too_large" {
		t.Errorf("got %v", problems)
	}
}

func TestFilesAsPeopleSaveThemReadTheSame(t *testing.T) {
	t.Parallel()
	meaning := func(all files) string {
		f, problems := load(all)
		return fmt.Sprint(flow.Format(flow.MeaningOf(f)), problems)
	}
	want := meaning(sample(t, nil))
	for name, save := range map[string]func(string) string{
		"BOM and CRLF":     func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"blank lines":      func(text string) string { return "\n" + text + "\n\n" },
		"no last newline":  strings.TrimSpace,
		"trailing spaces":  func(text string) string { return strings.ReplaceAll(text, "\n", " \n") },
		"tools as a text":  strings.NewReplacer("tools: [read, grep]", "tools: Read, Grep", "sequential: true", "sequential: yes").Replace,
		"agents with ends": strings.NewReplacer("[baker]", "baker.md", "gate: user", "gate: User").Replace,
		"UTF-16": func(text string) string {
			data := []byte{0xff, 0xfe}
			for _, unit := range utf16.Encode([]rune(text)) {
				data = append(data, byte(unit), byte(unit>>8))
			}
			return string(data)
		},
	} {
		saved := files{}
		for file, text := range sample(t, nil) {
			saved[file] = save(text)
		}
		if got := meaning(saved); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}

// shapes gives phase files of so many seats.
func shapes(seats int) map[string]string {
	const rest = ", exit: done, gate: user}\n"
	return map[string]string{
		"side by side": "phases:\n- {agents: [" + strings.Repeat("baker, ", seats) + "]" + rest,
		"sequential":   "phases:\n- {sequential: true, agents: [" + strings.Repeat("critic, ", seats) + "]" + rest,
		"ten a phase":  "phases:\n" + strings.Repeat("- {agents: ["+strings.Repeat("baker, ", 10)+"]"+rest, seats/10),
		"one a phase":  "phases:\n" + strings.Repeat("- {agents: [baker]"+rest+"- {agents: [critic]"+rest, seats/2),
	}
}

// Bytes allocated stand in for time. The test is not parallel, so that they are its own.
func TestCostGrowsInStepWithTheSeats(t *testing.T) {
	for shape := range shapes(0) {
		allocated := func(seats int) uint64 {
			all := sample(t, files{"workflow.yaml": shapes(seats)[shape], "project.yml": ""})
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			if _, problems := load(all); len(problems) > 0 {
				t.Fatalf("%s: %v", shape, problems[0])
			}
			runtime.ReadMemStats(&after)
			return after.TotalAlloc - before.TotalAlloc
		}
		if small, large := allocated(200), allocated(800); large > 6*small {
			t.Errorf("%s: four times the seats take %d times the memory", shape, large/small)
		}
	}
}

func BenchmarkCheck1000Seats(b *testing.B) {
	for shape, text := range shapes(1000) {
		finder := &format.Finder{StartDir: testkit.Folder(b, sample(b, files{"workflow.yaml": text}))}
		b.Run(shape, func(b *testing.B) {
			for b.Loop() {
				at, err := finder.Locate("workflow.yaml")
				f, problems := finder.Load(at)
				if problems.Add(check.Flow(f, check.Environment{})...); err != nil || problems.HasErrors() {
					b.Fatal(err, problems)
				}
			}
		})
	}
}

func FuzzLoad(f *testing.F) {
	all := sample(f, nil)
	f.Add(all["workflow.yaml"], all["agents/baker.md"], all["project.yml"])
	f.Add("lead: baker\nphases: [{name: run, agents: 'baker, baker'}, {name: run-2, agents: [lead]}]", "{{ {TASK}", "standards: [{a: b}]")
	f.Fuzz(func(t *testing.T, workflow, agent, project string) {
		given := maps.Clone(all)
		given["workflow.yaml"], given["agents/baker.md"], given["project.yml"] = workflow, agent, project
		model, problems := load(given)
		phases.Draw(model)
		for _, p := range problems {
			// The reader makes the graph, so a fault in that is its own.
			if p.Pos.File == "" || slices.Contains(strings.Fields("duplicate_id reserved_name bad_name unknown_step not_upstream cycle"), p.Kind) {
				t.Errorf("%v", p)
			}
		}
	})
}
