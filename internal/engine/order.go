package engine

import (
	"slices"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
)

// scope is one execution of a flow: the run's own, or a sub-flow's.
type scope struct {
	*flow.Graph
	flow  *flow.Flow
	key   string
	owner *unit
	frame protocol.Frame
	units []*unit

	unsettled int
	running   int
	sendBacks int // used, less those that a person granted
}

// enter starts the flow with the given key beneath owner.
func (r *Run) enter(owner *unit, key string, frame protocol.Frame) {
	s := &scope{key: key, owner: owner, frame: frame}
	r.bind(s)
	owner.child = s
	for i := range s.flow.Steps {
		u := r.newUnit(s, i)
		u.rework = owner.rework
		s.units = append(s.units, u)
	}
	if owner != r.root {
		delete(r.budgets, owner.path)
	}
	r.limitTime(owner)
	r.rewire(s)
}

func (r *Run) bind(s *scope) {
	if s.flow = r.flow; s.key != "" {
		s.flow = r.flow.Subflows[s.key]
	}
	if r.graphs[s.flow] == nil {
		r.graphs[s.flow] = flow.NewGraph(s.flow)
		r.widest = max(r.widest, s.flow.Workers, flow.DefaultWorkers)
		for _, step := range s.flow.Steps {
			r.widest = max(r.widest, step.Workers)
		}
	}
	s.Graph = r.graphs[s.flow]
}

// unit finds a step by its id. The flow has been checked, so the id exists.
func (s *scope) unit(id string) *unit {
	i, _ := s.Index(id)
	return s.units[i]
}

// withDescendants marks a step and all that follow from it.
func (s *scope) withDescendants(step int) []bool {
	marked := make([]bool, len(s.units))
	for _, i := range append([]int{step}, s.Descendants(step)...) {
		marked[i] = true
	}
	return marked
}

func (r *Run) newUnit(s *scope, index int) *unit {
	step := s.flow.Steps[index]
	u := &unit{path: step.ID, step: step, index: index, scope: s, parent: s.owner, status: protocol.Pending, round: 1}
	if s.owner.path != "" {
		u.path = s.owner.path + "/" + step.ID
	}
	r.units[u.path] = u
	return u
}

// rewire recomputes which of a scope's steps may start, after some were reset.
func (r *Run) rewire(s *scope) {
	s.unsettled = 0
	for _, u := range s.units {
		if !u.begun && (u.status == protocol.Pending || u.status == protocol.Unreached) {
			u.status, u.released, u.ready, u.cursor = protocol.Pending, false, false, 0
		}
		if !u.settled() {
			s.unsettled++
		}
	}
	if s.unsettled == 0 {
		r.enqueue(s.owner, protocol.PhaseGather)
	}
	for _, u := range s.units {
		r.consider(u)
	}
}

// conclude sets u's final status, and lets the steps that follow it proceed.
func (r *Run) conclude(u *unit, status protocol.Status) {
	u.status = status
	u.standDown()
	if u.halt != nil {
		r.abandonChildren(u)
	}
	switch {
	case u == r.root:
	case u.item != nil:
		r.itemEnded(u)
	default:
		s := u.scope
		s.unsettled--
		if u.decidedOtherwise() {
			r.rerouteAfter(u)
			return
		}
		if s.unsettled == 0 {
			r.enqueue(s.owner, protocol.PhaseGather)
		}
		for _, next := range s.Successors(u.index) {
			r.consider(s.units[next])
		}
	}
}

// abandonChildren cancels what is unfinished beneath a unit that has ended.
func (r *Run) abandonChildren(u *unit) {
	r.dropReworksIn(u)
	u.walk(func(d *unit) {
		d.standDown()
		if d != u && (d.status == protocol.Running || d.status == protocol.Waiting) {
			d.status = protocol.Cancelled
		}
	})
}

// consider starts u, or marks it unreached, once enough of its edges are settled to decide.
func (r *Run) consider(u *unit) {
	if u.released || u.status != protocol.Pending || r.awaitsRework(u) {
		return
	}
	needs := u.step.Needs
	for u.cursor < len(needs) && u.scope.unit(needs[u.cursor].From).settled() {
		u.cursor++
	}
	allSettled := u.cursor == len(needs)
	if !allSettled && !u.step.First {
		return
	}
	taken := u.takenEdges()
	switch {
	case len(taken) == len(needs), len(taken) > 0 && !u.step.NeedsAll:
		u.released = true
		r.enqueue(u, protocol.PhaseDo)
	case allSettled && u.step.First && u.needsAFailure():
		u.released = true
		r.fail(u, &protocol.Failure{Cause: protocol.CauseError, Message: "none of the steps that it joins succeeded"})
	case allSettled:
		r.conclude(u, protocol.Unreached)
	}
}

func (u *unit) takenEdges() (taken []flow.Edge) {
	for _, e := range u.step.Needs {
		from := u.scope.unit(e.From)
		if from.takes(e) && (!u.step.First || from.status != protocol.Skipped) {
			taken = append(taken, e)
		}
	}
	return taken
}

func (u *unit) takes(e flow.Edge) bool {
	switch e.On {
	case "":
		return u.status == protocol.OK || u.status == protocol.Skipped
	case flow.Failed:
		return u.status == protocol.Failed && u.handled
	default:
		return u.status == protocol.OK && u.output.Outcome == e.On
	}
}

func (u *unit) needsAFailure() bool {
	return slices.ContainsFunc(u.scope.Predecessors(u.index), func(i int) bool { return u.scope.units[i].status == protocol.Failed })
}

// hasFallback reports whether a later step handles u's failure, either by a failed edge or as a join that needs only
// one of its steps to succeed.
func (u *unit) hasFallback() bool {
	return slices.ContainsFunc(u.scope.Successors(u.index), func(i int) bool {
		next := u.scope.units[i].step
		return next.First || slices.ContainsFunc(next.Needs, func(e flow.Edge) bool {
			return e.From == u.step.ID && e.On == flow.Failed
		})
	})
}

func (u *unit) isLast() bool { return len(u.scope.Successors(u.index)) == 0 }
