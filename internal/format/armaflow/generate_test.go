package armaflow

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"rein/internal/testkit"
	"rein/internal/text/diag"
)

// generator draws a script as ArmaFlow's own converter does, with its false edges and its missing ones.
type generator struct {
	Drawing
	previous, parallel string
	members            []string
	agents             map[string]string // the newest node of each
}

func generate(t *testing.T, text string) string {
	t.Helper()
	s, _ := parse(diag.Pos{}, text)
	g := generator{agents: map[string]string{}}
	for _, l := range withoutHeaders(s.lines) {
		g.line(l)
	}
	data, err := json.Marshal(g.Drawing)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func (g *generator) add(kind string, config Config) string {
	g.Nodes = append(g.Nodes, Node{ID: fmt.Sprint(kind, "-", len(g.Nodes)), Type: kind, Config: config})
	return g.Nodes[len(g.Nodes)-1].ID
}

func (g *generator) edge(from, to, label string) {
	if from != "" && to != "" {
		g.Edges = append(g.Edges, Edge{from, to, label})
	}
}

func (g *generator) follow(kind string, config Config) string {
	id := g.add(kind, config)
	if g.parallel == "" {
		g.edge(g.previous, id, "chain")
	} else {
		g.edge(g.previous, id, "")
		g.members = append(g.members, id)
	}
	g.previous = id
	return id
}

func (g *generator) line(l *line) {
	switch l.verb {
	case "complete", "field":
	case "spawn", "chain", "worker":
		names := l.lists["agentNames"]
		if !l.isArrow() {
			names = []word{l.arg("agentName")}
		}
		for _, name := range names {
			g.agents[name.text] = g.follow("spawn", Config{"agentName": name.text, "task": l.text("task")})
			g.edge(g.agents[l.text("parent")], g.previous, "child")
		}
	case "join", "collect", "wait":
		g.previous = g.add(map[bool]string{true: "wait", false: "join"}[l.verb == "wait"], configOf(l, "agentName", "collectTarget"))
		for _, name := range append(l.lists["agentNames"], l.arg("agentName")) {
			g.edge(g.agents[name.text], g.previous, l.verb)
		}
	case "parallel":
		g.parallel, g.members = g.follow(l.verb, Config{}), nil
		g.edge(g.parallel, g.parallel, "")
	case "end":
		id := g.add(l.verb, Config{})
		g.edge(g.parallel, id, "")
		for _, member := range g.members {
			g.edge(g.parallel, member, "")
			g.edge(member, id, "")
		}
		g.edge(g.previous, id, "chain")
		g.previous, g.parallel = id, ""
	case "approve":
		g.follow("approval", configOf(l, "prompt"))
	default:
		config := configOf(l, tasks[l.verb]...)
		if config["action"] = l.verb; l.verb == "seed" {
			g.edge(g.add("task", config), g.agents[l.text("target")], "seed")
		} else {
			g.follow("task", config)
		}
	}
}

func TestTheGeneratorDrawsTheEdgesOfTheSamples(t *testing.T) {
	t.Parallel()
	edges := func(text string) (numbered []string) {
		d, _, _ := readDrawing("f", text)
		index := map[string]int{}
		for i, n := range d.Nodes {
			index[n.ID] = i
		}
		for _, e := range d.Edges {
			if e.Label != "seed" {
				numbered = append(numbered, fmt.Sprint(index[e.From], index[e.To], e.Label))
			}
		}
		return numbered
	}
	for _, path := range samples(t) {
		want, got := edges(testkit.Read(t, path+".json")), edges(generate(t, testkit.Read(t, path)))
		diff := cmp.Diff(want, got, cmpopts.SortSlices(func(a, b string) bool { return a < b }))
		if diff != "" && redrawn[filepath.Base(path)] == nil {
			t.Errorf("%s:\n%s", path, diff)
		}
	}
}
