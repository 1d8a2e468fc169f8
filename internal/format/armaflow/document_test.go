package armaflow

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"rein/internal/testkit"
)

func open(t testing.TB, path string) *Document {
	t.Helper()
	doc, problems := Open(path)
	if doc == nil {
		t.Fatal(problems)
	}
	return doc
}

// render sends the drawing through JSON, as a browser would.
func render(t testing.TB, doc *Document) (script, drawing string) {
	t.Helper()
	data, _ := json.Marshal(doc.Drawing)
	var edited Drawing
	if err := json.Unmarshal(data, &edited); err != nil {
		t.Fatal(err)
	}
	text, data, problems := doc.Render(edited)
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	return string(text), string(data)
}

func openText(t testing.TB, text string) *Document {
	return open(t, filepath.Join(testkit.Folder(t, map[string]string{"f.armaflow": text}), "f.armaflow"))
}

func TestAnInjectedSchemaAddsToTheFieldsThatAnAgentHas(t *testing.T) {
	t.Parallel()
	doc := openText(t, "/spawn a \"Go\"\n  /complete\n    /field grade string required\n    /field size string\n")
	agent := doc.Drawing.Nodes[0].ID
	for id, name := range map[string]string{"one": "size", "two": "summary"} {
		fields := []any{map[string]any{"name": name, "type": "number"}}
		doc.Drawing.Nodes = append(doc.Drawing.Nodes, Node{id, "task", Config{"action": "schema", "fields": fields}})
		doc.Drawing.Edges = append(doc.Drawing.Edges, Edge{id, agent, "schema"})
	}
	const want = `/spawn a "Go" /complete /field grade string required /field size number /field summary number`
	if script, _ := render(t, doc); strings.Join(strings.Fields(script), " ") != want {
		t.Errorf("got %s", script)
	}
}

func asJSON(t testing.TB, text string) string {
	_, drawing := render(t, openText(t, text))
	return drawing
}

// changedLines gives the lines between what two texts start and end with.
func changedLines(before, after string) (removed, added []string) {
	removed, added = strings.Split(before, "\n"), strings.Split(after, "\n")
	for range 2 {
		for len(removed) > 0 && len(added) > 0 && removed[0] == added[0] {
			removed, added = removed[1:], added[1:]
		}
		slices.Reverse(removed)
		slices.Reverse(added)
	}
	return removed, added
}

func TestAnUneditedSampleComesBackByteForByte(t *testing.T) {
	t.Parallel()
	for _, path := range samples(t) {
		doc := open(t, path+".json")
		if script, drawing := render(t, doc); script != testkit.Read(t, path) || drawing != testkit.Read(t, path+".json") {
			t.Errorf("%s changed", path)
		}
		if edges := doc.Drawing.Edges; len(setOf(edges)) != len(edges) || slices.ContainsFunc(edges, func(e Edge) bool { return e.From == e.To }) {
			t.Errorf("%s has the edges %v", path, edges)
		}
	}
}

func TestAChangedFieldChangesOnlyItsLine(t *testing.T) {
	t.Parallel()
	for _, path := range samples(t) {
		for i, n := range open(t, path).Drawing.Nodes {
			for _, key := range []string{"task", "message", "content", "prompt", "script", "model"} {
				if n.Config[key] == nil && (key != "model" || n.Config["task"] == nil) {
					continue
				}
				doc := open(t, path)
				doc.Drawing.Nodes[i].Config[key] = "Changed" + n.Config.text(key)
				script, drawing := render(t, doc)
				for before, after := range map[string]string{doc.Text.Text: script, doc.JSON.Text: drawing} {
					if removed, added := changedLines(before, after); len(removed) > 1 || len(added) != 1 || !strings.Contains(added[0], "Changed") {
						t.Errorf("%s, %s of %s: %.80q became %.80q", path, key, n.ID, removed, added)
					}
				}
			}
		}
	}
}

func TestAMovedNodeChangesOnlyTheJSONAndStaysMoved(t *testing.T) {
	t.Parallel()
	for _, path := range samples(t) {
		doc := open(t, path)
		doc.Drawing.Nodes[1].Config["_position"] = map[string]int{"x": 20, "y": 40}
		script, drawing := render(t, doc)
		again := open(t, filepath.Join(testkit.Folder(t, map[string]string{"f.armaflow": script, "f.armaflow.json": drawing}), "f.armaflow"))
		if removed, _ := changedLines(doc.JSON.Text, drawing); script != doc.Text.Text || len(removed) > 1 || again.Drawing.Nodes[1].Config.text("_position") != `{"x":20,"y":40}` {
			t.Errorf("%s lost %q, and opens as %v", path, removed, again.Drawing.Nodes[1])
		}
	}
}

func TestCommentsAndUnknownKeysSurviveANewShape(t *testing.T) {
	t.Parallel()
	doc := open(t, filepath.Join(testkit.Folder(t, map[string]string{
		"f.armaflow": "# Top.\n/name   f\n\n# One.\n/log  one\n\n# Two.\n/log two\n/budget 2.50\n# Three.\n/log   three\n# End.\n",
		"f.armaflow.json": `{"x-mine": 1.0, "nodes": [
  {"id": "c", "type": "task", "retries": 2, "config": {"action": "log", "message": "three", "colour": "red"}}
]}`,
	}), "f.armaflow"))
	d := &doc.Drawing
	one := d.Nodes[0]
	d.Description = "It's new"
	d.Nodes = []Node{one, d.Nodes[2], {ID: "q", Type: "condition", Config: Config{"expression": "1 < 2"}}}
	d.Edges = []Edge{{Start, "q", ""}, {"q", one.ID, "true"}, {one.ID, "c", "chain"}, {"q", "c", "false"}}
	script, drawing := render(t, doc)
	want := "# Top.\n/name   f\n/description It's new\n\n/if 1 < 2\n# One.\n  /log  one\n/endif\n\n# Two.\n/budget 2.50\n# Three.\n/log   three\n# End.\n"
	if script != want {
		t.Errorf("the text is\n%s", script)
	}
	if !strings.Contains(drawing, `"x-mine": 1.0`) || !strings.Contains(drawing, `{"id": "c", "type": "task", "retries": 2, "config": {"action": "log", "message": "three", "colour": "red"}}`) {
		t.Errorf("the JSON is\n%s", drawing)
	}
}

func TestASavedDrawingOpensAsItWasDrawnAndRunsTheSame(t *testing.T) {
	t.Parallel()
	archive, err := txtar.ParseFile("testdata/drawings.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		dir := testkit.Folder(t, map[string]string{"f.armaflow.json": string(file.Data)})
		path := filepath.Join(dir, "f.armaflow.json")
		want, _ := load(path)
		doc := open(t, path)
		script, drawing := render(t, doc)
		testkit.Write(t, dir, map[string]string{"f.armaflow": script})
		if got, _ := load(path); outline(got) != outline(want) || drawing != string(file.Data) {
			t.Errorf("%s is saved as\n%s", file.Name, script)
		}
		if again := open(t, path).Drawing; !slices.Equal(again.Edges, doc.Drawing.Edges) {
			t.Errorf("%s opens with %v", file.Name, again.Edges)
		}
	}
}

func TestProblemsArePlacedOnTheirNodes(t *testing.T) {
	t.Parallel()
	doc := openText(t, "/name f\n\n# Why.\n/chain editor \"Two\nlines\"\n\n/msg editor hello\n")
	doc.Drawing.Nodes[1].Config["target"] = "editr"
	text, _ := scriptOf(doc, doc.Drawing)
	_, problems := fromText("f", "f", text)
	if placed := doc.Place(doc.Drawing, problems); len(placed) != 1 || placed[0].NodeID != "task-1" || placed[0].Pos.Line != 7 {
		t.Errorf("%+v", placed)
	}
	doc.Drawing.Edges = append(doc.Drawing.Edges, Edge{"task-1", "editor-0", "chain"})
	if text, _, problems := doc.Render(doc.Drawing); text != nil || len(problems) != 1 || problems[0].Kind != "cycle" {
		t.Errorf("a circle is saved as %q, with %v", text, problems)
	}
}

func TestANewNodeAddsOneLineAndBringsTheJSONUpToDate(t *testing.T) {
	t.Parallel()
	for _, path := range samples(t) {
		doc := open(t, path)
		d := &doc.Drawing
		d.Edges = append(d.Edges, Edge{"new", d.Nodes[0].ID, "chain"})
		d.Nodes = append(d.Nodes, Node{ID: "new", Type: "approval", Config: Config{"prompt": "Begin?"}})
		script, drawing := render(t, doc)
		if removed, added := changedLines(doc.Text.Text, script); len(removed) > 0 || !slices.Equal(added, []string{`/approve "Begin?"`}) {
			t.Errorf("%s: %.80q became %.80q", path, removed, added)
		}
		want, _ := fromText("f", "f", script)
		if got, problems := fromJSON("f", "f", drawing); problems.HasErrors() || outline(got) != outline(want) {
			t.Errorf("%s: %v\n%s", path, problems, outline(got))
		}
	}
}

func TestAnElseWithNoLinesSurvivesASave(t *testing.T) {
	t.Parallel()
	const body = "/if 1 < 2\n  /log one\n/else\n  # Nothing yet.\n/endif\n"
	doc := openText(t, "/name f\n"+body)
	doc.Drawing.Name = "g"
	if script, _ := render(t, doc); script != "/name g\n"+body {
		t.Errorf("the text is\n%s", script)
	}
}
