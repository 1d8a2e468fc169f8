package engine

import (
	"errors"
	"fmt"
	"slices"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
)

// ErrNoFailedJobs refuses a resume of the failed jobs.
var ErrNoFailedJobs = errors.New("the run has no failed job to try again; a job is an item of a step with keep_going")

func (r *Run) resume(e *protocol.Resume) error {
	if err := r.mayResume(e); err != nil {
		return err
	}
	personSaysGoOn := r.status == RunParked && !e.Decided
	retriesJobs := e.Failed || r.status == RunFailed && r.root.halt.Cause == protocol.CauseNoJobDone && e.From == "" && e.Revise == nil
	r.status, r.crashed = RunRunning, false
	for _, u := range r.denied {
		u.denial = nil
	}
	r.deliverAgain()
	if e.MaxCost > 0 {
		r.maxCost = e.MaxCost
	}
	for _, edit := range e.Edits {
		r.edit(r.units[edit.Path], edit)
	}
	if e.Accept != nil {
		r.accept(r.units[e.Accept.Path], *e.Accept)
	}
	if e.Revise != nil {
		r.revise(*e.Revise)
	}
	if retriesJobs {
		r.retryJobs()
	}
	if e.From != "" {
		r.rewind(r.units[e.From])
	}
	if e.Flow != nil {
		r.adopt(e.Flow)
	}
	r.judgeTakeovers()
	if personSaysGoOn {
		r.release()
	}
	r.root.deadline = zeroTime
	r.reopen(r.root)
	r.tick()
	return nil
}

func (r *Run) mayResume(e *protocol.Resume) error {
	switch {
	case r.status == RunRunning:
		return errors.New("the run is still running")
	case e.Revise != nil:
		return r.mayRevise(*e.Revise)
	case e.Failed && !r.HasJobsToRetry():
		return ErrNoFailedJobs
	case r.status == RunOK && e.From == "" && e.Flow == nil && !e.Failed && !r.TakenOver():
		return errors.New("the run has finished, so there is nothing to resume")
	case e.From != "" && r.units[e.From] == nil:
		return fmt.Errorf("the run has no step %q", e.From)
	}
	for _, edit := range e.Edits {
		if edit.Path == "" || r.units[edit.Path] == nil {
			return fmt.Errorf("the run has no step %q", edit.Path)
		}
	}
	if e.Accept == nil {
		return nil
	}
	switch u := r.units[e.Accept.Path]; {
	case u == nil || u == r.root:
		return fmt.Errorf("the run has no step %q", e.Accept.Path)
	case u.settled():
		return fmt.Errorf("step %s has already ended: it is %s", u.path, u.status)
	case u.does(flow.KindEmit) || u.does(flow.KindStop):
		return fmt.Errorf("step %s acts on the run itself, which only rein can do; resume without --accept", u.path)
	case !u.released:
		return fmt.Errorf("the run has not reached step %s yet", u.path)
	}
	return nil
}

func (r *Run) edit(u *unit, e protocol.Edit) {
	u.output.Text, u.output.Fields, u.output.Items = e.Text, e.Fields, e.Items
	r.remember(u).last = e.Text
	r.record(u, protocol.PhaseEdit, protocol.Result{Ending: protocol.EndDone, Output: u.output})
}

func (r *Run) accept(u *unit, e protocol.Edit) {
	r.withdrawObjections(u)
	r.dropChildren(u)
	u.inheritEvidence()
	u.output = protocol.Output{Text: e.Text, Fields: e.Fields, Items: e.Items, Outcome: e.Outcome}
	u.failure, u.halt, u.wait, u.ready, u.deadline, u.unmerged = nil, nil, nil, false, zeroTime, false
	u.status, u.begun, u.accepted = protocol.OK, true, true
	r.record(u, protocol.PhaseAccept, protocol.Result{Ending: protocol.EndDone, Output: u.output})
	if u.hasWorktree() && u.phase != protocol.PhaseMerge && !r.keepsBranch(u) {
		r.enqueue(u, protocol.PhaseMerge)
	}
}

// release treats a plain resume of a parked run as a person's approval to continue.
func (r *Run) release() {
	for _, w := range r.reworks {
		if w.parked {
			w.parked = false
			w.scope.sendBacks = min(w.scope.sendBacks, w.scope.flow.SendBacks-1)
		}
	}
	for _, u := range r.waiters() {
		if why := u.wait.For; why == protocol.CausePause || why == protocol.CausePreflight || why == protocol.CauseTestChange {
			r.wake(u)
		}
	}
}

// reopen restarts every unfinished unit at or beneath u.
func (r *Run) reopen(u *unit) {
	if u.settled() || u.objected || u.unmerged {
		return
	}
	failedWithin := u.halt != nil && len(u.children()) > 0
	u.halt, u.deniedBy, u.denial = nil, nil, nil
	switch {
	case u == r.root || failedWithin || len(u.children()) > 0 && u.status == protocol.Running && !u.ready:
		u.status, u.failure, u.wait, u.ready, u.phase = protocol.Running, nil, nil, false, protocol.PhaseDo
		r.reopenChildren(u)
	case u.status == protocol.Failed:
		r.tryAgain(u)
	case u.wait != nil && (u.wait.For == protocol.CauseUsageLimit || u.wait.For == protocol.CauseOutage || u.wait.For == protocol.CauseBackoff):
		r.wake(u)
	case u.ready:
		r.enqueue(u, u.phase)
	}
}

func (r *Run) reopenChildren(u *unit) {
	if u.child == nil {
		for _, item := range u.items {
			r.reopen(item)
		}
		r.recountItems(u)
		return
	}
	for _, c := range u.child.units {
		if r.verdictPending(c) {
			r.enqueue(c, protocol.PhaseConfirm)
		}
		r.reopen(c)
	}
	r.limitTime(u)
	r.rewire(u.child)
}

// verdictPending reports whether u's verdict has yet to take effect, so that any
// change to its tree was made by a person while the run was stopped.
func (r *Run) verdictPending(u *unit) bool {
	return u.status == protocol.OK && u.output.Judged != "" && r.restore == nil && r.workspaceOf(u).writes == u.writesSeen &&
		!slices.ContainsFunc(u.scope.Successors(u.index), func(i int) bool { return u.scope.units[i].begun })
}

// tryAgain gives a failed step a fresh set of attempts. If its work failed a check, the check runs again first, since a
// person may have fixed the files.
func (r *Run) tryAgain(u *unit) {
	cause := u.failure.Cause
	u.failure, u.attempts, u.repairs, u.stale, u.repair = nil, 0, 0, 0, ""
	switch {
	case u.phase == protocol.PhaseMerge && u.output.Judged != "":
		u.secondLook = true
		r.enqueue(u, protocol.PhaseConfirm) // a person may have settled the conflict in its worktree
	case u.phase == protocol.PhaseMerge:
		u.secondLook = true
		r.enqueue(u, protocol.PhaseMerge)
	case u.phase == protocol.PhaseGather && u.child != nil:
		r.enqueue(u, protocol.PhaseGather)
	case cause == protocol.CauseGate || cause == protocol.CauseBrokenGate || cause == protocol.CauseFence || cause == protocol.CauseOutput:
		u.secondLook = true
		r.enqueue(u, protocol.PhaseRegate)
	case u.does(flow.KindJoin):
		r.reopenRace(u)
	default:
		r.dropChildren(u)
		u.output.Judged = "" // it runs again because it failed, not because files changed
		r.enqueue(u, protocol.PhaseDo)
	}
}

// reopenRace resets a join whose inputs all failed, and runs the failed steps again.
func (r *Run) reopenRace(join *unit) {
	r.reset(join)
	for _, i := range join.scope.Predecessors(join.index) {
		if racer := join.scope.units[i]; racer.status == protocol.Failed {
			racer.handled = false
			r.reopen(racer)
		}
	}
}
