package server_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rein/internal/testkit"
)

const (
	demo     = "flows/demo/flow.yaml"
	demoText = "steps:\n  - role: worker # mine\n"
)

func demoRig(t *testing.T, more map[string]string) *rig {
	t.Helper()
	files := map[string]string{demo: demoText, "flows/demo/worker.md": "Work.\n"}
	maps.Copy(files, more)
	return newRig(t, files)
}

// edit is the body that saves a flow as it opens now, but for the members in changes.
func (r *rig) edit(flow, changes string) string {
	r.Helper()
	opened, _ := r.get("/api/flows/" + flow).value.(map[string]any)
	body := map[string]any{"document": opened["document"], "digests": opened["digests"]}
	if err := json.Unmarshal([]byte(changes), &body); err != nil {
		r.Fatal(err)
	}
	data, _ := json.Marshal(body)
	return string(data)
}

// holds expects a file's content. One that is absent holds "".
func (r *rig) holds(name, want string) {
	r.Helper()
	if got, _ := os.ReadFile(filepath.Join(r.dir, name)); string(got) != want {
		r.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func TestPreviewChecksAndWritesNothing(t *testing.T) {
	t.Parallel()
	r := demoRig(t, nil)
	edit := r.edit("demo", `{"document": {"steps": [{"role": "worker"}, {"role": "new", "needs": "nobody"}]}, "files": {"new.md": "Do."}}`)
	r.call(http.StatusOK, "POST /api/flows/demo/preview", edit).
		mentions("texts.0.text", demoText+"  - needs: nobody\n").has("problems.*.kind", "[unknown_step]").has("problems.0.node_id", "new")
	r.holds(demo, demoText)
	r.holds("flows/demo/new.md", "")
}

func TestSaveKeepsEncodingAndWritesLayoutOnlyWhenPlaced(t *testing.T) {
	t.Parallel()
	utf16 := func(text string) string { return "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00" }
	r := newRig(t, map[string]string{"flows/demo/Flow.yml": utf16("steps:\r\n- log: one # mine\r\n")})
	r.call(http.StatusOK, "PUT /api/flows/demo", r.edit("demo", `{"document": {"steps": [{"log": "two"}]}}`))
	r.holds("flows/demo/Flow.yml", utf16("steps:\r\n- log: two # mine\r\n"))
	r.holds("flows/demo/layout.json", "")
	r.call(http.StatusOK, "PUT /api/flows/demo", r.edit("demo", `{"layout": {"log-1": {"x": 20, "y": -40}}}`)).has("layout.log-1.y", "-40")
	r.holds("flows/demo/layout.json", "{\n  \"log-1\": {\"x\": 20, \"y\": -40}\n}\n")
}

func TestOneChangedFileStopsTheWholeSave(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"flow.yaml", "worker.md", "new.md", "layout.json"} {
		r, path := demoRig(t, nil), "flows/demo/"+name
		edit := r.edit("demo", `{"document": {"steps": []}, "files": {"a.md": "A", "worker.md": "W", "new.md": "N"}, "layout": {"a": {"x": 0, "y": 0}}}`)
		testkit.Write(t, r.dir, map[string]string{path: "{}"})
		r.call(http.StatusConflict, "PUT /api/flows/demo", edit).mentions("error", name)
		r.holds(path, "{}")
		r.holds("flows/demo/a.md", "")
	}
}

func TestAnEditWithoutDigestsIsNoConflict(t *testing.T) {
	t.Parallel()
	r := demoRig(t, nil)
	r.call(http.StatusBadRequest, "PUT /api/flows/demo", `{"document": {"steps": []}}`).mentions("error", "no digests")
	r.holds(demo, demoText)
}

func TestWhatDoesNotParseIsNotOverwritten(t *testing.T) {
	t.Parallel()
	const broken = "{ unclosed\n"
	r := demoRig(t, map[string]string{
		"flows/demo/layout.json": broken, "flows/bad/flow.yaml": broken, "flows/lone.armaflow.json": broken,
		"flows/pair.armaflow": "/log one\n", "flows/pair.armaflow.json": broken,
	})
	for _, flow := range []string{"bad", "lone"} {
		r.get("/api/flows/"+flow).has("editable", "false").has("texts.0.text", broken).has("problems.0.kind", "syntax")
	}
	const document = `{"document": {"steps": [], "nodes": []}}`
	for flow, file := range map[string]string{"bad": "bad/flow.yaml", "lone": "lone.armaflow.json", "pair": "pair.armaflow.json"} {
		r.call(http.StatusForbidden, "PUT /api/flows/"+flow, r.edit(flow, document))
		r.holds("flows/"+file, broken)
	}
	r.call(http.StatusBadRequest, "PUT /api/flows/demo", r.edit("demo", `{"layout": {"a": {"x": 0, "y": 0}}}`))
	r.holds("flows/demo/layout.json", broken)
	r.call(http.StatusBadRequest, "PUT /api/flows/demo", r.edit("demo", `{"document": null}`))
	r.holds(demo, demoText)
}

func TestFileNamesStayInTheFolder(t *testing.T) {
	t.Parallel()
	r := demoRig(t, map[string]string{"outside/secret.md": "Secret."})
	for link, target := range map[string]string{"out": "../../outside", "link.md": "../../outside/secret.md", "dangling.md": "../../outside/new.md"} {
		if err := os.Symlink(target, filepath.Join(r.dir, "flows/demo", link)); err != nil {
			t.Fatal(err)
		}
	}
	r.get("/api/flows/demo").has("files", "map[worker.md:Work.\n]")
	for _, name := range []string{"../../outside/new.md", filepath.Join(r.dir, "outside/new.md"), `..\new.md`, "out/new.md", "link.md", "dangling.md", "flow.yaml", "run.sh"} {
		r.call(http.StatusBadRequest, "PUT /api/flows/demo", r.edit("demo", fmt.Sprintf(`{"files": {%q: "Mine."}}`, name)))
	}
	r.holds("outside/new.md", "")
	r.holds("outside/secret.md", "Secret.")
	r.call(http.StatusNotFound, "GET /api/flows/..%2Foutside", "")
	r.call(http.StatusBadRequest, "POST /api/flows", `{"name": "../new"}`)
	r.call(http.StatusBadRequest, "POST /api/flows/minimal/copy", `{"name": "../new"}`)
}

func TestNewFlowsCanBeEditedAndReplaceNothing(t *testing.T) {
	t.Parallel()
	r := demoRig(t, nil)
	r.call(http.StatusForbidden, "PUT /api/flows/minimal", r.edit("minimal", "{}"))
	for _, template := range []string{"blank", "starter", "armaflow"} {
		r.call(http.StatusOK, "POST /api/flows", fmt.Sprintf(`{"name": %q, "template": %[1]q}`, template))
		r.get("/api/flows/"+template).has("editable", "true")
	}
	r.call(http.StatusBadRequest, "POST /api/flows", `{"name": "demo"}`)
	r.call(http.StatusBadRequest, "POST /api/flows/minimal/copy", `{"name": "demo"}`)
	r.holds(demo, demoText)
}

func TestArmaFlowProblemsNameTheirNodes(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{"flows/a.armaflow": "/log one\n"})
	r.call(http.StatusOK, "PUT /api/flows/a", r.edit("a", "{}"))
	r.holds("flows/a.armaflow.json", "")

	const nodes = `"nodes": [{"id": "x", "type": "wait", "config": {"agentName": "nobody"}}, {"id": "y", "type": "parallel"}]`
	r.call(http.StatusOK, "POST /api/flows/a/preview", r.edit("a", `{"document": {`+nodes+`}}`)).mentions("problems.*.node_id", "x")
	circle := r.edit("a", `{"document": {`+nodes+`, "edges": [{"from": "x", "to": "y"}, {"from": "y", "to": "x"}]}}`)
	r.call(http.StatusUnprocessableEntity, "PUT /api/flows/a", circle).has("problems.0.kind", "cycle")
	r.holds("flows/a.armaflow", "/log one\n")
}

func TestLanguageOffersWhatIsConfigured(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{"rein.yaml": "providers:\n  local: {name: openai, url: 'http://127.0.0.1:1', model: llama}\n"})
	r.get("/api/language").mentions("providers", "local").has("models.local", "[llama]").mentions("language.kinds.*.name", "approve")
}

func TestARunIsOfTheVersionThatWasShown(t *testing.T) {
	t.Parallel()
	const workflow = `{"id": "w", "nodes": [{"id": "a", "type": "llm", "config": {"promptTemplate": "%s"}}]}`
	r := demoRig(t, map[string]string{"flows/arma.armaflow": "/log one\n", "flows/w.workflow.json": fmt.Sprintf(workflow, "One")})
	for _, change := range [][3]string{
		{"demo", demo, "steps: [{role: worker}]\n"},
		{"demo", "flows/demo/worker.md", "Rest.\n"},
		{"arma", "flows/arma.armaflow", "/log two\n"},
		{"w", "flows/w.workflow.json", fmt.Sprintf(workflow, "Two")},
	} {
		start := func() string {
			opened, _ := r.get("/api/flows/" + change[0]).value.(map[string]any)
			r.get("/api/flows/"+change[0]+"/version").has("version", fmt.Sprint(opened["version"]))
			return fmt.Sprintf(`{"flow": %q, "provider": "fake", "version": %q}`, change[0], opened["version"])
		}
		shown := start()
		testkit.Write(t, r.dir, map[string]string{change[1]: change[2]})
		r.call(http.StatusConflict, "POST /api/runs", shown)
		r.call(http.StatusOK, "POST /api/runs", start())
	}
}

func TestANewFlowHidesNoOther(t *testing.T) {
	t.Parallel()
	r := demoRig(t, map[string]string{"flows/one.armaflow": "/log one\n", ".arma/flows/two.armaflow": "/log two\n", "flows/three.workflow.json": "{}"})
	for _, name := range []string{"one", "ONE", "two", "three", "Demo", "code-review"} {
		for _, route := range []string{"POST /api/flows", "POST /api/flows/minimal/copy", "POST /api/flows/one/copy"} {
			r.call(http.StatusBadRequest, route, fmt.Sprintf(`{"name": %q}`, name)).mentions("error", "choose another name")
		}
	}
	r.call(http.StatusOK, "POST /api/flows/minimal/copy", `{"name": "minimal"}`)
}

func TestAWorkflowShowsItsSettingsAndIsKnownToHaveErrors(t *testing.T) {
	t.Parallel()
	r := demoRig(t, map[string]string{
		"flows/w.workflow.json": `{"id": "w", "nodes": [{"id": "a", "type": "tool", "action": {"tool": "nonesuch", "args": {"to": "me"}}}]}`,
	})
	r.get("/api/flows/w").has("document.nodes.0.config", "map[args:map[to:me] tool:nonesuch]")
	r.get("/api/flow-errors").mentions("errors.w", "nonesuch")
}
