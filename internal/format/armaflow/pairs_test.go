package armaflow

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rein/internal/flow"
	"rein/internal/testkit"
)

// prompts is all that each turn of a flow is sent, by the turn's id.
func prompts(f *flow.Flow) map[string]string {
	sent := map[string]string{}
	for _, s := range f.Steps {
		if s.Agent == nil {
			continue
		}
		var out strings.Builder
		outlineWork(s, func(name string, value any) {
			if name != "allow" {
				fmt.Fprintf(&out, "%s: %v\n", name, value)
			}
		})
		for _, edge := range s.Needs {
			if !edge.OrderOnly {
				fmt.Fprintf(&out, "input: %s\n", edge.From)
			}
		}
		sent[s.ID] = out.String()
	}
	return sent
}

// restore gives a generated drawing back the words that ArmaFlow's converter loses: a pipe's script, apostrophes, and
// line breaks, either as an n or with all that follows the first.
func restore(generated Drawing, lines []*line) {
	for _, l := range lines {
		for _, n := range generated.Nodes {
			if l.verb == "pipe" && n.kind() == "pipe" && n.Config.text("script") == "" && n.Config.text("source") == l.text("source") {
				n.Config["script"] = l.text("script")
				break
			}
			for _, key := range []string{"task", "message", "content"} {
				whole := l.text(key)
				firstLine, _, _ := strings.Cut(whole, "\n")
				lossy := []string{firstLine, strings.ReplaceAll(whole, "\n", "n"), strings.ReplaceAll(whole, "'", "")}
				if whole != "" && slices.Contains(lossy, n.Config.text(key)) {
					n.Config[key] = whole
				}
			}
		}
	}
}

// redrawn undoes what people drew in a sample's JSON after it was generated, which its text does not say.
var redrawn = map[string]func(*Drawing){
	"shift-notes.armaflow": func(d *Drawing) { d.Nodes[1].Config["task"] = "Sum up the early shift." },
	"test-all-features.armaflow": func(d *Drawing) {
		d.Edges = slices.DeleteFunc(d.Edges, func(e Edge) bool { return e.Label == "child" })
	},
}

func wantSamePrompts(t *testing.T, name, text, generated string) {
	t.Helper()
	want, ofText := fromText("f", name, text)
	s, _ := parse(want.Pos, text)
	drawing, from, problems := readDrawing(name+".json", generated)
	if undo := redrawn[name]; undo != nil {
		undo(&drawing)
	}
	restore(drawing, s.lines)
	lines, more := write(drawing, from)
	got, last := compile("f", want.Pos, lines)
	if problems = slices.Concat(ofText, problems, more, last); problems.HasErrors() || len(prompts(want)) == 0 {
		t.Errorf("%s: %v", name, problems)
	} else if diff := cmp.Diff(prompts(want), prompts(got)); diff != "" {
		t.Errorf("%s (-text +JSON):\n%s", name, diff)
	}
}

func TestASampleAndItsJSONSendTheSamePrompts(t *testing.T) {
	t.Parallel()
	for _, path := range samples(t) {
		wantSamePrompts(t, filepath.Base(path), testkit.Read(t, path), testkit.Read(t, path+".json"))
	}
}

// The JSON does not say whether a task was a /spawn or a /chain. Here, as in real flows, a /spawn is waited for later
// and a /chain is not.
func TestAnyScriptAndItsGeneratedJSONSendTheSamePrompts(t *testing.T) {
	t.Parallel()
	starts := []string{"/spawn a A; /spawn b B", "/parallel; /spawn a A; /spawn b B; /end", "/spawn a; /spawn b; /msg a A; /msg b B"}
	joins := []string{"/join a b", "/wait a; /wait b", "/join a b; /log done", "/join a; /join a b"}
	ends := []string{
		"/chain c C", "/chain c C; /log done", "/chain c C; /chain d D", "/chain c C; /chain c -> d -> e", "/chain b -> c",
		"/spawn c C; /wait c", "/spawn c C; /spawn d D; /join c d", "/spawn c C; /seed c system S; /msg c M; /wait c",
		"/spawn c; /collect a b -> c; /msg c M; /wait c", "/spawn c; /seed c user S; /collect a b -> c",
		"/spawn c C; /collect a b -> c; /wait c", "/spawn c C; /collect a b -> c", "/chain c C; /collect a b -> c",
		"/spawn c; /collect a b -> c; /chain c C", "/spawn c; /collect a b -> c; /join a b; /chain c C",
		"/spawn c; /collect a b -> c; /chain c -> d", "/spawn c; /collect a -> c; /spawn d; /collect b c -> d; /wait d",
		"/spawn c; /collect a b -> c; /wait c; /msg a $collected; /wait a",
		"/spawn c; /worker c d D; /worker c e E; /msg c M; /wait c",
		"/parallel; /chain c C; /chain d D; /end", "/parallel; /spawn c C; /spawn d D; /end; /join c d; /chain e E",
		"/parallel; /spawn c; /spawn d; /end; /collect a -> c; /collect b -> d; /join c d",
		"/spawn c; /pipe a -> tidy -> c; /wait c", "/set x X; /approve Go; /spawn c; /msg c $x; /wait c",
	}
	for _, start := range starts {
		for _, join := range joins {
			for _, end := range ends {
				name := start + "; " + join + "; " + end
				text := strings.ReplaceAll(name, "; ", "\n")
				wantSamePrompts(t, name, text, generate(t, text))
				f, _ := fromJSON("f", "f", generate(t, text))
				wantEachResultOnce(t, name, f)
			}
		}
	}
}

func wantEachResultOnce(t *testing.T, name string, f *flow.Flow) {
	t.Helper()
	heard := map[string]string{}
	for _, s := range f.Steps {
		if s.Agent != nil {
			heard[s.ID] = heard[s.Agent.Continues.Text] + s.Agent.Prompt.String()
			if strings.Count(heard[s.ID], "── a ──") > 1 {
				t.Errorf("%s: by the turn %s the agent has been sent %q", name, s.ID, heard[s.ID])
			}
		}
	}
}

func TestANameIsTheSameComposedAndDecomposed(t *testing.T) {
	t.Parallel()
	const script = `/spawn aé "Count."
/complete
/field fé string
/spawn bé
/seed bé system "Be brief."
/set vé x
/join aé
/msg bé "$aé.fé, $aé.result, $vé"
/collect aé -> bé
/emit eé
/wait eé
/wait bé
/if agent_exists aé and $aé.fé == x
/log yes
/endif
`
	want, _ := fromText("f", "f", script)
	beforeIf := func(text string) string {
		before, _, _ := strings.Cut(text, "/if")
		return before
	}
	wantJSON, _ := fromJSON("f", "f", generate(t, strings.ReplaceAll(beforeIf(script), ".fé", ".result")))
	for at, r := range script {
		if r != 'é' || strings.HasSuffix(script[:at], "/field f") { // an answer's key is the field as it is declared
			continue
		}
		text := script[:at] + "e\u0301" + script[at+len("é"):]
		if got, problems := fromText("f", "f", text); len(problems) > 0 || outline(got) != outline(want) {
			t.Errorf("%+q: %v\n%s", text, problems, outline(got))
		}
		text = strings.NewReplacer(".fé", ".result", ".fe\u0301", ".result").Replace(beforeIf(text))
		if got, problems := fromJSON("f", "f", generate(t, text)); len(problems) > 0 || outline(got) != outline(wantJSON) {
			t.Errorf("the JSON of %+q: %v\n%s", text, problems, outline(got))
		}
	}
}
