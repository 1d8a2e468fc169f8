package diagram

import (
	"cmp"
	"strings"

	"rein/internal/flow"
)

// OfFlow draws a flow's steps. A sub-flow is one node.
func OfFlow(f *flow.Flow) Diagram {
	d := Diagram{Title: cmp.Or(f.Title, f.Name)}
	for _, s := range f.Steps {
		label := append([]string{s.ID, action(s)}, notes(s)...)
		d.Nodes = append(d.Nodes, Node{ID: s.ID, Label: strings.Join(label, "\n"), Shape: shapeOf(s.Kind)})
		for _, need := range s.Needs {
			d.Edges = append(d.Edges, Edge{From: need.From, To: s.ID, Label: need.On})
		}
		if s.SendsBack() && s.Redo.Target != "" {
			d.Edges = append(d.Edges, Edge{From: s.ID, To: s.Redo.Target, Label: "redo", Stroke: Dashed})
		}
		if s.Stop.Text != "" {
			d.Edges = append(d.Edges, Edge{From: s.ID, To: s.Stop.Text, Label: "stops", Stroke: Dotted})
		}
	}
	return d
}

func shapeOf(kind flow.Kind) Shape {
	//exhaustive:enforce
	switch kind {
	case flow.KindAgent:
		return Rounded
	case flow.KindCondition:
		return Diamond
	case flow.KindApprove:
		return Hexagon
	case flow.KindJoin:
		return Circle
	case flow.KindFlow:
		return Framed
	case flow.KindMedia:
		return Slanted
	case flow.KindWrite:
		return Cylinder
	case flow.KindEmit, flow.KindLog:
		return Flag
	case flow.KindWait, flow.KindSleep:
		return Trapezoid
	case flow.KindStop, flow.KindFail:
		return Oval
	case flow.KindRun, flow.KindSuite:
	}
	return Box
}

// action returns the step's kind and its most distinguishing detail, such as an agent's role.
func action(s *flow.Step) string {
	var detail string
	switch {
	case s.Agent != nil && s.Agent.Role != s.ID:
		detail = s.Agent.Role
	case s.Condition != nil:
		detail = s.Condition.Source
	case s.Subflow != nil:
		detail = s.Subflow.Name.Text
	case s.Media != nil:
		detail = s.Media.Type
	case s.Write != nil:
		detail = s.Write.Path.String()
	case s.Kind == flow.KindEmit || s.Kind == flow.KindWait:
		detail = s.Text.String()
	case s.Kind == flow.KindSleep:
		detail = s.Sleep.String()
	case s.First:
		detail = "first"
	}
	return oneLine(string(s.Kind) + " " + detail)
}

func notes(s *flow.Step) []string {
	var out []string
	if s.If != nil {
		out = append(out, oneLine("if "+s.If.Source))
	}
	if s.Each != nil {
		out = append(out, oneLine("each "+s.Each.Source))
	} else if s.Fanout {
		out = append(out, "each item of its input")
	}
	if len(s.Gates) > 0 {
		names := make([]string, len(s.Gates))
		for i, gate := range s.Gates {
			names[i] = gate.Name
		}
		out = append(out, "gated by "+strings.Join(names, ", "))
	}
	if s.Redo != nil && !s.Redo.Template.Empty() {
		out = append(out, oneLine("redo to "+s.Redo.Template.String()))
	}
	if s.Pause != "" {
		out = append(out, oneLine("then waits for "+s.Pause))
	}
	return out
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
