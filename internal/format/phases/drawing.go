package phases

import (
	"cmp"
	"strings"

	"rein/internal/flow"
	"rein/internal/flow/diagram"
)

// Unfold returns a flow that Load has read with each phase's steps in the phase's place, and named by their paths. It
// is for drawing, and cannot be run.
func Unfold(f *flow.Flow) *flow.Flow {
	flat := &flow.Flow{Name: f.Name, Title: f.Title}
	ends := map[string]string{} // the last step of each phase
	for _, outer := range f.Steps {
		head := *outer
		head.Needs = renamed(outer.Needs, func(id string) string { return cmp.Or(ends[id], id) })
		if flat.Steps = append(flat.Steps, &head); outer.Subflow == nil {
			continue
		}
		sub := f.Subflows[outer.Subflow.Key]
		head.Subflow = &flow.Subflow{Name: flow.Word{Text: sub.Title}, Key: outer.Subflow.Key}
		path := func(id string) string {
			if id == sub.Steps[0].ID { // The phase's own box stands for its start.
				return outer.ID
			}
			return outer.ID + "/" + id
		}
		for _, inner := range sub.Steps[1:] {
			step := *inner
			if step.ID, step.Needs = path(inner.ID), renamed(inner.Needs, path); inner.Redo != nil {
				step.Redo = &flow.Redo{Target: outer.ID}
			}
			flat.Steps, ends[outer.ID] = append(flat.Steps, &step), step.ID
		}
	}
	return flat
}

func renamed(edges []flow.Edge, name func(id string) string) (all []flow.Edge) {
	for _, edge := range edges {
		edge.From = name(edge.From)
		all = append(all, edge)
	}
	return all
}

// Draw gives the picture of a flow that Load has read.
func Draw(f *flow.Flow) diagram.Drawing {
	d := diagram.Drawing{Nodes: []diagram.DrawnNode{}, Edges: []diagram.DrawnEdge{}}
	for _, s := range Unfold(f).Steps {
		d.Nodes = append(d.Nodes, nodeOf(f, s))
		for _, edge := range s.Needs {
			drawn := diagram.DrawnEdge{From: edge.From, To: s.ID}
			if edge.On == flow.Failed {
				drawn.On = "error"
			}
			d.Edges = append(d.Edges, drawn)
		}
		if s.Redo != nil {
			d.Edges = append(d.Edges, diagram.DrawnEdge{From: s.ID, To: s.Redo.Target, Kind: "redo"})
		}
	}
	return d
}

func nodeOf(f *flow.Flow, s *flow.Step) diagram.DrawnNode {
	n := diagram.DrawnNode{ID: s.ID, Type: string(s.Kind), Name: s.ID[strings.IndexByte(s.ID, '/')+1:], Config: map[string]any{}}
	switch {
	case s.Subflow != nil:
		sub := f.Subflows[s.Subflow.Key]
		n.Name, n.Config = sub.Title, map[string]any{"loop": sub.SendBacks + 1, "instructions": sub.Instructions.String()}
	case s.Agent != nil:
		n.Agent, n.Config = s.Agent.Role, map[string]any{"model": s.Agent.Model.Text, "tools": s.Agent.Granted(), "prompt": s.Agent.Prompt.String()}
	case len(s.Gates) > 0:
		var commands []string
		for _, gate := range s.Gates {
			var words []string
			for _, word := range gate.Templates() {
				words = append(words, word.String())
			}
			commands = append(commands, strings.TrimSpace(strings.Join(words, " ")))
		}
		n.Type, n.Config["commands"] = string(flow.KindRun), commands
	case s.Kind == flow.KindApprove:
		n.Config["question"] = s.Text.String()
	}
	if s.If != nil {
		n.Config["if"] = s.If.Source
	}
	return n
}
