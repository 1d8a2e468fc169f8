package diagram

import (
	"fmt"
	"strings"
)

var dotShapes = [...]string{
	Box: "box", Rounded: "box, style=rounded", Oval: "ellipse", Diamond: "diamond", Hexagon: "hexagon",
	Circle: "circle", Framed: "box, peripheries=2", Slanted: "parallelogram", Trapezoid: "trapezium",
	Cylinder: "cylinder", Flag: "note",
}

var dotStrokes = [...]string{Dashed: "style=dashed", Dotted: "style=dotted"}

// DOT returns d in the language of Graphviz.
func (d Diagram) DOT() string {
	d = d.named("")
	var out strings.Builder
	fmt.Fprintf(&out, "digraph %s {\n", dotText(d.Title))
	for _, n := range d.Nodes {
		fmt.Fprintf(&out, "  %q [label=%s, shape=%s];\n", n.ID, dotText(n.Label), dotShapes[n.Shape])
	}
	for _, e := range d.Edges {
		fmt.Fprintf(&out, "  %q -> %q%s;\n", e.From, e.To, dotAttributes(e))
	}
	out.WriteString("}\n")
	return out.String()
}

func dotAttributes(e Edge) string {
	var attributes []string
	if e.Label != "" {
		attributes = append(attributes, "label="+dotText(e.Label))
	}
	if e.Stroke != Solid {
		attributes = append(attributes, dotStrokes[e.Stroke])
	}
	if attributes == nil {
		return ""
	}
	return " [" + strings.Join(attributes, ", ") + "]"
}

// Graphviz expands escapes such as \N, and HTML entities, in a quoted label.
var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\n", `\n`)

func dotText(label string) string {
	return `"` + dotEscapes.Replace(strings.Join(lines(label), "\n")) + `"`
}
