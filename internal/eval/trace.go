package eval

import (
	"cmp"
	"slices"
	"strings"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
)

// visit is one thing that happened at a step: an attempt at it, or an answer to it.
type visit struct {
	path string
	how  string // it came out; empty when it simply succeeded
	step *flow.Step
	// pass began it, and answer ended it. They differ where the step waited for a person or an event.
	pass, answer engine.Pass
}

// How a visit can come out, besides the cause of a failure, a condition's value and a choice.
const (
	waiting  = "waiting"
	approved = "approved"
)

func (v visit) String() string {
	if v.how == "" {
		return v.path
	}
	return v.path + ": " + v.how
}

// visitsOf lists what a run did, in an order that does not depend on which of two branches was quicker.
func visitsOf(run *engine.Run) []visit {
	var visits []visit
	open := map[string]int{} // the visit of each step that still waits
	for _, p := range run.Passes() {
		how, counts := outcomeOf(p)
		if !counts {
			continue
		}
		if i, waits := open[p.Path]; waits && (p.Decision != nil || p.Phase == protocol.PhaseSignal || how == waiting && p.Round == visits[i].pass.Round) {
			visits[i].how, visits[i].answer = how, p
		} else {
			open[p.Path] = len(visits)
			visits = append(visits, visit{p.Path, how, p.Step, p, p})
		}
		if how != waiting {
			delete(open, p.Path)
		}
	}
	for i, v := range visits {
		if v.how != waiting {
			continue
		}
		// No pass tells of a wait that nobody answered.
		switch u, _ := run.Unit(v.path); {
		case open[v.path] == i && u.Status == protocol.Waiting:
		case open[v.path] == i && u.Status == protocol.Cancelled:
			visits[i].how = string(protocol.Cancelled)
		case v.step.Kind == flow.KindSleep:
			visits[i].how = ""
		case open[v.path] != i || u.Failure != nil && u.Failure.Cause == protocol.CauseTimeout:
			visits[i].how = string(protocol.CauseTimeout)
		}
	}
	return newOrder(run).sort(visits)
}

func outcomeOf(p engine.Pass) (how string, counts bool) {
	switch result := p.Result; {
	case p.Step == nil:
		return "", false
	case p.Decision != nil && p.Decision.Approve:
		return cmp.Or(p.Decision.Choice, approved), true
	case p.Decision != nil:
		return string(protocol.CauseRejected), true
	case result.Ending == protocol.EndFailed:
		return string(result.Failure.Cause), true
	case result.Ending == protocol.EndWaiting && isWeather(p):
		return string(result.Wait.For), true
	case result.Ending == protocol.EndWaiting:
		return waiting, true
	default:
		return result.Output.Outcome, result.Ending == protocol.EndDone && (p.Phase == protocol.PhaseDo || p.Phase == protocol.PhaseSignal)
	}
}

// order knows which of a run's steps come after each other, and which may run side by side.
type order struct {
	rank   map[string]int // of each unit, in the flow's own order
	graphs map[*flow.Step]*flow.Graph
	run    *engine.Run
}

func newOrder(run *engine.Run) order {
	o := order{rank: map[string]int{}, graphs: map[*flow.Step]*flow.Graph{}, run: run}
	for i, u := range run.Units() {
		o.rank[u.Path] = i
	}
	for _, f := range run.Flow().WithSubflows() {
		graph := flow.NewGraph(f)
		for _, s := range f.Steps {
			o.graphs[s] = graph
		}
	}
	return o
}

// sort keeps the order of visits that depend on each other, and puts all others in the flow's order.
func (o order) sort(visits []visit) (sorted []visit) {
	for _, v := range visits {
		at := len(sorted)
		for i := at - 1; i >= 0 && !o.related(sorted[i].path, v.path); i-- {
			if o.rank[sorted[i].path] > o.rank[v.path] {
				at = i
			}
		}
		sorted = slices.Insert(sorted, at, v)
	}
	return sorted
}

// related reports whether one of two steps holds the other, or leads to it.
func (o order) related(a, b string) bool {
	for scope := 0; ; {
		x, _, xHolds := strings.Cut(a[scope:], "/")
		y, _, yHolds := strings.Cut(b[scope:], "/")
		if x == y && xHolds && yHolds {
			scope += len(x) + 1
			continue
		}
		first, _, xIsItem := strings.Cut(x, "[")
		second, _, yIsItem := strings.Cut(y, "[")
		if first == second {
			return x == y || !xIsItem || !yIsItem
		}
		u, _ := o.run.Unit(a[:scope] + first)
		graph := o.graphs[u.Step]
		if graph == nil { // A later round has fewer items.
			return true
		}
		i, _ := graph.Index(first)
		j, _ := graph.Index(second)
		return graph.Upstream(i, j) || graph.Upstream(j, i)
	}
}
