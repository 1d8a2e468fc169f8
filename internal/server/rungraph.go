package server

import (
	"net/http"
	"slices"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/flow/diagram"
	"rein/internal/run"
	"rein/internal/run/record"
)

// mostNodes bounds a run's graph. For a longer flow, the graph has only the steps around the selected one.
const mostNodes = 300

// runGraph is one flow of a run, the outermost or a sub-flow, with the state of its steps.
type runGraph struct {
	Scope string    `json:"scope"`
	Total int       `json:"total"`
	Nodes []runNode `json:"nodes"`
	Edges []runEdge `json:"edges"`
}

type runNode struct {
	branch
	Rounds int      `json:"rounds"` // in which it has run
	Notes  []string `json:"notes" jsonschema:"Null for a step that the diagram lacks"`
}

type runEdge struct {
	From  string   `json:"from"`
	To    string   `json:"to"`
	Kind  edgeKind `json:"kind"`
	Label string   `json:"label,omitempty"`
}

type edgeKind string

var edgeKinds = map[diagram.Stroke]edgeKind{diagram.Solid: "needs", diagram.Dashed: "redo", diagram.Dotted: "stops"}

func showRunGraph(r *http.Request, shown *run.Shown) (*runGraph, error) {
	chosen := r.URL.Query().Get("step")
	scope := scopeOf(chosen)
	steps := branches(shown, func(step record.Step) bool { return step.Item == nil && scopeOf(step.Path) == scope })
	f := flowAt(shown.Model, scope)
	if f == nil {
		return nil, refuse(http.StatusNotFound, "run %s has no sub-flow at %q", shown.ID, scope)
	}
	graph := &runGraph{Scope: scope, Total: len(steps), Nodes: []runNode{}, Edges: []runEdge{}}
	drawn := diagram.OfFlow(f)
	notes := map[string][]string{}
	for _, node := range drawn.Nodes {
		notes[node.ID] = strings.Split(node.Label, "\n")[1:]
	}
	paths, rounds := map[string]string{}, roundsRun(shown)
	for _, step := range around(steps, chosen) {
		id := strings.TrimPrefix(step.Path, scope+"/")
		paths[id] = step.Path
		graph.Nodes = append(graph.Nodes, runNode{step, rounds[step.Path], notes[id]})
	}
	for _, edge := range drawn.Edges {
		if from, to := paths[edge.From], paths[edge.To]; from != "" && to != "" {
			graph.Edges = append(graph.Edges, runEdge{from, to, edgeKinds[edge.Stroke], edge.Label})
		}
	}
	return graph, nil
}

// roundsRun counts the rounds in which each step ran. It cannot use the step's Round, which a send-back increments even
// if the step had not run.
func roundsRun(shown *run.Shown) map[string]int {
	rounds, last := map[string]int{}, map[string]int{}
	count := func(path string, round int) {
		if rounds[path] == 0 || last[path] != round {
			rounds[path], last[path] = rounds[path]+1, round
		}
	}
	for _, p := range shown.Passes {
		count(p.Path, p.Round)
	}
	for _, step := range shown.Steps {
		if step.Pass != 0 {
			count(step.Path, step.Round)
		}
	}
	return rounds
}

// flowAt follows a path such as tasks[0]/review to the flow that its last step calls.
func flowAt(root *flow.Flow, scope string) *flow.Flow {
	f := root
	for segment := range strings.FieldsFuncSeq(scope, func(r rune) bool { return r == '/' }) {
		id, _, _ := strings.Cut(segment, "[")
		i := slices.IndexFunc(f.Steps, func(s *flow.Step) bool { return s.ID == id && s.Subflow != nil })
		if i < 0 {
			return nil
		}
		if f = root.Subflows[f.Steps[i].Subflow.Key]; f == nil {
			return nil
		}
	}
	return f
}

// around returns the steps near the chosen one, or else near the first that is running, waiting or failed. The window
// moves in large strides, so that the graph does not shift with every step.
func around(steps []branch, chosen string) []branch {
	const stride = mostNodes / 3
	at := slices.IndexFunc(steps, func(s branch) bool { return s.Path == chosen || strings.HasPrefix(chosen, s.Path+"[") })
	if at < 0 {
		at = slices.IndexFunc(steps, func(s branch) bool {
			return s.Status == protocol.Running || s.Status == protocol.Waiting || s.Status == protocol.Failed
		})
	}
	return part(steps, max(min((at/stride-1)*stride, len(steps)-mostNodes), 0), mostNodes)
}
