package engine

import (
	"cmp"
	"slices"
	"time"

	"rein/internal/engine/protocol"
)

var zeroTime time.Time

const (
	// shortWait is the longest time limit that a run waits for instead of parking.
	shortWait = time.Minute
	// limitRecheck is how long to wait for a usage limit that names no reset time.
	limitRecheck = 15 * time.Minute
)

// await makes u wait. A wait whose end is known keeps the run alive until then.
func (r *Run) await(u *unit, w protocol.Wait) {
	r.askings++
	w.Asking = r.askings
	switch w.For {
	case protocol.CauseSleep:
		w.Until = r.now.Add(u.step.Sleep)
	case protocol.CauseUsageLimit:
		if !w.Until.After(r.now) {
			w.Until = r.now.Add(limitRecheck)
		}
	case protocol.CauseApproval, protocol.CauseEvent:
		r.limitTime(u)
	default:
	}
	u.status, u.wait = protocol.Waiting, &w
	r.waiting = append(r.waiting, u)
	if s, raised := r.signals[w.Event]; raised && w.For == protocol.CauseEvent {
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

// limitTime sets the deadline of a wait or a sub-flow. The timeout of a launch is enforced by the host.
func (r *Run) limitTime(u *unit) {
	var limit time.Duration
	if u.step != nil {
		limit = u.step.Timeout
	}
	if u.child != nil {
		limit = cmp.Or(limit, u.child.flow.Deadline)
	}
	if limit > 0 && u.deadline.IsZero() {
		if u.deadline = r.now.Add(limit); !slices.Contains(r.timed, u) {
			r.timed = append(r.timed, u)
		}
	}
}

// endsByItself returns the time at which u's wait ends without outside input, and whether it will.
func (r *Run) endsByItself(u *unit) (time.Time, bool) {
	parks := u.wait.For == protocol.CauseUsageLimit && !r.waitOnLimit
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
			r.abort(u, &protocol.Failure{Cause: protocol.CauseTimeout, Message: "its time limit ran out", Path: u.path})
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

// slept moves the deadlines of flows. That of a wait for a person or an event stays, since they were not asleep.
func (r *Run) slept(d time.Duration) {
	for _, u := range r.timed {
		if u.child != nil && !u.deadline.IsZero() {
			u.deadline = u.deadline.Add(d)
		}
	}
}

func (u *unit) overdue(now time.Time) bool { return !u.deadline.IsZero() && !u.deadline.After(now) }

// wake ends u's wait, and continues the step.
func (r *Run) wake(u *unit) {
	why := u.wait.For
	u.status, u.wait = protocol.Running, nil
	switch {
	case why == protocol.CauseSleep:
		r.waitEnded(u)
	case why == protocol.CausePause:
		r.confirm(u)
	case why == protocol.CauseTestChange && u.phase == protocol.PhaseDo:
		r.enqueue(u, protocol.PhaseRegate)
	case why == protocol.CauseTestChange:
		r.enqueue(u, u.phase)
	case u.child != nil:
		r.reopen(u)
	default:
		u.waived = u.waived || why == protocol.CausePreflight
		r.enqueue(u, u.phase)
	}
}

func (r *Run) waitEnded(u *unit) {
	u.status, u.wait, u.deadline = protocol.Running, nil, zeroTime
	if len(u.step.Gates) > 0 {
		r.enqueue(u, protocol.PhaseRegate)
		return
	}
	r.succeed(u)
}

// dropLosers stops each waiting step whose only successors are joins that have already succeeded on another input.
func (r *Run) dropLosers() (dropped bool) {
	for _, u := range r.waiters() {
		next := u.scope.Successors(u.index)
		if u.wait != nil && u.item == nil && !u.halted() && len(next) > 0 && !slices.ContainsFunc(next, func(i int) bool {
			return !u.scope.units[i].step.First || u.scope.units[i].status != protocol.OK
		}) {
			r.stopStep(u, u.scope.units[next[0]].path)
			dropped = true
		}
	}
	return dropped
}

// askAgainIfChanged repeats each pending approval whose files another branch may have changed, so that the run does not
// park on an outdated question.
func (r *Run) askAgainIfChanged() (asked bool) {
	for _, u := range r.waiters() {
		outdated := u.output.Judged != "" && r.workspaceOf(u).writes != u.writesSeen
		if u.wait.For == protocol.CauseApproval && outdated && !u.halted() {
			u.output.Judged = "" // nobody answered, so the new question needs no notice
			r.enqueue(u, protocol.PhaseDo)
			asked = true
		}
	}
	return asked
}
