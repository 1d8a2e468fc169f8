package engine

import (
	"slices"

	"rein/internal/engine/protocol"
)

// An item that has done its work in a worktree lands: it is merged as soon as its folder is free. A merge calls no
// model and is soon over, so it takes no worker's place, and neither a halt nor an abort keeps finished work out.

// landsEarly reports whether item u is merged in that way. In a person's own folder, the items of a step that needs
// them all are merged together instead, in input order, so that the same one always loses a conflict.
func (r *Run) landsEarly(u *unit) bool {
	return r.rules >= protocol.RulesOfJobs && u.item != nil && u.hasWorktree() && (r.ownBranch || u.step.KeepGoing)
}

// lands reports whether u's next or present launch is such a merge, or the gathering of its sub-flow just before it.
func (r *Run) lands(u *unit) bool {
	if !r.landsEarly(u) {
		return false
	}
	judgesNothing := u.child != nil && len(u.step.Gates)+len(u.child.flow.Promises.Invariants) == 0
	return u.phase == protocol.PhaseMerge || u.phase == protocol.PhaseGather && judgesNothing
}

// canLand reports whether there is a host to carry a merge out.
func (r *Run) canLand() bool { return r.status == RunRunning && !r.crashed }

// dispatchLandings launches the merges whose folders are free, oldest first.
func (r *Run) dispatchLandings() {
	r.landings = slices.DeleteFunc(r.landings, func(u *unit) bool {
		if r.awaitsLanding(u) && r.canLand() && r.workspaceOf(u).admits(u.use()) {
			r.launch(u)
		}
		return !r.awaitsLanding(u)
	})
}

func (r *Run) awaitsLanding(u *unit) bool { return u.ready && r.lands(u) }

// owesLanding reports whether an item beneath holder must land before a halt may end holder.
func (r *Run) owesLanding(holder *unit) bool {
	return r.canLand() && slices.ContainsFunc(r.landings, func(u *unit) bool {
		return r.awaitsLanding(u) && u.within(holder)
	})
}

// crash ends the launches of a process that is gone. The merges that it owed are left to a resume.
func (r *Run) crash() {
	r.crashed = true
	r.root.walk(r.cutOff)
	for _, u := range slices.Clone(r.landings) {
		if r.awaitsLanding(u) {
			r.unwind(u)
		}
	}
}
