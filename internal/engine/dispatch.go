package engine

import (
	"cmp"
	"fmt"
	"slices"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
)

// enqueue asks for a launch of u.
func (r *Run) enqueue(u *unit, phase protocol.Phase) {
	u.phase, u.ready, u.wait = phase, true, nil
	if u.status != protocol.Pending {
		u.status = protocol.Running
	}
	if r.lands(u) {
		r.landings = append(r.landings, u)
	} else if !u.queued {
		u.queued = true
		r.queue = append(r.queue, u)
	}
}

// dispatch launches every ready unit that is not blocked.
func (r *Run) dispatch() {
	if r.restore != nil {
		if r.root.pass == nil && r.root.halt == nil {
			r.root.phase = protocol.PhaseRestore
			r.launch(r.root)
		}
		return
	}
	r.dispatchLandings()
	var held []*unit
	seen := 0
	for ; seen < len(r.queue) && r.running < r.widest; seen++ {
		switch u := r.queue[seen]; {
		case !u.ready || u.halted() || r.lands(u): // a resume queues it again
			u.queued = false
		case r.mayLaunch(u):
			u.queued = false
			r.launch(u)
		default:
			held = append(held, u)
		}
	}
	r.queue = r.queue[seen-len(held):]
	copy(r.queue, held)
}

func (r *Run) mayLaunch(u *unit) bool {
	if u == r.root {
		return true
	}
	if r.heldByCap(u) || u.awaitsTurn() || !u.begun && u.item == nil && !u.reviews() && r.awaitsRework(u) {
		return false
	}
	return r.hasRoom(u) && r.workspaceOf(u).admits(u.use())
}

// awaitsTurn reports whether u is a step of a serial flow, and one before it has yet to end.
func (u *unit) awaitsTurn() bool {
	if !u.scope.flow.Serial || u.begun || u.item != nil {
		return false
	}
	order := u.scope.Order()
	return slices.ContainsFunc(order[:slices.Index(order, u.index)], func(i int) bool { return !u.scope.units[i].settled() })
}

// hasRoom reports whether the flows' limits on workers allow u to launch. A step's own workers setting can raise them.
func (r *Run) hasRoom(u *unit) bool {
	asked := 0
	for a := range u.ancestry() {
		if a.step != nil {
			asked = max(asked, a.step.Workers)
		}
	}
	if own := u.scope.flow.Workers; own > 0 && u.scope.running >= max(own, u.step.Workers) {
		return false
	}
	return r.running < max(asked, cmp.Or(r.flow.Workers, flow.DefaultWorkers))
}

// workspace is a folder that steps share: the work folder, or a worktree.
type workspace struct {
	writers int // running
	judged  int
	writes  int // launches of a writer so far
}

// use is what a launch does with its workspace.
type use struct {
	writes, judged bool
}

func (w *workspace) admits(u use) bool {
	return (!u.judged || w.writers == 0) && (!u.writes || w.judged == 0)
}

func (w *workspace) count(u use, n int) {
	if u.writes {
		w.writers += n
		w.writes += max(n, 0)
	}
	if u.judged {
		w.judged += n
	}
}

func (u *unit) use() use {
	switch {
	case u.phase == protocol.PhaseMerge || u.phase == protocol.PhaseRestore:
		return use{writes: true, judged: true}
	case u.phase == protocol.PhaseConfirm:
		// Confirming an approval does not wait for writers, so that a person's answer takes effect immediately.
		return use{judged: !u.does(flow.KindApprove)}
	case u.step == nil:
		return use{}
	case u.phase == protocol.PhaseGather || u.phase == protocol.PhaseRegate:
		gated := u.step.HasCommandGate()
		return use{writes: gated, judged: gated || u.phase == protocol.PhaseRegate}
	case u.listsItems() || u.does(flow.KindFlow):
		return use{}
	default:
		return use{writes: u.step.CanWrite(), judged: u.step.JudgedByFiles()}
	}
}

// worktreeOf names u's own worktree. Each restart of u gets a new one.
func (r *Run) worktreeOf(u *unit) string {
	if n := r.remember(u).worktrees; n > 0 {
		return fmt.Sprintf("%s#%d", u.path, n+1)
	}
	return u.path
}

// workspaceName names the folder that u's next launch works in.
func (r *Run) workspaceName(u *unit) string {
	for a := range u.ancestry() {
		if a.hasWorktree() && (a != u || u.phase != protocol.PhaseMerge) {
			return r.worktreeOf(a)
		}
	}
	return ""
}

func (r *Run) workspaceOf(u *unit) *workspace { return r.workspace(r.workspaceName(u)) }

func (r *Run) workspace(name string) *workspace {
	w := r.spaces[name]
	if w == nil {
		w = &workspace{}
		r.spaces[name] = w
	}
	return w
}

// occupy updates the counts of running launches when a launch of u starts (n = 1) or ends (n = -1).
func (r *Run) occupy(u *unit, n int) {
	r.running += n
	r.workspace(u.pass.Workspace).count(u.use(), n)
	for a := range u.ancestry() {
		a.busy += n
	}
	if u.scope != nil {
		u.scope.running += n
	}
	if u.step != nil && u.step.Paid() && !u.listsItems() {
		r.payers += n
	}
}
