// Package engine decides what a run does next. It is a pure state machine:
// events go in and commands come out, with no clock, I/O, goroutines or map
// order, so a fresh run and a resumed one are the same fold over the same
// events. It alone decides order, retries, send-backs and allowances. It never
// sees a text, only references to them.
package engine

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"rein/internal/engine/budget"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
)

// Run is the state of one run. The zero Run awaits its Start event.
type Run struct {
	flow         *flow.Flow
	rules        protocol.Rules
	ownBranch    bool
	jobsApart    bool
	jobWorktrees bool
	waitOnLimit  bool
	crashed      bool     // its process was lost, and it has not been resumed since
	held         []*unit  // that wait for verdicts to be given again
	takenOver    []string // the paths of the steps at which the next resume judges a person's work
	status       RunStatus
	started      time.Time
	now          time.Time // of the latest event

	root   *unit
	units  map[string]*unit   // by path
	memory map[string]*memory // by path
	graphs map[*flow.Flow]*flow.Graph

	queue   []*unit // ready units, oldest first
	waiting []*unit // have waited since the list was last pruned
	timed   []*unit // have had a time limit since the list was last pruned
	reworks []*rework
	signals map[string]signal
	outages map[string]protocol.Outage
	restore *protocol.Restore // must be done before anything else

	landings []*unit // items that are ready to be merged, oldest first
	denied   []*unit // have been denied by the run's cap since the list was last pruned
	jobLists map[*unit]bool

	revisions []protocol.Revision
	courier   courier

	launches int // in total
	askings  int // waits, in total
	running  int // launches in flight
	widest   int // the most that any unit may run beside
	spaces   map[string]*workspace

	ledger
	passes   []Pass
	commands []protocol.Command
}

// Replay folds a run's events into its state.
func Replay(events []protocol.Event) (*Run, error) {
	r := &Run{}
	for i, e := range events {
		if _, err := r.Apply(e); err != nil {
			return nil, fmt.Errorf("replaying event %d: %w", i+1, err)
		}
		if i == 0 { // A pass is large, and growing the list bit by bit would take a third of the time.
			r.passes = slices.Grow(r.passes, len(events))
		}
	}
	return r, nil
}

// Apply applies one event, and returns the resulting commands. The host must make the event durable before it carries
// them out. An error means that the event is refused: the state is unchanged, and the event must not be recorded.
func (r *Run) Apply(e protocol.Event) ([]protocol.Command, error) {
	before := r.now
	r.now = e.At
	if err := r.take(e); err != nil {
		r.now = before
		return nil, err
	}
	r.advance()
	commands := r.commands
	r.commands = nil
	return commands, nil
}

func (r *Run) take(e protocol.Event) error {
	if (e.Start != nil) != (r.root == nil) {
		return errors.New("a run begins with one start event")
	}
	switch {
	case e.Start != nil && e.Start.Rules > protocol.LatestRules:
		return errors.New("a newer rein started the run, and this one does not know its rules; upgrade rein")
	case e.Start != nil:
		r.start(e.Start)
	case e.Finish != nil:
		return r.finish(e.Finish)
	case e.Ask != nil:
		return r.ask(e.Ask)
	case e.Settle != nil:
		return r.settle(e.Settle)
	case e.Note != nil:
		return r.note(e.Note)
	case e.Decide != nil:
		return r.decide(e.Decide)
	case e.Signal != nil:
		return r.signal(e.Signal)
	case e.Stop != nil:
		return r.stop(e.Stop)
	case e.Resume != nil:
		return r.resume(e.Resume)
	case e.Deliver != nil:
		return r.deliverNow(e.Deliver)
	case e.Takeover != nil:
		return r.takeover(e.Takeover)
	case e.Baseline != "":
		r.passes = append(r.passes, Pass{Phase: protocol.PhaseBaseline, Result: protocol.Result{Before: e.Baseline}})
	case e.Slept > 0:
		r.slept(e.Slept)
	case e.Tick:
		r.tick()
	default:
		return errors.New("the event is of no kind that this version of rein knows")
	}
	return nil
}

func (r *Run) start(s *protocol.Start) {
	*r = Run{
		flow: s.Flow, rules: s.Rules, ownBranch: s.OwnBranch, jobsApart: s.JobsApart, jobWorktrees: s.JobWorktrees,
		waitOnLimit: s.WaitOnLimit,
		status:      RunRunning, started: r.now, now: r.now,
		units: map[string]*unit{}, memory: map[string]*memory{}, graphs: map[*flow.Flow]*flow.Graph{},
		signals: map[string]signal{}, spaces: map[string]*workspace{}, jobLists: map[*unit]bool{},
		ledger: ledger{maxCost: s.MaxCost, budgets: map[string]*budget.Use{}},
	}
	r.root = &unit{status: protocol.Running, round: 1}
	r.units[""] = r.root
	r.courier.asked = s.Delivery
	r.deliverAgain()
	r.enter(r.root, "", s.Frame)
}

// advance makes all the progress that the last event allows, and ends or parks the run when none is possible.
func (r *Run) advance() {
	for r.status == RunRunning {
		r.releaseHeld()
		r.fund()
		r.dispatch()
		switch {
		case r.sendBackDue():
		case r.root.busy > 0:
			return
		case r.root.settled() || r.root.halt != nil:
			r.end()
		case r.stopAtCap() || r.dropLosers() || r.askAgainIfChanged() || r.openMoreItems():
		case r.worthWaiting():
			return
		default:
			r.status = RunParked
		}
	}
}

func (r *Run) end() {
	r.failIfNoJobDone()
	why := r.root.halt
	switch {
	case why != nil && why.Cause == protocol.CauseRefused && !r.flow.Result.Empty() && r.root.phase != protocol.PhaseGather:
		// A fail step ended the flow, but its result must still be evaluated.
		r.root.phase = protocol.PhaseGather
		r.launch(r.root)
	case r.deliveryDue():
		r.launchDelivery()
	case why == nil:
		r.status = RunOK
	default:
		r.status = statusFor(why.Cause)
	}
}

// inFlight finds the unit that an event from a running step is about.
func (r *Run) inFlight(path string) (*unit, error) {
	if u := r.units[path]; u != nil && u.pass != nil {
		return u, nil
	}
	return nil, fmt.Errorf("step %q is not running", path)
}

// Crash returns the event which records that the run's process was lost. It has the time of the run's last event.
func (r *Run) Crash() protocol.Event {
	return protocol.Event{At: r.now, Stop: &protocol.Stop{Cause: protocol.CauseInterrupted, Crashed: true}}
}
