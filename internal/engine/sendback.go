package engine

import (
	"cmp"
	"fmt"
	"slices"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
)

// objection is one reason to send work back.
type objection struct {
	by     *unit // the step
	at     *unit // that step, or the item of it that objects
	why    *protocol.Failure
	target int
}

// rework is a send-back that waits for the steps in flight, or for a person.
type rework struct {
	scope      *scope
	objections []objection
	affected   []bool // the targets and their descendants, by index
	parked     bool   // the limit is reached
}

// objects reports whether this failure of u sends work back.
func (u *unit) objects(why *protocol.Failure) bool {
	redo := u.step.Redo
	if redo == nil || why.Own && u.child == nil || u.listsItems() && u.halt != nil {
		return false
	}
	failedInside := u.child != nil && why.Cause != protocol.CauseBudget && why.Cause != protocol.CauseBrokenGate
	return takesUp(redo, why.Cause) || failedInside && !redo.VerdictOnly
}

// Objects reports whether the pass failed in a way that its step's on_redo handles.
func (p Pass) Objects() bool {
	why := p.Result.Failure
	return why != nil && !why.Own && p.Step != nil && p.Step.Redo != nil && takesUp(p.Step.Redo, why.Cause)
}

func takesUp(redo *flow.Redo, cause protocol.Cause) bool {
	return cause == protocol.CauseRedo ||
		!redo.VerdictOnly && (cause == protocol.CauseGate || cause == protocol.CauseExit || cause == protocol.CauseRejected)
}

// canSendBack reports whether u, or a sub-flow step that holds it, has somewhere to send work.
func (u *unit) canSendBack() bool {
	for a := range u.ancestry() {
		if a.step != nil && a.step.Redo != nil {
			return true
		}
	}
	return false
}

// reviews reports whether u is a step that may have findings to add.
func (u *unit) reviews() bool {
	redo := u.step.Redo
	return redo != nil && !u.does(flow.KindApprove) && (!redo.VerdictOnly || u.step.Agent.Verdict)
}

func (r *Run) sendBack(o objection) {
	u, s := o.by, o.by.scope
	target, ok := s.redoTarget(u, cmp.Or(u.step.Redo.Target, o.at.redoTo))
	if !ok {
		message := fmt.Sprintf("on_redo gave %q, which is not the id or role of an earlier step", o.at.redoTo)
		r.failOutright(u, &protocol.Failure{Cause: protocol.CauseError, Message: message})
		return
	}
	o.target = target
	u.status, u.objected, u.wait, u.deadline = protocol.Running, true, nil, zeroTime
	if u.halt != nil {
		r.abandonChildren(u)
	}
	m := r.remember(o.at)
	m.findings = append(m.findings, o.findings())

	merged := &rework{scope: s, objections: []objection{o}, affected: s.withDescendants(target)}
	r.reworks = slices.DeleteFunc(r.reworks, merged.absorb)
	r.reworks = append(r.reworks, merged)
}

func (o objection) findings() protocol.Ref {
	if o.why.Findings.Len() > 0 {
		return o.why.Findings
	}
	return protocol.Ref{Text: o.why.Message}
}

// redoTarget finds u or a step upstream of it by id, or else the nearest by role.
func (s *scope) redoTarget(u *unit, name string) (int, bool) {
	upstream := func(i int) bool { return i == u.index || s.Upstream(i, u.index) }
	if i, ok := s.Index(name); ok {
		return i, upstream(i)
	}
	for i, step := range slices.Backward(s.flow.Steps) {
		if step.Agent != nil && name != "" && step.Agent.Role == name && upstream(i) {
			return i, true
		}
	}
	return 0, false
}

// absorb merges another send-back into w, if either would reset the step that sent the other.
func (w *rework) absorb(other *rework) bool {
	if w.scope != other.scope || !w.undoes(other) && !other.undoes(w) {
		return false
	}
	w.objections = append(other.objections, w.objections...)
	w.affect(other.affected)
	return true
}

func (w *rework) affect(steps []bool) {
	for i, affected := range steps {
		w.affected[i] = w.affected[i] || affected
	}
}

func (w *rework) undoes(other *rework) bool {
	return slices.ContainsFunc(other.objections, func(o objection) bool { return w.affected[o.by.index] })
}

// awaitsRework reports whether a send-back is about to run u again.
func (r *Run) awaitsRework(u *unit) bool {
	return slices.ContainsFunc(r.reworks, func(w *rework) bool { return w.scope == u.scope && w.affected[u.index] })
}

// sendBackDue carries out, or parks, one send-back whose steps have all finished.
func (r *Run) sendBackDue() bool {
	for i, w := range r.reworks {
		if w.parked || w.scope.owner.halted() || w.inFlight() {
			continue
		}
		// Sort the objections, so that the findings do not depend on which review finished first.
		slices.SortStableFunc(w.objections, func(a, b objection) int { return a.by.index - b.by.index })
		if w.scope.sendBacks >= w.scope.flow.SendBacks {
			r.park(w)
			return true
		}
		r.reworks = slices.Delete(r.reworks, i, i+1)
		r.beginRound(w)
		return true
	}
	return false
}

func (w *rework) inFlight() bool {
	for i, u := range w.scope.units {
		if w.affected[i] && (u.busy > 0 || u.ready && u.reviews()) {
			return true
		}
	}
	return false
}

func (r *Run) park(w *rework) {
	w.parked = true
	for _, o := range w.objections {
		if o.by.wait == nil {
			question := fmt.Sprintf("%s still sends the work back, and the flow's send-backs (%d) are used up. Accept it as it is?",
				o.by.step.ID, w.scope.flow.SendBacks)
			r.await(o.by, protocol.Wait{For: protocol.CauseSendBacks, Question: question, Show: o.findings()})
		}
	}
}

func (r *Run) beginRound(w *rework) {
	s := w.scope
	s.sendBacks++
	told := &protocol.Rework{}
	for _, o := range w.objections {
		told.Findings = append(told.Findings, protocol.Finding{From: o.at.path, Text: o.findings()})
	}
	for i, u := range s.units {
		if !w.affected[i] {
			continue
		}
		if w.goesOnInWorktree(u) {
			u.begun = false // which keeps the worktree from being retired
		}
		r.reset(u)
		u.round++
	}
	for _, o := range w.objections {
		s.tell(o.target, told)
	}
	r.rewire(s)
}

// goesOnInWorktree reports whether u keeps its worktree for the next round. It does if it sent back its own unmerged
// work, and none of its predecessors runs again.
func (w *rework) goesOnInWorktree(u *unit) bool {
	return u.objected && u.phase != protocol.PhaseMerge &&
		!slices.ContainsFunc(w.scope.Predecessors(u.index), func(i int) bool { return w.affected[i] })
}

// tell gives the findings to a send-back's target. If the target cannot read them, as a command cannot, the steps after
// it get them too.
func (s *scope) tell(target int, told *protocol.Rework) {
	u := s.units[target]
	u.forced, u.rework = true, told
	if u.step.Kind == flow.KindAgent || u.step.Kind == flow.KindFlow {
		return
	}
	for _, i := range s.Descendants(target) {
		s.units[i].rework = told
	}
}

// withdrawObjections removes u's objections from any send-back, and drops the send-back if none is left.
func (r *Run) withdrawObjections(u *unit) (withdrawn bool) {
	u.objected = false
	for i, w := range r.reworks {
		before := len(w.objections)
		w.objections = slices.DeleteFunc(w.objections, func(o objection) bool { return o.by == u })
		if len(w.objections) == before {
			continue
		}
		if len(w.objections) == 0 {
			r.reworks = slices.Delete(r.reworks, i, i+1)
			for _, held := range w.scope.units {
				r.consider(held)
			}
		}
		return true
	}
	return false
}

func (r *Run) dropReworksIn(u *unit) {
	r.reworks = slices.DeleteFunc(r.reworks, func(w *rework) bool { return w.scope.owner.within(u) })
}

// acceptAsIs applies a person's decision to accept the work that u would send back.
func (r *Run) acceptAsIs(u *unit) {
	r.withdrawObjections(u)
	why := u.failure
	u.failure = nil
	if u.halt != nil {
		r.dropChildren(u)
		u.halt = nil
	}
	for _, item := range u.items {
		if item.status == protocol.Failed && item.objects(item.failure) {
			item.status, item.failure, item.handled = protocol.OK, nil, false
		}
	}
	u.retally()
	switch {
	case why == nil:
		r.enqueue(u, protocol.PhaseGather)
	case u.output.Judged != "":
		u.decision = &protocol.Decide{Choice: u.output.Outcome}
		r.enqueue(u, protocol.PhaseConfirm)
	default:
		u.status, u.wait = protocol.Running, nil
		r.succeed(u)
	}
}
