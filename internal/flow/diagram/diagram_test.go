package diagram

import (
	"strings"
	"testing"
	"time"

	"rein/internal/flow"
	"rein/internal/testkit"
	"rein/internal/text/diag"
)

func golden(t *testing.T, name string, d Diagram) {
	t.Helper()
	testkit.Golden(t, "testdata/"+name+".mmd", d.Mermaid())
	testkit.Golden(t, "testdata/"+name+".dot", d.DOT())
}

func TestEveryKindOfStepAndEdge(t *testing.T) {
	t.Parallel()
	text := func(s string) flow.Template { return flow.Literal(s, diag.Pos{}) }
	after := func(id, on string) []flow.Edge { return []flow.Edge{{From: id, On: on}} }
	byDefault := func(id string) *flow.Redo { return &flow.Redo{Target: id, VerdictOnly: true} }
	golden(t, "flow", OfFlow(&flow.Flow{Name: "release", Steps: []*flow.Step{
		{ID: "plan", Kind: flow.KindAgent, Agent: &flow.Agent{Role: "planner"}, Pause: "the owner"},
		{
			ID: "build", Kind: flow.KindAgent, Agent: &flow.Agent{Role: "build"}, Needs: after("plan", ""), Redo: byDefault("plan"),
			Each: &flow.Expr{Source: "plan.files"}, Gates: []flow.Gate{{Name: "command"}, {Name: "length"}},
		},
		{ID: "review", Kind: flow.KindAgent, Agent: &flow.Agent{Verdict: true}, Needs: after("build", ""), Redo: byDefault("build"), Fanout: true},
		{ID: "test", Kind: flow.KindRun, Needs: after("review", ""), Redo: &flow.Redo{Target: "build"}},
		{ID: "broken", Kind: flow.KindFail, Needs: after("test", flow.Failed)},
		{ID: "risky", Kind: flow.KindCondition, Condition: &flow.Expr{Source: "plan.risk >\n 3"}, Needs: after("test", "")},
		{ID: "ask", Kind: flow.KindApprove, Needs: after("risky", "true"), Redo: &flow.Redo{Template: text("plan")}},
		{ID: "either", Kind: flow.KindJoin, First: true, Needs: append(after("ask", "ship"), after("risky", "false")...)},
		{ID: "publish", Kind: flow.KindFlow, Subflow: &flow.Subflow{Name: flow.Word{Text: "deploy"}}, Needs: after("either", "")},
		{ID: "cover", Kind: flow.KindMedia, Media: &flow.Media{Type: "image"}, If: &flow.Expr{Source: "plan.public"}, Needs: after("publish", "")},
		{ID: "notes", Kind: flow.KindWrite, Write: &flow.Write{Path: text("NOTES.md")}, Needs: after("publish", "")},
		{ID: "tell", Kind: flow.KindEmit, Text: text("shipped"), Needs: after("notes", "")},
		{ID: "hear", Kind: flow.KindWait, Text: text("seen")},
		{ID: "nap", Kind: flow.KindSleep, Sleep: time.Minute},
		{ID: "give-up", Kind: flow.KindStop, Stop: flow.Word{Text: "hear"}, Needs: after("nap", "")},
		{ID: "end", Kind: flow.KindLog, Needs: after("typo", "")},
	}}))
}

func TestAnyTextStaysText(t *testing.T) {
	t.Parallel()
	d := Diagram{Title: `a "title" \`}
	previous := "end"
	for i, text := range []string{
		"end", "", `say "hi"`, "a]b)c}d[e(f{|", "two\r\nlines", "a --> b", "a -.-> b; c", "<b>bold</b><br>", "&amp; #35; #quot;",
		"`code`", "**a** _b_ snake_case __c__", "1. first", "- item", "# head", "%% note", `%%{init: {"theme": "dark"}}%%`,
		"direction LR", "style x fill:#f00;", "fa:fa-car", "$$x^2$$", `\N \G \n C:\`, "www.example.com a@example.com",
		"node", "a-b", "a_b", "a b", "a_b_26", "日本語 é 🙂", "bell\a\x00", strings.Repeat("long ", 30), strings.Repeat("x\n", 20),
	} {
		d.Nodes = append(d.Nodes, Node{ID: text, Label: text, Shape: Shape(i % len(dotShapes))})
		d.Edges = append(d.Edges, Edge{From: previous, To: text, Label: text, Stroke: Stroke(i % len(dotStrokes))})
		previous = text
	}
	golden(t, "text", d)
}
