package flw

import (
	"cmp"
	"strings"

	"rein/internal/flow/diagram"
	"rein/internal/text/diag"
)

// Dialect is the shape of a file.
type Dialect string

// The dialects.
const (
	V2     Dialect = "v2"     // nodes and schemaVersion
	V1     Dialect = "v1"     // nodes alone
	Sketch Dialect = "sketch" // agents, from and to
)

// Graph is the union of a file's drawn connections and of the names in its
// nodes' configuration.
type Graph struct {
	Dialect Dialect `json:"dialect,omitempty"`
	Nodes   []Node  `json:"nodes"`
	Edges   []Edge  `json:"edges"`
}

// Node is one agent on the canvas.
type Node struct {
	ID       string         `json:"id"` // unique: an id that the file repeats gets a suffix
	Type     string         `json:"type"`
	Label    string         `json:"label"`
	Position *Point         `json:"position,omitempty"`
	Config   map[string]any `json:"config,omitempty"` // what the file sets, with dotted keys expanded
	Pos      diag.Pos       `json:"pos,omitzero"`

	// An Ender stops the nodes with the ids in Kills, or else all that are drawn
	// upstream of it, Cleaners aside. These are not edges.
	Kills         []string `json:"kills,omitempty"`
	KillsUpstream bool     `json:"kills_upstream,omitempty"`
}

// Point is a place on the canvas, in pixels.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Edge joins two nodes, by id. There is at most one from a node to another.
type Edge struct {
	From  string   `json:"from"`
	To    string   `json:"to"`
	Kind  EdgeKind `json:"kind"`
	Label string   `json:"label,omitempty"` // the branch that it leaves by, and the gate input that it enters
	Drawn bool     `json:"drawn"`           // the file has a connection for it
	Pos   diag.Pos `json:"pos,omitzero"`
}

// EdgeKind is what an edge does in a run.
type EdgeKind string

// The kinds of edge.
const (
	Start EdgeKind = "start" // From starts To
	Watch EdgeKind = "watch" // To may read the log of From, and is not started by it
	Inert EdgeKind = "inert" // From names To, but never starts it
)

func (m *model) graph() *Graph {
	g := &Graph{Dialect: m.dialect, Nodes: make([]Node, len(m.agents)), Edges: make([]Edge, len(m.links))}
	for i, a := range m.agents {
		g.Nodes[i] = Node{
			ID: a.unique, Type: a.name, Label: a.label, Position: a.position, Config: a.settings, Pos: a.pos,
			KillsUpstream: a.role == ender && len(a.wired(targetAgents)) == 0,
		}
		for _, w := range a.wires {
			if a.kills(w.key) && w.other != nil {
				g.Nodes[i].Kills = append(g.Nodes[i].Kills, w.other.unique)
			}
		}
	}
	for i, l := range m.links {
		g.Edges[i] = Edge{From: l.from.unique, To: l.to.unique, Kind: l.kind(), Label: m.label(l), Drawn: l.drawn, Pos: l.pos}
	}
	return g
}

func (l *link) kind() EdgeKind {
	switch {
	case l.starts:
		return Start
	case l.emitted && (!l.watched || !l.to.watches()):
		return Inert
	default:
		return Watch
	}
}

func (m *model) label(l *link) string {
	var parts []string
	for _, key := range l.from.outputs.pair() {
		if m.names(l.from, key, l.to) {
			parts = append(parts, slotName(key))
		}
	}
	for _, key := range l.to.inputs.pair() {
		if m.names(l.to, key, l.from) {
			parts = append(parts, "input "+slotName(key))
		}
	}
	return strings.Join(parts, ", ")
}

// Diagram draws the graph. An edge that starts nothing is not solid.
func (g *Graph) Diagram() diagram.Diagram {
	var d diagram.Diagram
	for _, n := range g.Nodes {
		d.Nodes = append(d.Nodes, diagram.Node{ID: n.ID, Label: n.caption(), Shape: shapeOf(n.Type)})
	}
	for _, e := range g.Edges {
		edge := diagram.Edge{From: e.From, To: e.To, Label: e.Label}
		switch e.Kind {
		case Watch:
			edge.Stroke, edge.Label = diagram.Dashed, cmp.Or(e.Label, "watched by")
		case Inert:
			edge.Stroke, edge.Label = diagram.Dotted, cmp.Or(e.Label, "does not start")
		}
		d.Edges = append(d.Edges, edge)
	}
	return d
}

func (n Node) caption() string {
	caption := n.Label + "\n" + n.ID
	switch {
	case n.KillsUpstream:
		return caption + "\nstops all upstream"
	case len(n.Kills) > 0:
		return caption + "\nstops " + diag.Counted(len(n.Kills), "node")
	default:
		return caption
	}
}

func shapeOf(typeName string) diagram.Shape {
	switch typeName {
	case starter, ender, stopper:
		return diagram.Oval
	case "asker", "forker", "counter":
		return diagram.Diamond
	case "and", "or", barrier:
		return diagram.Hexagon
	case parametrizer:
		return diagram.Slanted
	default:
		return diagram.Box
	}
}
