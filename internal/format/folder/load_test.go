package folder_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"

	"rein/internal/flow"
	"rein/internal/format/folder"
	"rein/internal/testkit"
	"rein/internal/text/diag"
	"rein/internal/text/textfile"
	"rein/library"
)

var builtIn = folder.Options{Roles: []folder.Library{{FS: library.Roles, Dir: "built-in"}}}

func inMemory(files map[string]string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return fsys
}

func load(text string) (*flow.Flow, diag.List) {
	return folder.Load(folder.Source{FS: inMemory(map[string]string{"flow.yaml": text}), Name: "main"}, builtIn)
}

func everything(t *testing.T) map[string]string {
	t.Helper()
	archive := txtar.Parse([]byte(testkit.Read(t, "testdata", "everything.txtar")))
	files := map[string]string{"flow.yaml": string(archive.Comment)}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	return files
}

// outline is a flow's JSON without its positions, a line for each key and each step.
func outline(t *testing.T, f *flow.Flow) string {
	t.Helper()
	var model map[string]any
	if err := json.Unmarshal([]byte(flow.Format(f)), &model); err != nil {
		t.Fatal(err)
	}
	dropPositions(model)
	steps, _ := model["steps"].([]any)
	delete(model, "steps")
	lines := []string{flow.Format(model)}
	for _, step := range steps {
		lines = append(lines, flow.Format(step))
	}
	return strings.Join(lines, "\n") + "\n"
}

func dropPositions(value any) {
	switch value := value.(type) {
	case map[string]any:
		delete(value, "pos")
		for _, inner := range value {
			dropPositions(inner)
		}
	case []any:
		for _, inner := range value {
			dropPositions(inner)
		}
	}
}

func TestTheWholeLanguage(t *testing.T) {
	t.Parallel()
	f, problems := folder.Load(folder.Source{FS: inMemory(everything(t)), Name: "main"}, builtIn)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	testkit.Golden(t, filepath.Join("testdata", "everything.jsonl"), outline(t, f))

	var stored flow.Flow
	if err := json.Unmarshal([]byte(flow.Format(f)), &stored); err != nil || outline(t, &stored) != outline(t, f) {
		t.Errorf("the flow changes when it is stored: %v", err)
	}
}

func TestOrdinaryFilesReadLikeCleanOnes(t *testing.T) {
	t.Parallel()
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			return encoded
		}
	}
	same := func(text string) string { return text }
	clean, _ := folder.Load(folder.Source{FS: inMemory(everything(t)), Name: "my flöw"}, builtIn)
	for variant, change := range map[string]struct{ name, text func(string) string }{
		"BOM":              {same, func(text string) string { return "\ufeff" + text }},
		"CRLF":             {same, strings.NewReplacer("\n", "\r\n").Replace},
		"UTF-16LE":         {same, utf16(unicode.LittleEndian)},
		"UTF-16BE":         {same, utf16(unicode.BigEndian)},
		"no final newline": {same, strings.TrimSpace},
		"upper case":       {strings.ToUpper, same},
		"yml":              {strings.NewReplacer(".yaml", ".yml").Replace, same},
	} {
		dir := filepath.Join(t.TempDir(), "my flöw")
		for name, text := range everything(t) {
			testkit.Write(t, dir, map[string]string{change.name(name): change.text(text)})
		}
		f, problems := folder.Load(folder.Source{FS: os.DirFS(dir), Dir: dir}, builtIn)
		if diff := cmp.Diff(outline(t, clean), outline(t, f)); diff != "" || len(problems) > 0 {
			t.Errorf("%s: %v\n%s", variant, problems, diff)
		}
	}
}

func TestRedoTargetsAndReports(t *testing.T) {
	t.Parallel()
	f, problems := load(`steps:
  - {id: diff, run: git diff}
  - {id: plan, ask: x}
  - {id: look, role: reviewer}
  - {id: w1, role: worker, ask: x}
  - {id: w2, role: worker-2, ask: x}
  - {id: aside, role: worker, ask: x, needs: []}
  - {id: again, role: reviewer, needs: w2}
  - {role: judge, on_redo: worker, reports: [reviewer, plan, look.md]}
`)
	var got []string
	for _, s := range f.Steps {
		if s.Redo != nil {
			got = append(got, fmt.Sprint(s.ID, ">", s.Redo.Target, " ", s.Redo.VerdictOnly, s.Agent.Reports))
		}
	}
	want := []string{"plan>diff true []", "look>plan true []", "w1>plan true []", "w2>w1 true []", "again>w2 true []", "judge>w1 false [look again plan]"}
	if diff := cmp.Diff(want, got); diff != "" || len(problems) > 0 {
		t.Errorf("%v\n%s", problems, diff)
	}
}

func TestLibrariesAndUnsavedText(t *testing.T) {
	t.Parallel()
	project := folder.Library{FS: inMemory(map[string]string{"reviewer.md": "Ours."})}
	absent := folder.Library{FS: os.DirFS(filepath.Join(t.TempDir(), "absent"))}
	f, problems := folder.Load(folder.Source{FS: inMemory(map[string]string{"flow.yaml": "broken: [", "judge.md": "Saved."})}, folder.Options{
		Roles: append([]folder.Library{absent, project}, builtIn.Roles...),
		Files: map[string]string{"flow.yaml": "steps: [{role: reviewer}, {role: judge}, {role: verify}]", "judge.md": "Unsaved."},
	})
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	reviewer, judge, verify := f.Steps[0].Agent, f.Steps[1].Agent, f.Steps[2].Agent
	if reviewer.RoleText.String() != "Ours." || judge.Prompt.String() != "Unsaved." || reviewer.Verdict || !judge.Verdict || verify.Verdict {
		t.Errorf("got %s", outline(t, f))
	}
}

func TestVerifyOffLeavesOutTheVerifySteps(t *testing.T) {
	t.Parallel()
	const steps = "steps: [{role: planner}, {role: verify, id: look}, {log: Hello}, {role: verify}]\n"
	const all, fewer = "planner look<planner log-3<look verify<log-3", "planner log-3<planner"
	for text, want := range map[string]string{
		steps:                                    all,
		steps + "verify: judge":                  all,
		steps + "verify: true":                   all,
		steps + "verify: off":                    fewer,
		steps + `verify: "off"`:                  fewer,
		steps + "verify: false":                  fewer,
		steps + "verify: of":                     all + " bad_value",
		"steps: [{role: verify}]\nverify: off\n": "bad_value",
	} {
		f, problems := folder.Load(folder.Source{FS: inMemory(map[string]string{"flow.yaml": text})}, builtIn)
		var got []string
		for _, s := range f.Steps {
			name := s.ID
			for _, edge := range s.Needs {
				name += "<" + edge.From
			}
			got = append(got, name)
		}
		for _, p := range problems {
			got = append(got, p.Kind)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\ngives %v, want %s", text, got, want)
		}
	}
}

func TestALinkMustStayInTheFolder(t *testing.T) {
	t.Parallel()
	root := testkit.Folder(t, map[string]string{
		"other.md": "Outside.", "f/texts/a.md": "Inside.",
		"f/flow.yaml": "steps: [{role: a}, {role: b}, {role: c}, {role: d, prompt: up/other.md}]",
	})
	for name, target := range map[string]string{"a.md": "texts/a.md", "b.md": "../other.md", "c.md": filepath.Join(root, "other.md"), "up": "texts/../.."} {
		if err := os.Symlink(target, filepath.Join(root, "f", name)); err != nil {
			t.Fatal(err)
		}
	}
	f, problems := folder.Load(folder.Source{FS: os.DirFS(filepath.Join(root, "f"))}, builtIn)
	var got []string
	for _, p := range problems {
		got = append(got, p.NodeID+" "+p.Kind)
	}
	if diff := cmp.Diff([]string{"b path_outside", "c path_outside", "other path_outside"}, got); diff != "" {
		t.Error(diff)
	}
	if model := outline(t, f); !strings.Contains(model, "Inside.") || strings.Contains(model, "Outside.") {
		t.Errorf("got %s", model)
	}
}

func TestLoadReplies(t *testing.T) {
	t.Parallel()
	const want = `{"plan":[{"say":"{\"go\":\"no\",\"n\":2,\"ok\":true}"}],"review":[{"say":"😀"}],` +
		`"worker":[{"say":"one"},{"writes":{"a.txt":"x"},"usage":{"input":5,"cache_read":7,"output":6},"delay":1500000000,"error":"429"}]}`
	dir := testkit.Folder(t, map[string]string{
		"r.yaml": "plan: {say: {go: no, n: 2, ok: true}}\nreview: 😀\nworker.md:\n  - one\n" +
			"  - {writes: {a.txt: x}, usage: {input: 5, output_tokens: 6, cache_read_tokens: 7}, delay: 1.5, error: 429}\n",
		"r.json": "{\n\t\"plan\": [{\"say\": {\"go\": \"no\", \"n\": 2, \"ok\": true}}],\n\t\"review\":\"\\ud83d\\ude00\",\n\t\"worker\": [\"one\", " +
			`{"writes": {"a.txt": "x"}, "usage": {"input_tokens": 5, "output": 6, "cache_read_input_tokens": 7}, "delay": "1500ms", "error": 429}]}`,
		"bad.yaml": "plan: {risk: low}\nworker: []\n",
	})
	for _, name := range []string{"r.yaml", "r.json"} {
		if replies, problems := folder.LoadReplies(filepath.Join(dir, name)); flow.Format(replies) != want || len(problems) > 0 {
			t.Errorf("%s: got %s, %v", name, flow.Format(replies), problems)
		}
	}
	for name, errors := range map[string]int{"bad.yaml": 2, "absent.yaml": 1} {
		if _, problems := folder.LoadReplies(filepath.Join(dir, name)); problems.Count(diag.Error) != errors {
			t.Errorf("%s: got %v", name, problems)
		}
	}
}

func pastTheLimits() []struct{ name, kind, text string } {
	bomb := []byte("x-0: &a0 {a: 1}\n")
	for i := 1; i < 40; i++ {
		bomb = fmt.Appendf(bomb, "x-%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i, i-1)
	}
	return []struct{ name, kind, text string }{
		{"size", "too_large", strings.Repeat("#", textfile.MaxSize+1)},
		{"merges", "too_large", string(bomb)},
		{"nesting", "too_deep", strings.Repeat("[", 1<<20)},
		{"steps", "too_many_steps", "steps:\n" + strings.Repeat("  - log: x\n", 1_000_000)},
		{"steps in JSON", "too_many_steps", `{"steps": [` + strings.Repeat(`{"log": "]"},`, 1_000_000) + "{}]}"},
	}
}

func TestLimits(t *testing.T) {
	t.Parallel()
	for _, c := range pastTheLimits() {
		if _, problems := load(c.text); len(problems) != 1 || problems[0].Kind != c.kind {
			t.Errorf("%s: got %.200v", c.name, problems)
		}
	}
}

func BenchmarkRefusal(b *testing.B) {
	for _, c := range pastTheLimits() {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if _, problems := load(c.text); !problems.HasErrors() {
					b.Fatal("it is not refused")
				}
			}
		})
	}
}

func TestAFileThatCannotBeReadIsCalledAsTheFolderSpellsIt(t *testing.T) {
	t.Parallel()
	for want, files := range map[string]fstest.MapFS{
		"flow.yml":  {"flow.yml/inside": {}},
		"Worker.md": {"flow.yaml": {Data: []byte("steps: [{role: worker}]")}, "Worker.md": {Data: []byte("caf\xe9")}},
	} {
		if _, problems := folder.Load(folder.Source{FS: files}, folder.Options{}); len(problems) != 1 || problems[0].Pos.File != want {
			t.Errorf("got %v, want one problem in %s", problems, want)
		}
	}
}
