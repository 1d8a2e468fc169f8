package engine

import (
	"iter"
	"time"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
)

// unit is one thing that can run: a step, one item of a step, or the run
// itself. Units form a tree. A step with items holds them; a sub-flow step, like
// the run itself, holds a scope of steps.
type unit struct {
	path   string
	step   *flow.Step // nil for the run itself
	index  int        // of step in its flow
	scope  *scope     // that step is in
	parent *unit      // the step that it is an item of, or the owner of its scope
	item   *protocol.Item

	status   protocol.Status
	round    int
	output   protocol.Output
	failure  *protocol.Failure
	handled  bool // something handles the failure, so the run continues
	accepted bool // a person did the step
	isolates bool // its items have worktrees that the step did not ask for
	wait     *protocol.Wait
	deadline time.Time
	halt     *protocol.Failure // nothing new starts at or beneath it
	child    *scope
	evidence protocol.Ref // what the tests showed in the steps before it

	schedule
	tries
	itemList
	itemState
	holder
	standing
}

// schedule is a unit's scheduling state.
type schedule struct {
	cursor   int            // its edges before this one are settled
	released bool           // its edges have let it start
	begun    bool           // it has been launched in this round
	phase    protocol.Phase // of its next or present launch
	ready    bool           // it is waiting to be launched
	queued   bool           // it is in Run.queue
	pass     *Pass          // the launch in flight
	busy     int            // launches in flight at or beneath it
	endedAt  int            // how long the history was when its last launch ended
	unmerged bool           // an item whose worktree waits for its turn
	objected bool           // it has sent work back, and the next round has not begun

	writesSeen  int  // its workspace's count of writes when it was launched
	accompanied bool // a writer was running then
}

// tries is the state that carries over between a unit's launches within one round.
type tries struct {
	attempts, repairs, stale, lost int // how many it has used

	forced, waived bool
	secondLook     bool // its failed check is being run again before the step is
	rework         *protocol.Rework
	repair         string
	notes          map[string]string
	decision       *protocol.Decide // an approval that awaits PhaseConfirm
	allowed        []string         // the objections that a person has overruled
	redoTo         string
	event          string // that it raised or heard
}

// memory is the state at one path that carries over between rounds.
type memory struct {
	turns     int
	worktrees int
	proposed  bool           // its branch is finished work of its own, to which later rounds add
	last      protocol.Ref   // the latest text that it made
	findings  []protocol.Ref // what it has sent back

	changedFiles, redoneOnTop bool
}

func (r *Run) remember(u *unit) *memory {
	m := r.memory[u.path]
	if m == nil {
		m = &memory{}
		r.memory[u.path] = m
	}
	return m
}

// settled reports whether u has an outcome that the steps after it can act on. An unhandled failure is not one.
func (u *unit) settled() bool {
	switch u.status {
	case protocol.OK, protocol.Skipped, protocol.Unreached, protocol.Cancelled:
		return true
	default:
		return u.status == protocol.Failed && u.handled
	}
}

// givenUp reports whether u is a step whose own steps or items were abandoned, and that the run has gone past.
func (u *unit) givenUp() bool { return u.step != nil && u.halt != nil && (u.settled() || u.objected) }

// listsItems reports whether u stands for all the items of its step, not for one.
func (u *unit) listsItems() bool { return u.step != nil && u.item == nil && u.step.HasItems() }

// does reports whether u runs a step of the given kind itself, and not through its items.
func (u *unit) does(kind flow.Kind) bool {
	return u.step != nil && u.step.Kind == kind && !u.listsItems()
}

func (u *unit) hasWorktree() bool {
	return u.step != nil && u.step.Worktree && !u.listsItems() || u.item != nil && u.parent.isolates
}

// stepUnit is the unit that has u's place in the graph.
func (u *unit) stepUnit() *unit {
	if u.item != nil {
		return u.parent
	}
	return u
}

func (u *unit) children() []*unit {
	if u.child != nil {
		return u.child.units
	}
	return u.items
}

// ancestry yields u and then each unit above it.
func (u *unit) ancestry() iter.Seq[*unit] {
	return func(yield func(*unit) bool) {
		for a := u; a != nil && yield(a); {
			a = a.parent
		}
	}
}

// walk visits u and then everything beneath it, in the order of the flow.
func (u *unit) walk(visit func(*unit)) {
	visit(u)
	for _, c := range u.children() {
		c.walk(visit)
	}
}

func (u *unit) halted() bool {
	for a := range u.ancestry() {
		if a.halt != nil {
			return true
		}
	}
	return false
}

func (u *unit) source() protocol.Source {
	s := protocol.Source{ID: u.step.ID, Status: u.status, Output: u.output}
	if u.item != nil {
		s.Item = u.item.Value
	}
	if u.status == protocol.Failed {
		s.Problem = u.failure.Message
	}
	return s
}

// reset makes u as if it had never run, apart from its round.
func (r *Run) reset(u *unit) {
	r.dropChildren(u)
	r.retire(u)
	*u = unit{
		path: u.path, step: u.step, index: u.index, scope: u.scope, parent: u.parent, item: u.item,
		status: protocol.Pending, round: u.round, schedule: schedule{queued: u.queued},
	}
}

func (r *Run) dropChildren(u *unit) {
	for _, c := range u.children() {
		c.walk(func(d *unit) {
			r.retire(d)
			delete(r.units, d.path)
			delete(r.jobLists, d)
		})
	}
	r.dropReworksIn(u)
	delete(r.jobLists, u)
	u.child, u.itemList = nil, itemList{}
}

func (r *Run) retire(u *unit) {
	r.forgetSignalsOf(u)
	if u.hasWorktree() && u.begun && !r.remember(u).proposed {
		r.remember(u).worktrees++
	}
	u.standDown()
}

// standDown cancels u's pending launch, wait and deadline.
func (u *unit) standDown() { u.ready, u.denial, u.wait, u.deadline = false, nil, nil, time.Time{} }

func (u *unit) within(holder *unit) bool {
	for a := range u.ancestry() {
		if a == holder {
			return true
		}
	}
	return false
}
