package engine

import "slices"

// An item that has done its work in a worktree lands: it is merged as soon as its folder is free. A merge calls no
// model and is soon over, so it takes no worker's place, and neither a halt nor an abort keeps finished work out.

// lands reports whether u's next or present launch is such a merge.
func (r *Run) lands(u *unit) bool {
	return r.rules >= RulesOfJobs && u.item != nil && u.phase == PhaseMerge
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
