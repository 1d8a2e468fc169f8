package engine

import (
	"errors"
	"fmt"
	"time"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
)

// The waits between attempts double from the first to the longest.
const (
	firstBackoff   = 2 * time.Second
	longestBackoff = 2 * time.Minute
)

// attemptFailed repairs or retries where that is allowed, and else fails u.
func (r *Run) attemptFailed(u *unit, why *protocol.Failure) {
	secondLook := u.secondLook
	u.secondLook = false
	switch {
	case u == r.root:
		r.haltAt(u, why)
	case why.Cause == protocol.CauseBudget && u.deniedByRun():
		// The run's own cap was reached, so no edge can handle the failure.
		r.reachCap(u, why)
	case why.Cause == protocol.CauseRedo && !u.canSendBack():
		r.succeed(u) // a first step has nowhere to send work
	case r.mayRedoOnTop(u, why):
		r.redoOnTop(u, why)
	case secondLook && why.Cause == protocol.CauseConflict:
		r.startOver(u)
	case secondLook && why.Cause != protocol.CauseBrokenGate && u.child == nil:
		r.redo(u, why.Message)
	case u.repairs < u.repairsFor(why):
		u.repairs++
		r.redo(u, why.Message)
	case len(why.Objections) > 0 && u.wouldEndRun(why):
		r.askToOverrule(u, why)
	case why.Retry && u.attempts+1 < u.step.MaxAttempts():
		r.backOff(u, why)
	default:
		r.fail(u, why)
	}
}

func at(u *unit, why *protocol.Failure) *protocol.Failure {
	placed := *why
	if placed.Path == "" {
		placed.Path = u.path
	}
	return &placed
}

func (u *unit) repairsFor(why *protocol.Failure) int {
	switch {
	case u.step.Agent == nil:
		return 0
	case why.Cause == protocol.CauseOutput || why.Unclear:
		return max(u.step.Agent.Repair, 1)
	case why.Cause == protocol.CauseGate:
		return u.step.Agent.Repair
	default:
		return 0
	}
}

// redo runs u's step again in the same round, with a description of the problem.
func (r *Run) redo(u *unit, problem string) {
	r.dropChildren(u)
	u.repair, u.forced, u.allowed = problem, true, nil
	r.enqueue(u, protocol.PhaseDo)
}

// startOver does u's step again from nothing, in a new worktree.
func (r *Run) startOver(u *unit) {
	rework := u.rework
	r.reset(u)
	u.released, u.begun, u.forced, u.rework = true, true, true, rework
	r.enqueue(u, protocol.PhaseDo)
}

func (r *Run) backOff(u *unit, why *protocol.Failure) {
	delay := min(firstBackoff<<min(u.attempts, 10), longestBackoff)
	u.attempts++
	question := fmt.Sprintf("%s (attempt %d of %d)", why.Message, u.attempts, u.step.MaxAttempts())
	r.await(u, protocol.Wait{For: protocol.CauseBackoff, Question: question, Until: r.now.Add(max(delay, why.RetryAfter))})
}

// fail ends u with a failure, which a send-back, keep_going or an edge may handle.
func (r *Run) fail(u *unit, why *protocol.Failure) {
	u.failure = at(u, why)
	switch {
	case u.item == nil && u.objects(why):
		r.sendBack(objection{by: u, at: u, why: u.failure})
	case u.handles(why):
		u.handled = true
		r.conclude(u, protocol.Failed)
	default:
		r.failOutright(u, why)
	}
}

func (r *Run) failOutright(u *unit, why *protocol.Failure) {
	u.status, u.failure = protocol.Failed, at(u, why)
	u.standDown()
	r.haltAt(u.parent, u.failure)
}

// handles reports whether the run would go on past this failure of u.
func (u *unit) handles(why *protocol.Failure) bool {
	switch {
	case u.step == nil, u.does(flow.KindFail):
		return false
	case why.Account:
		return u.item == nil && u.hasFallback()
	case u.objects(why), u.retriesSubflow(why):
		return true
	case u.item != nil:
		return u.step.KeepGoing
	default:
		return u.hasFallback()
	}
}

func (u *unit) retriesSubflow(why *protocol.Failure) bool {
	return u.child != nil && u.halt == why && !why.Account && u.attempts+1 < u.step.MaxAttempts()
}

// haltAt stops new launches beneath u. If u will not handle the failure, the halt propagates upwards immediately,
// without waiting for u's running launches to end.
func (r *Run) haltAt(u *unit, why *protocol.Failure) {
	for a := range u.ancestry() {
		if a.halt != nil {
			return
		}
		a.halt = why
		if a.handles(why) {
			return
		}
	}
}

// unwind ends each halted unit at or above u that has no launch left in flight.
func (r *Run) unwind(u *unit) {
	for a := range u.ancestry() {
		if a == r.root || a.halt == nil || a.busy > 0 || a.settled() || a.status == protocol.Failed || a.objected || r.owesLanding(a) {
			continue
		}
		switch why := a.halt; {
		case why.Cause == protocol.CauseStopped:
			r.conclude(a, protocol.Cancelled)
		case a.wait != nil && a.wait.For == protocol.CauseBackoff:
		case a.retriesSubflow(why):
			r.backOff(a, why)
		default:
			r.carryUpOutput(a, why)
			r.fail(a, why)
		}
	}
}

// carryUpOutput gives a failed sub-flow or list the text of the step that failed in it.
func (r *Run) carryUpOutput(u *unit, why *protocol.Failure) {
	if origin := r.units[why.Path]; origin != nil {
		u.output = protocol.Output{Text: origin.output.Text}
	}
}

// abort halts u and stops what is running at or beneath it.
func (r *Run) abort(u *unit, why *protocol.Failure) {
	r.haltOnly(u, why)
	u.walk(func(d *unit) {
		if d.pass != nil && !r.lands(d) {
			r.commands = append(r.commands, protocol.Command{Abort: &protocol.Abort{Path: d.path}})
		}
	})
	r.unwind(u)
}

func (r *Run) haltOnly(u *unit, why *protocol.Failure) {
	if u.halt == nil || why.Cause == protocol.CauseStopped && !u.parent.halted() {
		u.halt = why
	}
}

func (r *Run) stopStep(u *unit, by string) {
	if !u.settled() && u.status != protocol.Failed {
		r.withdrawObjections(u)
		r.abort(u, &protocol.Failure{Cause: protocol.CauseStopped, Message: "stopped by " + by, Path: u.path})
	}
}

func (r *Run) stop(s *protocol.Stop) error {
	why := &protocol.Failure{Cause: s.Cause, Message: "the run was " + string(s.Cause)}
	switch {
	case r.status == RunOK || r.status == RunFailed || r.status == RunCancelled:
		return fmt.Errorf("the run has already ended: it is %s", r.status)
	case r.status != RunRunning && s.Cause != protocol.CauseCancelled:
		return errors.New("the run is not running")
	case r.status != RunRunning:
		r.root.halt, r.status = why, RunCancelled
	case s.Crashed:
		r.courier.due = ""
		r.haltOnly(r.root, why)
		r.crash()
	default:
		r.courier.due = ""
		r.abort(r.root, why)
	}
	return nil
}

// cutOff ends a launch whose process is gone.
func (r *Run) cutOff(u *unit) {
	if u.pass != nil {
		r.land(u, protocol.Result{Ending: protocol.EndCutOff, Lost: true})
	}
}
