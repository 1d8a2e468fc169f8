package check_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"rein/internal/check"
	"rein/internal/flow"
	"rein/internal/format"
	"rein/internal/format/folder"
	"rein/internal/provider"
	"rein/internal/testkit"
	"rein/internal/text/diag"
	"rein/library"
)

var environment = check.Environment{
	MCPServers: []string{"github"},
	Tools:      []string{"publish"},
	Media: func(_ *flow.Flow, s *flow.Step) error {
		if s.Media.Driver.Text == "stills" && s.Media.Type != "image" {
			return errors.New("stills makes only images")
		}
		return nil
	},
	Capabilities: func(f *flow.Flow, s *flow.Step) (string, provider.Capabilities, error) {
		name := "claude"
		for _, p := range []*flow.Provider{f.Provider, s.Agent.Provider} {
			if p != nil {
				name = p.Name
			}
		}
		switch name {
		case "claude", "cli", "fake":
			return name, provider.Capabilities{
				Tools: true, Enforces: flow.AllTools, Paths: true, Seed: true, Continues: true, MCP: true, Efforts: []string{"low", "high"},
			}, nil
		case "openai":
			return name, provider.Capabilities{Seed: true, Continues: true, Temperature: true}, nil
		case "command":
			return name, provider.Capabilities{Tools: true}, nil
		default:
			return "", provider.Capabilities{}, fmt.Errorf("there is no provider %q", name)
		}
	},
}

// archive reads a flow.yaml, followed by any other files of its folder.
func archive(text string) map[string]string {
	parsed := txtar.Parse([]byte(text))
	files := map[string]string{"flow.yaml": string(parsed.Comment)}
	for _, file := range parsed.Files {
		files[file.Name] = string(file.Data)
	}
	return files
}

// loadAndCheck reads the files as a folder on disk, in which sub-flows are found too.
func loadAndCheck(t *testing.T, files map[string]string) (*flow.Flow, diag.List) {
	t.Helper()
	finder := &format.Finder{StartDir: testkit.Folder(t, files)}
	root, problems := finder.Load(format.Location{Name: "main", Path: finder.StartDir, Format: format.Folder})
	return root, append(problems, check.Flow(root, environment)...).Sorted()
}

// checkText reads a flow.yaml in memory, and looks for no sub-flows.
func checkText(text string) (*flow.Flow, diag.List) {
	f, problems := folder.Load(folder.Source{Name: "main"}, folder.Options{Roles: []folder.Library{{FS: library.Roles}}, Files: map[string]string{"flow.yaml": text}})
	return f, append(problems, check.Flow(f, environment)...)
}

func badFiles(t testing.TB) []string {
	t.Helper()
	paths, _ := filepath.Glob("testdata/*.txtar")
	if len(paths) == 0 {
		t.Fatal("there are no cases in testdata")
	}
	return paths
}

func TestBadFiles(t *testing.T) {
	t.Parallel()
	for _, path := range badFiles(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			files := archive(testkit.Read(t, path))
			_, problems := loadAndCheck(t, files)
			for _, p := range problems {
				if p.Hint == "" || p.Pos.Column == 0 {
					t.Errorf("no remedy or no place: %v", p)
				}
			}
			var out strings.Builder
			source := func(file string) string { return files[file] }
			if err := diag.Render(&out, problems, diag.Options{Source: source}); err != nil {
				t.Fatal(err)
			}
			testkit.Golden(t, strings.TrimSuffix(path, ".txtar")+".out", out.String())
		})
	}
}

func TestOrdinaryFilesGiveTheSameProblems(t *testing.T) {
	t.Parallel()
	for _, path := range badFiles(t) {
		text := testkit.Read(t, path)
		_, want := loadAndCheck(t, archive(text))
		files := archive(text)
		for name, content := range files {
			files[name] = "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")
		}
		if _, got := loadAndCheck(t, files); got.Error() != want.Error() {
			t.Errorf("%s with a BOM and CRLF:\n%v\nwant:\n%v", path, got, want)
		}
	}
}

func TestSamplesHaveNoErrors(t *testing.T) {
	t.Parallel()
	for _, path := range testkit.Samples(t, "flow-folder", "*", "flow.yaml") {
		files := map[string]string{"flow.yaml": testkit.Read(t, path)}
		for _, name := range []string{"worker", "patcher", "tester", "reviewer-minimalist", "reviewer-maximalist", "sweet-tooth", "purist"} {
			files[name+".md"] = "Do the work."
		}
		if f, problems := loadAndCheck(t, files); problems.HasErrors() || len(f.Steps) == 0 {
			t.Errorf("%s:\n%v", path, problems)
		}
	}
}

func TestSubflowsNestSixteenDeep(t *testing.T) {
	t.Parallel()
	for depth, want := range map[int]string{flow.MaxSubflowDepth: "", flow.MaxSubflowDepth + 1: "too_deep"} {
		text := "steps: [{flow: f1}]\n"
		for i := 1; i < depth; i++ {
			text += fmt.Sprintf("-- f%d/flow.yaml --\nsteps: [{flow: f%d}]\n", i, i+1)
		}
		_, problems := loadAndCheck(t, archive(text+fmt.Sprintf("-- f%d/flow.yaml --\nsteps: [{log: x}]\n", depth)))
		if got := kinds(problems); got != want {
			t.Errorf("%d deep: got %q, want %q", depth, got, want)
		}
	}
}

func TestAStepThatNeedsAllOfTwoOutcomes(t *testing.T) {
	t.Parallel()
	f := &flow.Flow{Steps: []*flow.Step{
		{ID: "a", Kind: flow.KindApprove, Choices: []string{"x", "y"}},
		{ID: "b", Kind: flow.KindLog, NeedsAll: true, Needs: []flow.Edge{{From: "a", On: "x"}, {From: "a", On: "y"}}},
	}}
	if got := kinds(check.Flow(f, check.Environment{})); got != "unreachable" {
		t.Errorf("got %q", got)
	}
}

func kinds(problems diag.List) string {
	var all []string
	for _, p := range problems {
		all = append(all, p.Kind)
	}
	return strings.Join(all, " ")
}

func FuzzLoadAndCheck(f *testing.F) {
	for _, path := range badFiles(f) {
		f.Add(testkit.Read(f, path))
	}
	f.Fuzz(func(t *testing.T, text string) {
		loaded, problems := checkText(text)
		if len(loaded.Steps) == 0 && !problems.HasErrors() {
			t.Error("a flow with no steps passes")
		}
		for _, p := range problems {
			if p.Kind == "" || p.Pos.File == "" {
				t.Errorf("no kind or no file: %#v", p)
			}
		}
	})
}

func BenchmarkLoadAndCheck(b *testing.B) {
	shapes := []string{
		"  - {id: s%d, role: reviewer, ask: 'Review {{ s0.text }}', output: {risk: [low, high]}, needs: s%d}\n",
		"  - {id: s%d, log: risky, if: 's%d.risk == \"high\"'}\n",
		"  - {id: s%d, run: 'echo {{ s%d.text }}', gates: [{gate: regex, pattern: ok}]}\n",
		"  - {id: s%d, join: [s0, s%d]}\n",
	}
	for _, steps := range []int{1_000, 10_000} {
		text := []byte("steps:\n  - {id: s0, run: make}\n")
		for i := 1; i < steps; i++ {
			text = fmt.Appendf(text, shapes[(i-1)%len(shapes)], i, i-1)
		}
		b.Run(fmt.Sprint(steps), func(b *testing.B) {
			for b.Loop() {
				if _, problems := checkText(string(text)); len(problems) > 0 {
					b.Fatal(problems[0])
				}
			}
		})
	}
}
