package engine

import (
	"errors"
	"fmt"
	"slices"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
)

// ErrNotWaiting is wrapped by the error for a decision that arrives after the wait has ended.
var ErrNotWaiting = errors.New("is not waiting for a decision")

func (r *Run) decide(d *protocol.Decide) error {
	u := r.units[d.Path]
	if err := r.mayDecide(u, d); err != nil {
		return err
	}
	ending := protocol.EndDone
	if !d.Approve {
		ending = protocol.EndFailed
	}
	r.record(u, protocol.PhaseDecide, protocol.Result{Ending: ending, Output: u.output}).Decision = d

	switch why := u.wait.For; {
	case !d.Approve && r.status != RunRunning:
		r.rejectStopped(u, d)
	case !d.Approve:
		r.reject(u, d)
	case why == protocol.CauseSendBacks:
		r.acceptAsIs(u)
	case why == protocol.CauseApproval:
		u.decision, u.deadline = d, zeroTime
		r.enqueue(u, protocol.PhaseConfirm)
	default:
		u.allowed = slices.Concat(u.allowed, u.wait.Objections)
		r.wake(u)
	}
	r.unwind(u)
	return nil
}

func (r *Run) mayDecide(u *unit, d *protocol.Decide) error {
	switch {
	case r.status == RunCancelled || r.status == RunFailed:
		return fmt.Errorf("the run is %s, so step %s %w; resume it first", r.status, d.Path, ErrNotWaiting)
	case u == nil || u.wait == nil || !u.wait.NeedsPerson() || u.wait.Asking != d.Asking:
		return fmt.Errorf("step %s %w: it has been decided, or asked again, meanwhile", d.Path, ErrNotWaiting)
	case u.overdue(r.now):
		return fmt.Errorf("step %s %w: its time limit has run out", d.Path, ErrNotWaiting)
	}
	return d.CheckChoice(u.choices())
}

func (u *unit) choices() []string {
	if u.does(flow.KindApprove) && u.wait.For != protocol.CausePause {
		return u.step.Choices
	}
	return nil
}

// rejectStopped applies a rejection to a run that is not running. The run fails unless something handles the rejection.
func (r *Run) rejectStopped(u *unit, d *protocol.Decide) {
	stoppedFor := r.root.halt
	r.root.halt = nil
	r.reject(u, d)
	r.unwind(u)
	if r.root.halt != nil {
		r.status = RunFailed
		return
	}
	r.root.halt = stoppedFor
}

func (r *Run) reject(u *unit, d *protocol.Decide) {
	why := &protocol.Failure{Cause: protocol.CauseRejected, Message: "a person rejected it", Findings: d.Note}
	if d.Note.Text != "" {
		why.Message += ": " + d.Note.Text
	}
	if r.withdrawObjections(u) {
		r.failOutright(u, why)
		return
	}
	u.status, u.wait, u.deadline = protocol.Running, nil, zeroTime
	r.fail(u, why)
}

// Rejection is what would come of rejecting a question.
type Rejection struct {
	Effect string `json:"effect" jsonschema:"sends_back, no_rounds_left, tries_again, fails_job, fails_step or fails_run"`
	Step   string `json:"step,omitempty"` // that the work goes back to, or that is tried again or fails
}

// RejectionOf follows a rejection up from a waiting step, as fail and haltAt would, to whatever handles it.
func (r *Run) RejectionOf(path string) Rejection {
	u, why := r.units[path], &protocol.Failure{Cause: protocol.CauseRejected}
	for a := range u.ancestry() {
		switch {
		case a == r.root, a == u && u.objected:
		case a != u && a.child != nil && a.attempts+1 < a.step.MaxAttempts():
			return Rejection{"tries_again", a.path}
		case a.objects(why) && (a == u || !a.listsItems()):
			if a.scope.sendBacks >= a.scope.flow.SendBacks {
				return Rejection{Effect: "no_rounds_left"}
			}
			return Rejection{"sends_back", a.step.Redo.Target}
		case a.item != nil && a.step.KeepGoing:
			return Rejection{"fails_job", a.path}
		case a.item == nil && a.hasFallback():
			return Rejection{"fails_step", a.path}
		}
	}
	return Rejection{Effect: "fails_run"}
}
