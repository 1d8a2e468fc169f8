package engine

import (
	"slices"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
)

// A gate, a review or an approval guards the next step that acts, however many waits lie between them.
// That step is told which trees were judged, and looks at the files before it begins. If they
// differ, the verdict is given again, and the step is held until then. Where a verdict guards several
// steps, what the run itself has changed since the first of them began does not count.

// standing is a unit's part in that.
type standing struct {
	// These are of a unit that has given a verdict.
	usedBy     []string // the paths of the steps that it guards and that have started
	hurried    bool     // it is being asked again for an agent that follows it with no wait
	givenAgain bool     // it has been asked again for such a step
	wasOutcome *string  // while it is being asked again, the outcome that later steps have followed

	// These are of a unit that is guarded.
	guards   []*unit // whose verdicts its launch was given
	sharing  []*unit // those of them that another step had used by then
	inHurry  bool    // it is an agent, and no wait lies between it and them
	awaited  []*unit // that must end again before it is launched
	rechecks int
}

// acts reports whether the unit does something that a verdict before it is meant to allow.
func (u *unit) acts() bool {
	switch s := u.step; s.Kind {
	case flow.KindRun, flow.KindWrite, flow.KindMedia, flow.KindEmit:
		return true
	case flow.KindAgent:
		return s.CanWrite() && !s.Agent.ReadOnly()
	case flow.KindFlow:
		return s.Worktree || s.HasItems() // The steps of any other sub-flow are guarded one by one.
	default:
		return false
	}
}

// verdictsFor lists the verdicts that u's launch acts on.
func (r *Run) verdictsFor(u *unit) (verdicts []protocol.Verdict) {
	search := guardSearch{seen: map[*unit]bool{}}
	switch {
	case u == r.root && u.phase == protocol.PhaseGather && u.halt == nil:
		search.fromEndOf(u.child)
	case u != r.root && u.phase == protocol.PhaseDo && u.item == nil && u.acts():
		search.before(u)
	}
	// The run's end acts on nothing, so it is guarded only across a wait.
	if u == r.root && !search.waited {
		search.found = nil
	}
	u.sharing, u.inHurry = nil, u.does(flow.KindAgent) && !search.waited
	u.guards = slices.DeleteFunc(search.found, func(g *unit) bool {
		if len(g.usedBy) > 0 {
			return u == r.root || slices.Contains(g.usedBy, u.path)
		}
		// Two gates that each leave a file behind would otherwise outdate each other for ever.
		return g.givenAgain && r.workspaceOf(g).writes-u.ownWrite() != g.writesSeen
	})
	for _, g := range u.guards {
		// An agent is about to change the files anyway, so a person who goes on editing holds it up only once.
		verdict := protocol.Verdict{Path: g.path, Tree: g.output.Judged, Final: u.inHurry && u.rechecks > 0 && g.givenAgain}
		if len(g.usedBy) > 0 {
			u.sharing = append(u.sharing, g)
			verdict.Allowed = r.ownSince(r.workspaceName(g), r.lastSeq(g), u)
		}
		verdicts = append(verdicts, verdict)
	}
	return verdicts
}

// lastSeq numbers the latest launch of u that has ended.
func (r *Run) lastSeq(u *unit) int {
	for _, p := range slices.Backward(r.passes) {
		if p.Path == u.path && p.Seq > 0 {
			return p.Seq
		}
	}
	return 0
}

// ownWrite is what u's launch in flight has added to its workspace's count of writes.
func (u *unit) ownWrite() int {
	if u.pass.wrote && !u.hasWorktree() {
		return 1
	}
	return 0
}

// guardSearch goes back through the graph, as far as the last steps that acted.
type guardSearch struct {
	seen   map[*unit]bool
	found  []*unit
	waited bool
}

func (s *guardSearch) before(u *unit) {
	if owner := u.scope.owner; len(u.step.Needs) == 0 && owner.step != nil && !owner.acts() {
		s.before(owner)
	}
	for _, e := range u.takenEdges() {
		s.at(u.scope.unit(e.From))
	}
}

func (s *guardSearch) fromEndOf(scope *scope) {
	for _, u := range scope.units {
		if !slices.ContainsFunc(scope.Successors(u.index), func(i int) bool { return scope.units[i].status != protocol.Unreached }) {
			s.at(u)
		}
	}
}

func (s *guardSearch) at(u *unit) {
	if s.seen[u] || u.status != protocol.OK && u.status != protocol.Skipped {
		return
	}
	s.seen[u] = true
	if u.status == protocol.Skipped {
		s.before(u)
		return
	}
	s.waited = s.waited || u.step.Pause != "" || u.does(flow.KindApprove) || u.does(flow.KindWait) || u.does(flow.KindSleep)
	if u.output.Judged != "" {
		s.found = append(s.found, u)
	}
	switch {
	case u.acts() || u.step.Worktree:
	case u.child != nil:
		s.fromEndOf(u.child)
	default:
		s.before(u)
	}
}

func (u *unit) useVerdicts() {
	for _, g := range u.guards {
		g.usedBy = append(g.usedBy, u.path)
	}
	u.guards = nil
}

// useVerdictsIfActed serves the stored runs whose launches sent no NoteStarted.
func (u *unit) useVerdictsIfActed(result *protocol.Result) {
	if result.Ending == protocol.EndDone || result.Called || result.Before != "" {
		u.useVerdicts()
	}
}

// recheck holds u while the outdated verdicts are given again.
func (r *Run) recheck(u *unit, outdated []string) {
	if u.rechecks++; u.rechecks > mostStale+1 {
		u.rechecks = 0
		r.attemptFailed(u, &protocol.Failure{Cause: protocol.CauseError, Message: "files kept changing after they were judged, so it has not begun"})
		return
	}
	for _, g := range u.guards {
		// The change may be that of a step which began after u was launched. Its next launch is told of that.
		overtaken := len(g.usedBy) > 0 && (!slices.Contains(u.sharing, g) || r.workspaceOf(u).writes != u.writesSeen)
		if overtaken || !slices.Contains(outdated, g.path) || r.units[g.path] != g {
			continue
		}
		u.awaited = append(u.awaited, g)
		if g.status != protocol.OK { // It is being asked again for another step.
			continue
		}
		for a := range g.ancestry() {
			if a.settled() {
				a.status, u.awaited = protocol.Running, append(u.awaited, a)
				a.scope.unsettled++
			}
		}
		g.givenAgain, g.wasOutcome, g.phase = true, new(g.output.Outcome), protocol.PhaseConfirm
		g.hurried = u.inHurry
		r.judgeAgain(g)
	}
	r.held = append(r.held, u)
}

// releaseHeld launches the units whose verdicts have been given again.
func (r *Run) releaseHeld() {
	r.held = slices.DeleteFunc(r.held, func(u *unit) bool {
		if slices.ContainsFunc(u.awaited, func(g *unit) bool { return !g.settled() && r.units[g.path] == g }) {
			return false
		}
		// One that was put back meanwhile starts in the usual way, and so does the run's end.
		if u.awaited = nil; u.status == protocol.Running && r.units[u.path] == u && u.pass == nil && (u != r.root || u.child.unsettled == 0) {
			r.enqueue(u, u.phase)
		}
		return true
	})
}

// decidedOtherwise reports whether u, having been asked again, has not ended as it first did.
func (u *unit) decidedOtherwise() bool {
	was := u.wasOutcome
	u.wasOutcome, u.hurried = nil, false
	return was != nil && (u.status != protocol.OK || u.output.Outcome != *was)
}

// rerouteAfter lets the steps after u follow its new outcome, except those that have acted on the old.
func (r *Run) rerouteAfter(u *unit) {
	acted := map[int]bool{}
	for _, path := range u.usedBy {
		for a := range r.units[path].ancestry() {
			if a.scope == u.scope && a.item == nil {
				acted[a.index] = true
				for _, i := range u.scope.Descendants(a.index) {
					acted[i] = acted[i] || u.scope.units[i].begun
				}
			}
		}
	}
	for _, i := range u.scope.Descendants(u.index) {
		if later := u.scope.units[i]; later.busy == 0 && !acted[i] {
			r.withdrawObjections(later)
			r.reset(later)
		}
	}
	r.rewire(u.scope)
}
