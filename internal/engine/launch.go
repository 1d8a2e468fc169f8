package engine

import (
	"maps"
	"slices"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
)

func (r *Run) launch(u *unit) {
	r.launches++
	if r.rules >= protocol.RulesOfJobs && !u.begun && u.item != nil {
		u.late = u.hasWorktree() && !r.keepsBranch(u) && u.parent.tally.OK > 0
	}
	u.ready, u.begun, u.status = false, true, protocol.Running
	u.pass = &Pass{
		Seq: r.launches, Path: u.path, Step: u.step, Item: u.item, Round: u.round, Phase: u.phase,
		Started: r.now, Workspace: r.workspaceName(u), wrote: u.use().writes,
	}
	space := r.workspace(u.pass.Workspace)
	u.accompanied = space.writers > 0
	r.occupy(u, 1)
	u.writesSeen = space.writes
	r.commands = append(r.commands, protocol.Command{Launch: r.describe(u)})
}

func (r *Run) describe(u *unit) *protocol.Launch {
	l := &protocol.Launch{
		Path: u.path, Phase: u.phase, Step: -1, Item: u.item, Pass: u.pass.Seq, Round: u.round,
		Forced: u.forced, Waived: u.waived, Prior: u.output, Repair: u.repair, Notes: maps.Clone(u.notes),
	}
	if u == r.root {
		l.Frame, l.Restore, l.Refused = u.child.frame, r.restore, u.halt != nil
	} else {
		r.describeStep(u, l)
	}
	if u.phase.Delivers() {
		return l
	}
	l.Verdicts, l.Hurried, l.Base, l.Feedback = r.verdictsFor(u), u.hurried, r.baseOf(u), r.feedbackFor(u)
	if u.does(flow.KindWrite) && !u.step.Write.Append {
		l.Foreign = r.History(u.pass.Workspace).Foreign
	} else if u.notes[protocol.NoteBefore] != "" {
		l.Foreign = r.foreignSince(u)
	}
	if u.phase == protocol.PhaseGather {
		describeParts(u, l)
		l.Evidence = u.latestEvidence()
	}
	if r.rules >= protocol.RulesOfJobs && l.Inner != nil {
		l.Inner.Account, _ = r.account(u)
	} else if r.lands(u) {
		l.Evidence = u.evidencePassedOn()
		if u.rework != nil && (!u.rework.Afresh || len(u.rework.Findings) > 1) {
			l.Rework = u.rework
		}
	}
	l.LateStart = u.startsLate(l.Evidence)
	return l
}

func (r *Run) describeStep(u *unit, l *protocol.Launch) {
	l.Flow, l.Step, l.Frame = u.scope.key, u.index, u.scope.frame
	u.inheritEvidence()
	l.Input, l.Evidence, l.Allowed = u.stepUnit().input(), u.evidence, u.allowed
	l.Reads = u.scope.sources(u.step.Refs())
	if a := u.step.Agent; a != nil {
		l.MaxCost = r.maxCost
		r.describeAgent(u, l)
	}
	if len(u.step.Gates) > 0 {
		l.Earlier = earlier(u.scope.units[:u.index])
	}
	for a := range u.parent.ancestry() {
		if a.hasWorktree() {
			l.Workspace = slices.Insert(l.Workspace, 0, r.worktreeOf(a))
		}
	}
	if u.hasWorktree() {
		l.Worktree = r.worktreeOf(u)
	}
}

func (r *Run) describeAgent(u *unit, l *protocol.Launch) {
	agent := u.step.Agent
	named := u.scope.flow.Instructions.Refs()
	for _, id := range append([]string{agent.Continues.Text}, agent.Reports...) {
		named = append(named, flow.Ref{Source: flow.FromStep, Name: id})
	}
	maps.Copy(l.Reads, u.scope.sources(named))

	m := r.remember(u)
	l.Turn, l.Findings = m.turns, m.findings
	if u.rework != nil && (u.stepUnit().forced || !agent.Verdict || r.answersForSubflow(u)) {
		l.Rework = &protocol.Rework{Last: m.last, Findings: u.rework.Findings, Afresh: u.rework.Afresh}
	}
}

// answersForSubflow reports whether a reviewer's own words may be what was sent back with its whole sub-flow.
func (r *Run) answersForSubflow(u *unit) bool {
	return r.rules >= protocol.RulesOfJobs && u.rework == u.scope.owner.rework && !u.step.Agent.Remarks && len(u.step.Output) == 0
}

// describeParts gives a gather its items, or else what its flow's result is made from.
func describeParts(u *unit, l *protocol.Launch) {
	if u.child == nil {
		l.Parts = u.itemSources()
		return
	}
	s := u.child
	l.Inner = &protocol.Inner{Flow: s.key, Frame: s.frame, Reads: s.sources(s.flow.ClosingRefs()), Earlier: earlier(s.units)}
	if last := s.lastThatRan(); last != nil {
		l.Parts = []protocol.Source{last.source()}
	}
}

func (u *unit) itemSources() (sources []protocol.Source) {
	for _, item := range u.items {
		sources = append(sources, item.source())
	}
	return sources
}

// input is the output of the steps whose edges led to u. The first steps of a
// sub-flow have the input of the step that called it.
func (u *unit) input() (input []protocol.Source) {
	if len(u.step.Needs) == 0 && u.scope.owner.step != nil {
		return u.scope.owner.stepUnit().input()
	}
	seen := map[string]bool{}
	for _, e := range u.takenEdges() {
		if !e.OrderOnly && !seen[e.From] {
			seen[e.From] = true
			input = append(input, u.scope.unit(e.From).source())
		}
	}
	if u.step.First && len(input) > 1 {
		ended := func(s protocol.Source) int { return u.scope.unit(s.ID).endedAt }
		return []protocol.Source{slices.MinFunc(input, func(a, b protocol.Source) int { return ended(a) - ended(b) })}
	}
	return input
}

func (s *scope) sources(refs []flow.Ref) map[string]protocol.Source {
	sources := map[string]protocol.Source{}
	for _, ref := range refs {
		if i, ok := s.Index(ref.Name); ok && ref.Source == flow.FromStep {
			sources[ref.Name] = s.units[i].source()
		}
	}
	return sources
}

func (s *scope) lastThatRan() *unit {
	var skipped *unit
	for _, u := range slices.Backward(s.units) {
		switch {
		case u.status == protocol.OK, u.status == protocol.Failed && (u.handled || u.failure.Cause == protocol.CauseRefused):
			return u
		case u.status == protocol.Skipped && skipped == nil:
			skipped = u
		}
	}
	return skipped
}

// mostEarlier bounds how many earlier outputs a gate is given.
const mostEarlier = 32

func earlier(units []*unit) (texts []protocol.Ref) {
	for _, u := range slices.Backward(units) {
		if len(texts) == mostEarlier {
			break
		}
		if u.status == protocol.OK {
			texts = append(texts, u.output.Text)
		}
	}
	return texts
}
