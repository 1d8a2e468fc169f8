package engine

// inheritEvidence gives u what the tests showed in the last to end of the steps that lead
// to it. An item, and the first step of a sub-flow, have that of the step above them.
func (u *unit) inheritEvidence() {
	if u.item != nil || len(u.step.Needs) == 0 {
		u.evidence = u.parent.evidence
		return
	}
	u.evidence = Ref{}
	latest := -1
	for _, e := range u.takenEdges() {
		from := u.scope.unit(e.From)
		if passed := from.evidencePassedOn(); passed.Len() > 0 && from.endedAt > latest {
			u.evidence, latest = passed, from.endedAt
		}
	}
}

// evidencePassedOn is what the steps after u inherit. A step that runs no tests passes on what it was given.
func (u *unit) evidencePassedOn() Ref {
	if u.output.Evidence.Len() > 0 {
		return u.output.Evidence
	}
	return u.latestEvidence()
}

// latestEvidence is what is known before u's own gates, which judge after its sub-flow has run.
func (u *unit) latestEvidence() Ref {
	if u.child == nil {
		return u.evidence
	}
	if last := u.child.lastThatRan(); last != nil {
		return last.evidencePassedOn()
	}
	return u.evidence
}

// wouldEndRun reports whether nothing would handle this failure of u. Only then is a person
// asked: a job among many must not hold up the others until morning.
func (u *unit) wouldEndRun(why *Failure) bool {
	for a := range u.ancestry() {
		if a.handles(why) {
			return false
		}
	}
	return true
}

// askToOverrule parks u on a gate's objections, which its agent could not or did not meet.
func (r *Run) askToOverrule(u *unit, why *Failure) {
	r.await(u, Wait{
		For: CauseTestChange, Question: "The tests no longer prove what they did. Allow this?",
		Show: Ref{Text: why.Message}, Objections: why.Objections,
	})
}
