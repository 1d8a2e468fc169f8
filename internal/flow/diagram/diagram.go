// Package diagram draws a graph as Mermaid or Graphviz text. Ids and labels are escaped, so neither language can read
// them as syntax.
package diagram

import (
	"strconv"
	"strings"
	"unicode"

	"rein/internal/text/plain"
)

// Diagram is a directed graph, drawn from the top down.
type Diagram struct {
	Title string
	Nodes []Node
	Edges []Edge
}

// Node is a shape with text in it.
type Node struct {
	ID    string
	Label string // may have several lines
	Shape Shape
}

// Edge is an arrow between the nodes with two ids.
type Edge struct {
	From, To string
	Label    string
	Stroke   Stroke
}

// Shape is the outline of a node.
type Shape int

// The shapes that both languages have.
const (
	Box Shape = iota
	Rounded
	Oval
	Diamond
	Hexagon
	Circle
	Framed
	Slanted
	Trapezoid
	Cylinder
	Flag
)

// Stroke is how an edge is drawn.
type Stroke int

// A Solid edge is the ordinary order of work. Mermaid draws Dotted like Dashed.
const (
	Solid Stroke = iota
	Dashed
	Dotted
)

// named returns d with ids that are unique, start with prefix, and hold only ASCII letters, digits and underscores. It
// adds a node for each missing end of an edge, so that the diagram of a broken flow shows the mistake.
func (d Diagram) named(prefix string) Diagram {
	out := Diagram{Title: d.Title}
	names, taken := map[string]string{}, map[string]bool{}
	add := func(n Node) {
		name := prefix + slug(n.ID)
		for taken[name] {
			name += "_" + strconv.Itoa(len(out.Nodes))
		}
		taken[name] = true
		if names[n.ID] == "" {
			names[n.ID] = name
		}
		out.Nodes = append(out.Nodes, Node{ID: name, Label: n.Label, Shape: n.Shape})
	}
	nameOf := func(id string) string {
		if names[id] == "" {
			add(Node{ID: id, Label: id + "\n(missing)"})
		}
		return names[id]
	}
	for _, n := range d.Nodes {
		add(n)
	}
	for _, e := range d.Edges {
		e.From, e.To = nameOf(e.From), nameOf(e.To)
		out.Edges = append(out.Edges, e)
	}
	return out
}

func slug(id string) string {
	if id == "" {
		return "_"
	}
	return strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII && isAlphanumeric(r) {
			return r
		}
		return '_'
	}, clip(id))
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// lines splits a label into printable lines, few and short enough to draw.
func lines(label string) []string {
	const most = 12
	var out []string
	for line := range strings.Lines(label) {
		if len(out) == most {
			return append(out, "…")
		}
		out = append(out, clip(strings.TrimSpace(strings.Map(visible, line))))
	}
	return out
}

func visible(r rune) rune {
	if unicode.IsGraphic(r) {
		return r
	}
	return ' '
}

func clip(text string) string { return plain.Clip(text, 100) }
