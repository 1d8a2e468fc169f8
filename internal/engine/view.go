package engine

import (
	"time"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/meter"
)

// RunStatus is the state of a run.
type RunStatus string

// The states of a run.
const (
	RunRunning     RunStatus = "running"
	RunOK          RunStatus = "ok"
	RunFailed      RunStatus = "failed"
	RunParked      RunStatus = "parked"
	RunOverBudget  RunStatus = "over_budget"
	RunInterrupted RunStatus = "interrupted"
	RunCancelled   RunStatus = "cancelled"
)

// statusFor is the status of a run that a failure has ended.
func statusFor(c protocol.Cause) RunStatus {
	switch c {
	case protocol.CauseBudget:
		return RunOverBudget
	case protocol.CauseCancelled:
		return RunCancelled
	case protocol.CauseInterrupted:
		return RunInterrupted
	default:
		return RunFailed
	}
}

// Pass is one entry in a run's history: a launch, or something that a person did.
type Pass struct {
	Seq            int // Launch.Pass
	Path           string
	Step           *flow.Step // nil for the run itself
	Item           *protocol.Item
	Round          int
	Phase          protocol.Phase
	Started, Ended time.Time
	Workspace      string // the worktree that it worked in, if any
	Result         protocol.Result
	Charges        []meter.Charge
	Decision       *protocol.Decide

	wrote bool
}

// Delivers reports whether the pass left a finished item's work in the run's own folder.
func (p Pass) Delivers() bool {
	return p.Item != nil && p.Workspace == "" && p.Result.Ending == protocol.EndDone && (p.Phase == protocol.PhaseMerge || p.Step.KeepGoing)
}

// record adds to the history something that took no launch.
func (r *Run) record(u *unit, phase protocol.Phase, result protocol.Result) *Pass {
	r.launches++
	r.passes = append(r.passes, Pass{
		Seq: r.launches, Path: u.path, Step: u.step, Item: u.item, Round: u.round, Phase: phase,
		Started: r.now, Ended: r.now, Result: result,
	})
	return &r.passes[len(r.passes)-1]
}

// Unit is the state of a step, or of one item of it.
type Unit struct {
	Path     string
	Step     *flow.Step
	Item     *protocol.Item
	Round    int
	Status   protocol.Status
	Output   protocol.Output
	Failure  *protocol.Failure
	Wait     *protocol.Wait
	Choices  []string         // that the wait must be answered with
	Deadline time.Time        // of the wait
	Outage   *protocol.Outage // that the launch in flight waits out
	Accepted bool             // a person did it
	Since    time.Time        // when the launch in flight began
	Pass     int              // that launch
	Origin   string           // the tree that its flow started from, when one was taken
	Input    func() []protocol.Source
	Items    func() []protocol.Source
}

// IsList reports whether u stands for all the items of its step, not for one.
func (u Unit) IsList() bool { return u.Item == nil && u.Step.HasItems() }

// Flow is the flow that the run follows.
func (r *Run) Flow() *flow.Flow { return r.flow }

// Rules is the edition of the rules that the run follows.
func (r *Run) Rules() protocol.Rules { return r.rules }

// Frame is what the run was given.
func (r *Run) Frame() protocol.Frame { return r.root.child.frame }

// Status is the run's state.
func (r *Run) Status() RunStatus { return r.status }

// Idle reports whether the run goes on though no step is at work, so that it only waits.
func (r *Run) Idle() bool { return r.status == RunRunning && r.root.busy == 0 }

// Span returns the times of the run's first and latest events.
func (r *Run) Span() (first, latest time.Time) { return r.started, r.now }

// Cap is the most that the run may spend.
func (r *Run) Cap() meter.Amount { return r.limitOf(r.root) }

// Spent is what the run has been charged.
func (r *Run) Spent() meter.Amount { return r.useOf(r.root).Spent }

// Bill lists every charge. It only ever grows, and must not be changed.
func (r *Run) Bill() []Billed { return r.bill }

// Passes is the run's history. It only ever grows, and must not be changed.
func (r *Run) Passes() []Pass { return r.passes }

// Result returns the flow's output. There is one if the run reached its end, or was ended by a fail step.
func (r *Run) Result() (protocol.Output, bool) {
	why := r.root.halt
	switch {
	case r.root.settled() || r.status == RunFailed && why.Cause == protocol.CausePromise && why.Path == "":
		return r.root.output, true
	case r.status == RunFailed && why.Cause == protocol.CauseNoJobDone:
		return r.root.output, true
	case r.status != RunFailed || why.Cause != protocol.CauseRefused:
		return protocol.Output{}, false
	case r.root.output.Text.Len() > 0:
		return r.root.output, true
	default:
		return r.units[why.Path].output, true
	}
}

// StoppedShort reports whether the flow has ended well, and else why it has stopped, if it has. Unlike Status and Why,
// it takes no notice of a delivery.
func (r *Run) StoppedShort() (why *protocol.Failure, finished bool) {
	switch {
	case r.root.settled():
		return nil, true
	case r.root.phase.Delivers():
		return r.stoppedShort(), false
	default:
		return r.Why(), false
	}
}

// Why says why the run is neither running nor done.
func (r *Run) Why() *protocol.Failure {
	if r.status != RunParked {
		if r.status == RunRunning {
			return nil
		}
		return r.root.halt
	}
	return r.whyParked()
}

func (r *Run) whyParked() *protocol.Failure {
	if waiting := r.Waiting(); len(waiting) > 0 {
		first := waiting[0]
		return &protocol.Failure{Cause: first.Wait.For, Message: first.Wait.Question, Path: first.Path}
	}
	return &protocol.Failure{Cause: protocol.CausePause, Message: "every decision is made, and the run has yet to be resumed"}
}

// Units lists the steps in the order of the flow, each followed by its items or
// by the steps of its sub-flow.
func (r *Run) Units() []Unit {
	units := make([]Unit, 0, len(r.units))
	r.root.walk(func(u *unit) {
		if u != r.root {
			units = append(units, r.view(u))
		}
	})
	return units
}

// Unit finds a step by its path.
func (r *Run) Unit(path string) (Unit, bool) {
	u := r.units[path]
	if u == nil || u == r.root {
		return Unit{}, false
	}
	return r.view(u), true
}

// Waiting lists the steps that are waiting, longest first.
func (r *Run) Waiting() (units []Unit) {
	for _, u := range r.waiters() {
		if v := r.view(u); v.Status == protocol.Waiting {
			units = append(units, v)
		}
	}
	return units
}

func (r *Run) view(u *unit) Unit {
	v := Unit{
		Path: u.path, Step: u.step, Item: u.item, Round: u.round, Status: r.shownStatus(u), Output: u.output,
		Failure: u.failure, Accepted: u.accepted, Origin: u.scope.frame.Origin, Input: u.stepUnit().input, Items: u.itemSources,
	}
	if v.Status == protocol.Waiting && u.wait != nil {
		v.Wait, v.Choices, v.Deadline = u.wait, u.choices(), u.deadline
	}
	if o, waits := r.outages[u.path]; waits {
		v.Outage = &o
	}
	if u.pass != nil {
		v.Since, v.Pass = u.pass.Started, u.pass.Seq
	}
	return v
}

// shownStatus returns u's status for display. It adjusts for the run's status, so that no step of a stopped run is
// shown as running.
func (r *Run) shownStatus(u *unit) protocol.Status {
	switch {
	case u.status != protocol.Running && u.status != protocol.Waiting:
		return u.status
	case r.status == RunCancelled:
		return protocol.Cancelled
	case u.status == protocol.Waiting || r.status == RunRunning:
		return u.status
	case r.status == RunParked && len(u.children()) > 0:
		return protocol.Waiting
	default:
		return protocol.Pending
	}
}

// WorktreeOwner is the step whose worktree the step at path works in: itself, one that holds it, or "".
func (r *Run) WorktreeOwner(path string) string {
	for a := range r.units[path].ancestry() {
		if a.hasWorktree() {
			return a.path
		}
	}
	return ""
}
