package engine

import (
	"cmp"
	"fmt"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
)

// mostStale bounds how many times a verdict is requested again because files kept changing.
const mostStale = 3

// mostLost bounds how many times a step is retried after its worker is lost.
const mostLost = 4

func (r *Run) note(n *protocol.Note) error {
	u, err := r.inFlight(n.Path)
	if err != nil {
		return err
	}
	if n.Key == protocol.NoteOutage { // It is of no use to the next launch.
		r.noteOutage(u, n.Value)
		return nil
	}
	if u.notes == nil {
		u.notes = map[string]string{}
	}
	u.notes[n.Key] = n.Value
	if n.Key == protocol.NoteStarted {
		u.useVerdicts()
	}
	return nil
}

func (r *Run) finish(f *protocol.Finish) error {
	u, err := r.inFlight(f.Path)
	if err != nil {
		return err
	}
	r.land(u, f.Result)
	return nil
}

// land records the result of u's launch, and acts on it.
func (r *Run) land(u *unit, result protocol.Result) {
	alone := !u.accompanied && r.workspace(u.pass.Workspace).writes == u.writesSeen
	if result.Strayed != nil && alone {
		result.Ending, result.Failure = protocol.EndFailed, result.Strayed
	}
	if result.Lost {
		r.forfeit(u)
		result.Before, result.Notes = u.notes[protocol.NoteBefore], u.notes
		u.pass.wrote = u.pass.wrote && u.notes[protocol.NoteCopy] == ""
		u.recallArrival(&result)
	}
	u.useVerdictsIfActed(&result)
	r.closeAccount(u)
	delete(r.outages, u.path)
	r.occupy(u, -1)
	u.pass.Ended, u.pass.Result = r.now, result
	r.passes = append(r.passes, *u.pass)
	u.pass, u.notes, u.endedAt = nil, result.Notes, len(r.passes)
	if result.Called && result.Ending != protocol.EndCutOff {
		r.remember(u).turns++
	}
	if u.phase.Delivers() {
		r.delivered(&result)
	} else if u.halt == nil || u == r.root {
		r.follow(u, &result)
	}
	r.unwind(u)
}

// follow makes the state transition for a launch's result.
func (r *Run) follow(u *unit, result *protocol.Result) {
	u.redoTo = cmp.Or(result.RedoTo, u.redoTo)
	switch result.Ending {
	case protocol.EndDone:
		r.keep(u, result)
		r.phaseDone(u, result)
	case protocol.EndSkipped:
		u.output = result.Output
		r.conclude(u, protocol.Skipped)
	case protocol.EndFailed:
		r.keep(u, result)
		r.attemptFailed(u, result.Failure)
	case protocol.EndWaiting:
		u.output = result.Output
		r.awaitOrFallBack(u, *result.Wait)
	case protocol.EndListed:
		r.listItems(u, result.Items)
	case protocol.EndEntered:
		r.enter(u, u.step.Subflow.Key, result.Frame)
	case protocol.EndStale:
		if len(result.Outdated) > 0 {
			r.recheck(u, result.Outdated)
		} else {
			r.judgeAgain(u)
		}
	default:
		r.cutShort(u, result.Lost)
	}
}

// cutShort relaunches a unit that was cut off. It fails the unit after too many lost workers, since the step may be
// what kills them.
func (r *Run) cutShort(u *unit, lost bool) {
	if lost && (!u.halted() || r.lands(u) && r.canLand()) {
		u.lost++
	}
	if u.lost <= mostLost || u == r.root {
		r.enqueue(u, u.phase)
		return
	}
	u.lost = 0
	r.fail(u, &protocol.Failure{Cause: protocol.CauseError, Message: fmt.Sprintf("its worker was lost %d times while doing it", mostLost+1)})
}

func (r *Run) keep(u *unit, result *protocol.Result) {
	if u.phase == protocol.PhaseMerge || u.phase == protocol.PhaseRestore {
		return
	}
	u.output = result.Output
	if u.does(flow.KindAgent) && result.Output.Text.Len() > 0 {
		m := r.remember(u)
		m.last, m.changedFiles = result.Output.Text, m.changedFiles || result.Before != result.After
	}
}

func (r *Run) phaseDone(u *unit, result *protocol.Result) {
	u.secondLook, u.repair = false, ""
	switch {
	case u.phase == protocol.PhaseRestore:
		r.restore = nil
		r.rewire(u.child)
	case u == r.root && u.halt != nil: // the result of a flow that a fail step ended
	case u.phase == protocol.PhaseConfirm && u.decision != nil:
		u.output.Outcome, u.decision = u.decision.Choice, nil
		r.succeed(u)
	case u.phase == protocol.PhaseConfirm && u.hasWorktree() && u.output.Judged != "": // its merge has failed once
		u.secondLook = true
		r.enqueue(u, protocol.PhaseMerge)
	case u.phase == protocol.PhaseConfirm:
		r.conclude(u, protocol.OK)
	case u.phase == protocol.PhaseMerge:
		r.mergeEnded(u)
	default:
		r.act(u, result)
		r.succeed(u)
	}
}

// act carries out the steps whose whole effect is on the run itself.
func (r *Run) act(u *unit, result *protocol.Result) {
	if result.Emitted != nil {
		r.raise(*result.Emitted, u.path)
	}
	if u.does(flow.KindStop) {
		r.stopStep(u.scope.unit(u.step.Stop.Text), u.path)
	}
}

// succeed moves a unit whose work is done on to its merge and its pause, if it has them.
func (r *Run) succeed(u *unit) {
	switch {
	case r.fallsBack(u):
		r.fail(u, noJobDone(u))
	case r.keepsBranch(u):
		r.remember(u).proposed = true
		r.mergeEnded(u)
	case u.hasWorktree() && u.item != nil:
		r.awaitMerge(u)
	case u.hasWorktree():
		r.enqueue(u, protocol.PhaseMerge)
	default:
		r.pauseOrConclude(u)
	}
}

func (r *Run) mergeEnded(u *unit) {
	u.output.Judged = "" // that tree was the worktree's, which is gone
	r.pauseOrConclude(u)
}

func (r *Run) pauseOrConclude(u *unit) {
	if u.step != nil && u.step.Pause != "" && u.item == nil && !u.isLast() {
		question := fmt.Sprintf("Paused after %s, for %s. Go on?", u.step.ID, u.step.Pause)
		r.await(u, protocol.Wait{For: protocol.CausePause, Question: question, Show: u.output.Text})
		return
	}
	r.conclude(u, protocol.OK)
}

// confirm completes a finished step. If the step judged a tree, it first checks that the tree is unchanged.
func (r *Run) confirm(u *unit) {
	if u.output.Judged == "" {
		r.conclude(u, protocol.OK)
		return
	}
	r.enqueue(u, protocol.PhaseConfirm)
}

// judgeAgain asks a gate, review or approval again, because its tree has changed.
func (r *Run) judgeAgain(u *unit) {
	if u.phase == protocol.PhaseDo {
		u.stale++
	}
	u.decision = nil
	switch {
	case u.stale > mostStale:
		r.fail(u, &protocol.Failure{Cause: protocol.CauseError, Message: "files kept changing while it was judging them"})
	case u.does(flow.KindApprove), u.does(flow.KindAgent) && u.step.Agent.Verdict:
		r.enqueue(u, protocol.PhaseDo)
	default:
		r.enqueue(u, protocol.PhaseRegate)
	}
}
