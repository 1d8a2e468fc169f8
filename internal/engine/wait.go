package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"rein/internal/blob"
	"rein/internal/flow"
)

var zeroTime time.Time

const (
	// shortWait is the longest time limit that a run sits out in place of parking.
	shortWait = time.Minute
	// limitRecheck is how long to wait for a usage limit that names no reset time.
	limitRecheck = 15 * time.Minute
)

// await makes u wait. A wait whose end is known keeps the run alive until then.
func (r *Run) await(u *unit, w Wait) {
	r.askings++
	w.Asking = r.askings
	switch w.For {
	case CauseSleep:
		w.Until = r.now.Add(u.step.Sleep)
	case CauseUsageLimit:
		if !w.Until.After(r.now) {
			w.Until = r.now.Add(limitRecheck)
		}
	case CauseApproval, CauseEvent:
		r.limitTime(u)
	default:
	}
	u.status, u.wait = Waiting, &w
	r.waiting = append(r.waiting, u)
	if s, raised := r.signals[w.Event]; raised && w.For == CauseEvent {
		r.hear(u, s)
	}
}

// waiters lists the units that are waiting, each once.
func (r *Run) waiters() []*unit {
	seen := map[*unit]bool{}
	r.waiting = slices.DeleteFunc(r.waiting, func(u *unit) bool {
		repeated := seen[u]
		seen[u] = true
		return u.wait == nil || repeated
	})
	return slices.Clone(r.waiting)
}

// limitTime starts the clock on a wait or a sub-flow. The host times a launch.
func (r *Run) limitTime(u *unit) {
	var limit time.Duration
	if u.step != nil {
		limit = u.step.Timeout
	}
	if u.child != nil {
		limit = cmp.Or(limit, u.child.flow.Deadline)
	}
	if limit > 0 && u.deadline.IsZero() {
		u.deadline = r.now.Add(limit)
		r.timed = append(r.timed, u)
	}
}

// endsByItself returns when u's wait is over without anybody's help.
func (r *Run) endsByItself(u *unit) (time.Time, bool) {
	parks := u.wait.For == CauseUsageLimit && !r.waitOnLimit
	return u.wait.Until, !u.wait.Until.IsZero() && !parks && !u.parent.halted()
}

// NextWake returns when the run next needs a Tick, if it does.
func (r *Run) NextWake() (next time.Time, ok bool) {
	sooner := func(t time.Time) {
		if !ok || t.Before(next) {
			next, ok = t, true
		}
	}
	for _, u := range r.waiters() {
		if until, ends := r.endsByItself(u); ends {
			sooner(until)
		}
	}
	r.timed = slices.DeleteFunc(r.timed, func(u *unit) bool { return u.deadline.IsZero() })
	for _, u := range r.timed {
		sooner(u.deadline)
	}
	return next, ok
}

func (r *Run) worthWaiting() bool {
	return slices.ContainsFunc(r.waiters(), func(u *unit) bool {
		_, ends := r.endsByItself(u)
		return ends || !u.deadline.IsZero() && u.deadline.Sub(r.now) <= shortWait
	})
}

func (r *Run) tick() {
	for _, u := range slices.Clone(r.timed) {
		if u.overdue(r.now) {
			u.deadline = zeroTime
			r.abort(u, &Failure{Cause: CauseTimeout, Message: "its time limit ran out", Path: u.path})
		}
	}
	for _, u := range r.waiters() {
		if u.wait == nil {
			continue
		}
		if until, ends := r.endsByItself(u); ends && !until.After(r.now) {
			r.wake(u)
		}
	}
}

func (u *unit) overdue(now time.Time) bool { return !u.deadline.IsZero() && !u.deadline.After(now) }

// wake ends a wait in the way that lets u go on.
func (r *Run) wake(u *unit) {
	why := u.wait.For
	u.status, u.wait = Running, nil
	switch {
	case why == CauseSleep:
		r.waitEnded(u)
	case why == CausePause:
		r.confirm(u)
	case u.child != nil:
		r.reopen(u)
	default:
		u.waived = u.waived || why == CausePreflight
		r.enqueue(u, u.phase)
	}
}

func (r *Run) waitEnded(u *unit) {
	u.status, u.wait, u.deadline = Running, nil, zeroTime
	if len(u.step.Gates) > 0 {
		r.enqueue(u, PhaseRegate)
		return
	}
	r.succeed(u)
}

// askAgainIfChanged renews each approval that other branches may have outdated,
// so that a run parks on questions about the files as they are.
func (r *Run) askAgainIfChanged() (asked bool) {
	for _, u := range r.waiters() {
		outdated := u.output.Judged != "" && r.workspaceOf(u).writes != u.writesSeen
		if u.wait.For == CauseApproval && outdated && !u.halted() {
			u.output.Judged = "" // nobody has acted on it, so the new question needs no apology
			r.enqueue(u, PhaseDo)
			asked = true
		}
	}
	return asked
}

// ErrNotWaiting is wrapped by the refusal of a decision that comes too late.
var ErrNotWaiting = errors.New("is not waiting for a decision")

func (r *Run) decide(d *Decide) error {
	u := r.units[d.Path]
	if err := r.mayDecide(u, d); err != nil {
		return err
	}
	ending := EndDone
	if !d.Approve {
		ending = EndFailed
	}
	r.record(u, PhaseDecide, Result{Ending: ending, Output: u.output}).Decision = d

	switch why := u.wait.For; {
	case !d.Approve:
		r.reject(u, d)
	case why == CauseSendBacks:
		r.acceptAsIs(u)
	case why == CauseApproval:
		u.decision, u.deadline = d, zeroTime
		r.enqueue(u, PhaseConfirm)
	default:
		r.wake(u)
	}
	r.unwind(u)
	return nil
}

func (r *Run) mayDecide(u *unit, d *Decide) error {
	switch {
	case r.status == RunCancelled || r.status == RunFailed:
		return fmt.Errorf("the run is %s, so step %s %w; resume it first", r.status, d.Path, ErrNotWaiting)
	case u == nil || u.wait == nil || !u.wait.NeedsPerson() || u.wait.Asking != d.Asking:
		return fmt.Errorf("step %s %w: it has been decided, or asked again, meanwhile", d.Path, ErrNotWaiting)
	case u.overdue(r.now):
		return fmt.Errorf("step %s %w: its time limit has run out", d.Path, ErrNotWaiting)
	}
	choices := u.choices()
	switch {
	case d.Approve && len(choices) > 0 && !slices.Contains(choices, d.Choice):
		return fmt.Errorf("step %s needs one of these choices: %s", d.Path, strings.Join(choices, ", "))
	case d.Choice != "" && (len(choices) == 0 || !d.Approve):
		return fmt.Errorf("step %s takes no choice here", d.Path)
	}
	return nil
}

func (u *unit) choices() []string {
	if u.does(flow.KindApprove) && u.wait.For != CausePause {
		return u.step.Choices
	}
	return nil
}

func (r *Run) reject(u *unit, d *Decide) {
	why := &Failure{Cause: CauseRejected, Message: "a person rejected it", Findings: d.Note}
	if d.Note.Text != "" {
		why.Message += ": " + d.Note.Text
	}
	if r.withdrawObjections(u) {
		r.failOutright(u, why)
		return
	}
	u.status, u.wait, u.deadline = Running, nil, zeroTime
	r.fail(u, why)
}

// signal is an event that has been raised. It stays so, for a wait that begins later.
type signal struct {
	data blob.Ref
	by   string // the path of the step that raised it; empty for a person
}

func (r *Run) signal(s *Signal) error {
	if r.status == RunOK || r.status == RunCancelled {
		return fmt.Errorf("the run has already ended: it is %s", r.status)
	}
	r.raise(*s, "")
	return nil
}

func (r *Run) raise(s Signal, by string) {
	r.signals[s.Name] = signal{data: s.Data, by: by}
	if emitter := r.units[by]; by != "" {
		emitter.event = s.Name
	}
	for _, u := range r.waiters() {
		if u.wait != nil && u.wait.For == CauseEvent && u.wait.Event == s.Name && !u.overdue(r.now) {
			r.hear(u, r.signals[s.Name])
		}
	}
}

func (r *Run) hear(u *unit, s signal) {
	u.event = u.wait.Event
	if s.data.Len() > 0 {
		u.output.Text = s.data
	}
	r.record(u, PhaseSignal, Result{Ending: EndDone, Output: u.output})
	r.waitEnded(u)
}

// forgetSignalsOf lowers an event when the step that raised it, or that heard it
// from a person, is to run again.
func (r *Run) forgetSignalsOf(u *unit) {
	if s, raised := r.signals[u.event]; raised && u.event != "" && (s.by == u.path || s.by == "") {
		delete(r.signals, u.event)
	}
}
