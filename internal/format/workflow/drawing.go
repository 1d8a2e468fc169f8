package workflow

import (
	"cmp"
	"slices"

	"rein/internal/text/diag"
)

// Drawing is a workflow as its author drew it, start and end included.
type Drawing struct {
	Nodes []DrawnNode `json:"nodes"`
	Edges []DrawnEdge `json:"edges"`
}

// DrawnNode is a box. One that the file does not place is set in a row of its own.
type DrawnNode struct {
	ID    string  `json:"id"`
	Type  string  `json:"type"`
	Name  string  `json:"name"`
	Agent string  `json:"agent,omitempty"`
	X     float64 `json:"x"`
	Y     float64 `json:"y"`
	Line  int     `json:"line"`
	// Config has what the node does, such as its prompt or its tool, wherever in the node the file says it.
	Config map[string]any `json:"config,omitempty"`
}

// DrawnEdge is an arrow.
type DrawnEdge struct {
	From  string `json:"from"`
	To    string `json:"to"`
	On    string `json:"on"` // success, error or always
	Label string `json:"label,omitempty"`
}

// The room that a box takes, in the editor's units.
const columnWidth, rowHeight = 260, 160

// Draw reads a workflow's picture. With an error among the problems, it may lack something.
func Draw(src Source) (Drawing, diag.List) {
	r := open(src)
	d := Drawing{Nodes: []DrawnNode{}, Edges: []DrawnEdge{}}
	var unplaced []int
	freeRow := 0.0
	links := slices.DeleteFunc(r.links, func(l link) bool { return l.to.needsAll })
	for i, n := range r.nodes {
		x, hasX := n.json.Get("x").Float()
		y, hasY := n.json.Get("y").Float()
		if hasX && hasY {
			freeRow = max(freeRow, y+rowHeight)
		} else {
			unplaced = append(unplaced, i)
		}
		name := cmp.Or(r.keysOf(n.json).text("name"), n.id)
		d.Nodes = append(d.Nodes, DrawnNode{
			ID: n.id, Type: n.kind, Name: name, Agent: n.agent, X: x, Y: y, Line: n.json.Pos.Line, Config: n.config(),
		})
		if n.needsAll {
			links = append(links, n.in...)
		} else if len(r.links) == 0 && i > 0 {
			links = append(links, link{from: r.nodes[i-1], to: n, on: onSuccess})
		}
	}
	for column, i := range unplaced {
		d.Nodes[i].X, d.Nodes[i].Y = float64(column*columnWidth), freeRow
	}
	for _, l := range links {
		d.Edges = append(d.Edges, DrawnEdge{From: l.from.id, To: l.to.id, On: l.on, Label: l.label})
	}
	return d, r.problems.Sorted()
}

// drawnKeys are those that the box and its arrows already show, and those that only hold other keys.
var drawnKeys = []string{"id", "name", "kind", "type", "x", "y", "config", "action", "assignedTo", "agentId", "input"}

func (n *node) config() map[string]any {
	config := map[string]any{}
	for _, object := range slices.Backward(n.keys.objects) {
		for _, member := range object.Members {
			if !slices.Contains(drawnKeys, member.Key.Text) && !blank(member.Value) {
				config[member.Key.Text] = member.Value.Value()
			}
		}
	}
	return config
}
