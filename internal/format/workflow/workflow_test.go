package workflow_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"rein/internal/check"
	"rein/internal/flow"
	"rein/internal/format"
	"rein/internal/testkit"
	"rein/internal/text/diag"
)

const file = "my équipe/Menu.Workflow.JSON"

func finding(t testing.TB, text string) (*format.Finder, format.Location) {
	t.Helper()
	dir := testkit.Folder(t, map[string]string{file: text})
	finder := &format.Finder{StartDir: dir}
	at, err := finder.Locate(file)
	if err != nil {
		t.Fatal(err)
	}
	return finder, at
}

func load(t testing.TB, text string) (*flow.Flow, diag.List) {
	t.Helper()
	finder, at := finding(t, text)
	f, problems := finder.Load(at)
	return f, append(problems, check.Flow(f, check.Environment{})...).Sorted()
}

func TestMistakesAreFoundInOnePass(t *testing.T) {
	t.Parallel()
	_, problems := load(t, testkit.Read(t, "testdata", "mistakes.json"))
	var out strings.Builder
	if err := diag.Render(&out, problems, diag.Options{}); err != nil {
		t.Fatal(err)
	}
	testkit.Golden(t, filepath.Join("testdata", "mistakes.out"), out.String())
}

// graph writes a workflow of exec nodes, with edges such as a>b and a>b:error.
func graph(nodes, edges string) string {
	var all, links []any
	for word := range strings.FieldsSeq(nodes) {
		id, from, _ := strings.Cut(word, "<")
		node := map[string]any{"id": id, "kind": "tool", "action": map[string]any{"tool": "exec", "args": map[string]any{"command": "true"}}}
		if id == "start" || id == "end" {
			node = map[string]any{"id": id, "type": id}
		}
		if from != "" {
			node["input"] = map[string]any{"from": strings.Split(from, ",")}
		}
		all = append(all, node)
	}
	for word := range strings.FieldsSeq(edges) {
		ends, on, _ := strings.Cut(word, ":")
		from, to, _ := strings.Cut(ends, ">")
		links = append(links, map[string]string{"from": from, "to": to, "on": on})
	}
	return flow.Format(map[string]any{"id": "graph", "nodes": all, "edges": links})
}

func TestOrder(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, nodes, edges, want string }{
		{"no edges", "start a b end", "", "a() b(a)"},
		{"not in order", "b a", "a>b", "a() b(a)"},
		{"a fan-in waits", "start j a b", "start>a start>b a>j b>j", "a() b(~a) j(a b)"},
		{"an error edge", "a h b", "a>h:error a>b", "a() h(a.failed) b(a)"},
		{"an always edge", "a b", "a>b:always", "a() b(a a.failed)"},
		{"an error that ends", "a end", "a>end:error", "a() end(a.failed)"},
		{"after a branch", "start a h b", "start>a a>h:error start>b", "a() h(a.failed) b(~a ~h ~a.failed)"},
		{"a branch keeps its turn", "a b h", "a>b:always a>h:error", "a() b(a a.failed) h(a.failed & ~b)"},
		{"input.from beats edges", "a b c<a,b h", "a>b h>c b>h:error", "a() b(a) c(a & b) h(b.failed)"},
		{"a loop runs once", "start a b", "start>a a>b b>a", "a() b(a)"},
		{"our own names", "run run_ a/b", "", "run__() run_(run__) a_b(run_)"},
	} {
		f, problems := load(t, graph(c.nodes, c.edges))
		var steps []string
		for _, s := range f.Steps {
			var edges []string
			for _, e := range s.Needs {
				edges = append(edges, map[bool]string{true: "~"}[e.OrderOnly]+strings.TrimSuffix(e.From+"."+e.On, "."))
			}
			steps = append(steps, fmt.Sprintf("%s(%s)", s.ID, strings.Join(edges, map[bool]string{true: " & ", false: " "}[s.NeedsAll])))
		}
		if got := strings.Join(steps, " "); got != c.want || problems.HasErrors() {
			t.Errorf("%s: got %s, %v", c.name, got, problems)
		}
	}
}

const menu = `{"id": "menu", "timezone": "UTC", "triggers": [{"kind": "cron", "id": "t", "expr": "0 9 * * *", "enabled": false}],
"nodes": [
 {"id": "idea", "type": "llm", "x": 1.5, "y": 40, "name": "Idée",
  "config": {"agentId": "lead", "model": "openai-codex/gpt-5.2", "promptTemplate": "Invent a {{trigger.task}}."}},
 {"id": "film", "kind": "media-video", "action": {"video_prompt": "{{idea.text}}", "aspect_ratio": "9:16", "duration": "8s"}}]}
`

func TestOrdinaryFilesReadAlike(t *testing.T) {
	t.Parallel()
	want, problems := load(t, menu)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	agent, media := want.Steps[0].Agent, want.Steps[1].Media
	got := fmt.Sprintf("%s %s %s %s %s %v", agent.Provider.Name, agent.Provider.Model, agent.Prompt, media.Size, media.Duration, want.Triggers[0].Disabled)
	if got != "codex gpt-5.2 Invent a {{ inputs.task_ }}. 9:16 8s true" {
		t.Errorf("got %s", got)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(menu)
	for name, text := range map[string]string{
		"BOM": "\ufeff" + menu, "CRLF": strings.ReplaceAll(menu, "\n", "\r\n"), "UTF-16": utf16, "no final newline": strings.TrimSpace(menu),
	} {
		if f, problems := load(t, text); len(problems) > 0 || !cmp.Equal(f, want) {
			t.Errorf("%s: %v\n%s", name, problems, cmp.Diff(want, f))
		}
	}
}

func TestDrawing(t *testing.T) {
	t.Parallel()
	finder, at := finding(t, menu)
	drawing, problems := finder.DrawWorkflow(at)
	const want = `{"nodes":[{"id":"idea","type":"llm","name":"Idée","agent":"lead","x":1.5,"y":40,"line":3,` +
		`"config":{"model":"openai-codex/gpt-5.2","promptTemplate":"Invent a {{trigger.task}}."}},` +
		`{"id":"film","type":"media-video","name":"film","x":0,"y":200,"line":5,` +
		`"config":{"aspect_ratio":"9:16","duration":"8s","video_prompt":"{{idea.text}}"}}],"edges":[{"from":"idea","to":"film","on":"success"}]}`
	if got := flow.Format(drawing); got != want || len(problems) > 0 {
		t.Errorf("got %s, %v", got, problems)
	}
}

func FuzzLoad(f *testing.F) {
	for _, text := range []string{menu, testkit.Read(f, "testdata", "mistakes.json"), graph("start a b<a end", "start>a:error a>b b>end:always"), "null", "[]", "{}", ""} {
		f.Add(text)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		at := format.Location{Path: filepath.Join(dir, "a.workflow.json"), Format: format.Workflow}
		finder := &format.Finder{StartDir: dir, Overlay: map[string]string{at.Path: text}}
		loaded, problems := finder.Load(at)
		if problems.Add(check.Flow(loaded, check.Environment{})...); len(loaded.Steps) == 0 && !problems.HasErrors() {
			t.Error("it has no steps, and no error")
		}
	})
}

func TestAJSONFieldIsAnObject(t *testing.T) {
	t.Parallel()
	f, _ := load(t, `{"id": "a", "nodes": [{"id": "n", "type": "llm",
		"config": {"promptTemplate": "Go", "outputFields": [{"name": "v", "type": "json"}]}}]}`)
	for value, fits := range map[string]bool{`{"a": [1]}`: true, `{}`: true, `7`: false, `[1]`: false, `"x"`: false, `null`: false} {
		if _, err := flow.ParseFields(f.Steps[0].Output, `{"v": `+value+`}`); (err == nil) != fits {
			t.Errorf("%s gave %v", value, err)
		}
	}
}

func TestOnlyTheTeamsFilesThatAWorkflowDoesNotNameAreIncidental(t *testing.T) {
	t.Parallel()
	finder, at := finding(t, `{"id": "a", "nodes": [
		{"id": "n", "type": "llm", "config": {"promptTemplate": "Good work: see {{file:notes/plan.md}}.\nroles/dev/MEMORY.md."}},
		{"id": "x", "type": "tool", "config": {"tool": "exec", "args": {"command": "post ./shared/ads/ad-{{run.id}}.md outbox"}}}]}`)
	testkit.Write(t, finder.StartDir, map[string]string{"team.json": "{}"})
	f, _ := finder.Load(at)
	for name, want := range map[string]bool{
		"work/backlog/0001-a.md": true, "inbox/a.md": true, "notes/status.md": true, "roles/lead/MEMORY.md": true, "shared/a.md": true,
		"notes/plan.md": false, "roles/dev/MEMORY.md": false, "shared/ads/ad-1.md": false, "outbox/a.md": false,
		"scripts/post": false, "workflow.md": false, "shared-context/BRAND.md": false,
	} {
		if f.IsIncidental(name) != want {
			t.Errorf("%s is incidental: %t, by %v", name, !want, f.Incidental)
		}
	}
}

func TestWhatAWorkflowReachesByAnotherWayIsNotIncidental(t *testing.T) {
	t.Parallel()
	finder, at := finding(t, `{"id": "a", "nodes": [
		{"id": "n", "type": "llm", "config": {"promptTemplatePath": "prompts/n.md"}},
		{"id": "x", "type": "tool", "config": {"tool": "exec", "args": {"command": "./scripts/post shared/ads/a+b.md; zip -r z shared-context"}}}]}`)
	testkit.Write(t, finder.StartDir, map[string]string{
		"team.json": "{}", "prompts/n.md": "Good work. {{file:notes/plan.md}}", "scripts/post": "#!/bin/sh\ncat outbox/*.md\n",
	})
	f, _ := finder.Load(at)
	for name, want := range map[string]bool{
		"work/backlog/0001-a.md": true, "notes/status.md": true, "shared/a.md": true,
		"notes/plan.md": false, "outbox/a.md": false, "shared/ads/a+b.md": false, "shared-context/kpis/a.md": false,
	} {
		if f.IsIncidental(name) != want {
			t.Errorf("%s is incidental: %t, by %v", name, !want, f.Incidental)
		}
	}
}
