package diagram

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
)

var mermaidShapes = [...]struct{ open, close string }{
	Box: {"[", "]"}, Rounded: {"(", ")"}, Oval: {"([", "])"}, Diamond: {"{", "}"}, Hexagon: {"{{", "}}"},
	Circle: {"((", "))"}, Framed: {"[[", "]]"}, Slanted: {"[/", "/]"}, Trapezoid: {"[/", `\]`},
	Cylinder: {"[(", ")]"}, Flag: {">", "]"},
}

// Mermaid returns d as a Mermaid flowchart.
func (d Diagram) Mermaid() string {
	d = d.named("n_") // no keyword of Mermaid, such as end, starts like this
	var out strings.Builder
	out.WriteString("flowchart TD\n")
	for _, n := range d.Nodes {
		shape := mermaidShapes[n.Shape]
		fmt.Fprintf(&out, "  %s%s%s%s\n", n.ID, shape.open, mermaidText(n.Label), shape.close)
	}
	for _, e := range d.Edges {
		arrow := "-->"
		if e.Stroke != Solid {
			arrow = "-.->"
		}
		if e.Label != "" {
			arrow += "|" + mermaidText(e.Label) + "|"
		}
		fmt.Fprintf(&out, "  %s %s %s\n", e.From, arrow, e.To)
	}
	return out.String()
}

// mermaidText quotes a label. Mermaid interprets HTML, Markdown, icons, formulas and directives even inside quotes, so
// every character that is not known to be safe becomes an entity code.
func mermaidText(label string) string {
	var out strings.Builder
	for i, line := range lines(label) {
		if i > 0 {
			out.WriteString("<br>")
		}
		for at, r := range line {
			if plainInMermaid(line[:at], r) {
				out.WriteRune(r)
			} else {
				fmt.Fprintf(&out, "#%d;", r)
			}
		}
	}
	return `"` + cmp.Or(out.String(), " ") + `"`
}

func plainInMermaid(before string, r rune) bool {
	switch r {
	case ' ': // "direction LR" is a statement wherever it is on a line
		return !strings.HasSuffix(before, "direction")
	case '_': // it opens emphasis only at the start of a word
		return strings.TrimRightFunc(before, isAlphanumeric) != before
	case '.', ')', '-', '+', '=': // at the start of a line, or after a number there, they make a list or a heading
		return strings.TrimFunc(before, unicode.IsDigit) != "" && !strings.HasSuffix(strings.ToLower(before), "www")
	default:
		return isAlphanumeric(r) || strings.ContainsRune("(,/?!'…", r)
	}
}
