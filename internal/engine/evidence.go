package engine

import "rein/internal/engine/protocol"

// inheritEvidence gives u the test evidence of whichever of its predecessors ended last. An item, or the first step of
// a sub-flow, inherits from its parent.
func (u *unit) inheritEvidence() {
	if u.item != nil || len(u.step.Needs) == 0 {
		u.evidence = u.parent.evidence
		return
	}
	u.evidence = protocol.Ref{}
	latest := -1
	for _, e := range u.takenEdges() {
		from := u.scope.unit(e.From)
		if passed := from.evidencePassedOn(); passed.Len() > 0 && from.endedAt > latest {
			u.evidence, latest = passed, from.endedAt
		}
	}
}

// evidencePassedOn is what the steps after u inherit. A step that runs no tests passes on what it was given.
func (u *unit) evidencePassedOn() protocol.Ref {
	if u.output.Evidence.Len() > 0 {
		return u.output.Evidence
	}
	return u.latestEvidence()
}

// latestEvidence returns the evidence that u's own gates start from. They run after its sub-flow, so it includes the
// sub-flow's.
func (u *unit) latestEvidence() protocol.Ref {
	if u.child == nil {
		return u.evidence
	}
	if last := u.child.lastThatRan(); last != nil {
		return last.evidencePassedOn()
	}
	return u.evidence
}

// startsLate reports whether u is in an item that began from other items' work, and has run no tests since.
func (u *unit) startsLate(evidence protocol.Ref) bool {
	for a := range u.ancestry() {
		if a.late {
			return evidence == a.parent.evidence
		}
	}
	return false
}

// wouldEndRun reports whether nothing would handle this failure of u. A person is asked only in that case, so that one
// job among many does not block an unattended run.
func (u *unit) wouldEndRun(why *protocol.Failure) bool {
	for a := range u.ancestry() {
		if a.handles(why) {
			return false
		}
	}
	return true
}

// askToOverrule makes u wait for a person to overrule the gate objections that its agent did not resolve.
func (r *Run) askToOverrule(u *unit, why *protocol.Failure) {
	r.await(u, protocol.Wait{
		For: protocol.CauseTestChange, Question: "The tests no longer prove what they did. Allow this?",
		Show: protocol.Ref{Text: why.Message}, Objections: why.Objections,
	})
}
