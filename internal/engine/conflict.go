package engine

import (
	"rein/internal/engine/protocol"
	"rein/internal/flow"
)

// mayRedoOnTop reports whether u is a job whose merge conflicts, and whose agent has not yet had its one chance to do
// it again on top of the other jobs' work.
func (r *Run) mayRedoOnTop(u *unit, why *protocol.Failure) bool {
	if why.Cause != protocol.CauseConflict || u.phase != protocol.PhaseMerge || !r.landsEarly(u) || !u.step.KeepGoing || r.remember(u).redoneOnTop {
		return false
	}
	hasAgent := false
	u.walk(func(d *unit) { hasAgent = hasAgent || d.does(flow.KindAgent) })
	return hasAgent
}

func (r *Run) redoOnTop(u *unit, why *protocol.Failure) {
	told := &protocol.Rework{Afresh: true, Findings: []protocol.Finding{{From: "the merge", Text: objection{why: why}.findings()}}}
	if u.rework != nil {
		told.Findings = append(told.Findings, u.rework.Findings...)
	}
	r.remember(u).redoneOnTop, u.rework = true, told
	r.startOver(u)
	u.late = true
}
