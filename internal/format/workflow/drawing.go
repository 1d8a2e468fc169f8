package workflow

import (
	"cmp"
	"slices"

	"rein/internal/flow/diagram"
	"rein/internal/text/diag"
)

// The room that a box takes, in the editor's units.
const columnWidth, rowHeight = 260, 160

// Draw reads a workflow as its author drew it, start and end included. Boxes that the file does not place get a row of
// their own. With an error among the problems, it may lack something.
func Draw(src Source) (diagram.Drawing, diag.List) {
	r := open(src)
	d := diagram.Drawing{Nodes: []diagram.DrawnNode{}, Edges: []diagram.DrawnEdge{}}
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
		d.Nodes = append(d.Nodes, diagram.DrawnNode{
			ID: n.id, Type: n.kind, Name: name, Agent: n.agent, Place: &diagram.Place{X: x, Y: y, Line: n.json.Pos.Line}, Config: n.config(),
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
		d.Edges = append(d.Edges, diagram.DrawnEdge{From: l.from.id, To: l.to.id, On: l.on, Label: l.label})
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
