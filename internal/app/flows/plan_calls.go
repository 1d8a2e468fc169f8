package flows

import (
	"math"

	"rein/internal/flow"
)

// callCounter finds the most calls that flows can make before a person steps in.
// It counts in floats, so that items can be infinity and nesting cannot overflow.
type callCounter struct {
	root      *flow.Flow
	counted   map[*flow.Flow]float64
	unbounded []string
}

func (p *Plan) countCalls(root *flow.Flow) {
	counter := &callCounter{root: root, counted: map[*flow.Flow]float64{}, unbounded: []string{}}
	if most := counter.ofFlow(root, ""); most < math.MaxInt64 {
		p.MostCalls = new(int64(most))
	}
	p.Unbounded = counter.unbounded
}

func (c *callCounter) ofFlow(f *flow.Flow, prefix string) (calls float64) {
	if calls, known := c.counted[f]; known {
		return calls
	}
	for i, again := range redone(f) {
		most := c.ofStep(f.Steps[i], prefix+f.Steps[i].ID)
		if again {
			most *= float64(1 + f.SendBacks)
		}
		calls += most
	}
	if f.Limits.Calls > 0 {
		calls = min(calls, float64(f.Limits.Calls))
	}
	c.counted[f] = calls
	return calls
}

func (c *callCounter) ofStep(step *flow.Step, path string) (calls float64) {
	switch {
	case step.Subflow != nil:
		calls = float64(step.MaxAttempts()) * c.ofFlow(c.root.Subflows[step.Subflow.Key], path+"/")
	case step.Paid():
		calls = float64(step.MaxAttempts() + repairs(step))
	}
	if calls > 0 && step.HasItems() {
		c.unbounded = append(c.unbounded, path)
		return math.Inf(1)
	}
	return calls
}

func repairs(step *flow.Step) int {
	switch {
	case step.Agent == nil:
		return 0
	case len(step.Output) > 0:
		return max(step.Agent.Repair, 1)
	default:
		return step.Agent.Repair
	}
}

// redone says, for each step, whether a send-back can run it again.
func redone(f *flow.Flow) []bool {
	graph, again := flow.NewGraph(f), make([]bool, len(f.Steps))
	for i, step := range f.Steps {
		if !step.SendsBack() {
			continue
		}
		if target, named := graph.Index(step.Redo.Target); named {
			again[target] = true
			continue
		}
		for _, target := range append([]int{i}, graph.Ancestors(i)...) { // a template may name any of them
			again[target] = true
		}
	}
	for _, i := range graph.Order() {
		for _, before := range graph.Predecessors(i) {
			again[i] = again[i] || again[before]
		}
	}
	return again
}
