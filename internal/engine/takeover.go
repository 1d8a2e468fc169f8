package engine

import (
	"errors"
	"fmt"
	"slices"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
)

// A person may take an agent step over while the run is stopped. That launches nothing. The next resume
// has the step's gates judge the files, and runs all that follows it again.

// byHand is the output of a step whose agent had given none when a person finished its work.
const byHand = "A person took this step over, and did its work in the files."

// TakenOver reports whether a person's work is waiting for a resume to judge it.
func (r *Run) TakenOver() bool { return len(r.takenOver) > 0 }

// TakeoverLaunch describes an agent step for a person who takes it over. Its folder is the one that holds its work now.
func (r *Run) TakeoverLaunch(path string) (*protocol.Launch, error) {
	u := r.units[path]
	switch {
	case r.status == RunRunning:
		return nil, errors.New("the run is still running")
	case u == nil || !u.does(flow.KindAgent) || !u.begun:
		return nil, fmt.Errorf("no agent is at step %q as the run now stands", path)
	}
	l := &protocol.Launch{
		Path: path, Phase: protocol.PhaseTakeover, Flow: u.scope.key, Step: u.index, Item: u.item, Frame: u.scope.frame,
		Pass: r.launches + 1, Round: u.round, Prior: u.output, Notes: u.notes, Reads: u.scope.sources(u.step.Refs()),
	}
	l.Workspace = r.standingWorktrees(u)
	return l, nil
}

// standingWorktrees is the chain of u's worktrees, as far as they have not been merged and removed.
func (r *Run) standingWorktrees(u *unit) (chain []string) {
	for a := range u.ancestry() {
		if r.worktreeGone(a) {
			chain = nil
		} else if a.hasWorktree() {
			chain = slices.Insert(chain, 0, r.worktreeOf(a))
		}
	}
	return chain
}

func (r *Run) worktreeGone(u *unit) bool {
	return u.hasWorktree() && !r.keepsBranch(u) && (u.status == protocol.OK && !u.unmerged || u.phase == protocol.PhaseMerge && u.wait != nil)
}

func (r *Run) takeover(t *protocol.Takeover) error {
	if _, err := r.TakeoverLaunch(t.Path); err != nil {
		return err
	}
	u, phase := r.units[t.Path], protocol.PhaseHandBack
	switch last := len(r.takenOver) - 1; {
	case !t.Ended:
		phase, r.takenOver = protocol.PhaseTakeover, append(r.takenOver, t.Path)
	case last >= 0 && t.Before != "" && t.Before == t.After: // They only talked, so there is nothing to judge.
		r.takenOver = r.takenOver[:last]
	}
	if u.notes = t.Notes; t.Conversation.Len() > 0 {
		u.output.Conversation = t.Conversation
	}
	for _, c := range t.Charges {
		r.bill = append(r.bill, Billed{Charge: c, At: r.now, Path: u.path, Uncapped: true})
	}
	pass := r.record(u, phase, protocol.Result{
		Ending: protocol.EndDone, Before: t.Before, After: t.After, Output: protocol.Output{Conversation: t.Conversation}, Record: t.Record,
	})
	pass.wrote = true
	if chain := r.standingWorktrees(u); len(chain) > 0 {
		pass.Workspace = chain[len(chain)-1]
	}
	return nil
}

// judgeTakeovers has the work of the steps that were taken over judged. The caller then reopens the run.
func (r *Run) judgeTakeovers() {
	for _, path := range r.takenOver {
		// One that has been put back since is done again anyway, and one that was accepted is not to be judged.
		if u := r.units[path]; u != nil && u.begun && !u.accepted && u.does(flow.KindAgent) {
			r.judgeByHand(u.answerable())
		}
	}
	r.takenOver = nil
}

// answerable is the step whose gates are for the files that u saw. For a reviewer that is the agent which wrote them.
func (u *unit) answerable() *unit {
	writes := func(a *unit) bool { return a.does(flow.KindAgent) && !a.step.Agent.Verdict && a.acts() }
	if writes(u) || u.item != nil {
		return u
	}
	for i, earlier := range slices.Backward(u.scope.units) {
		if earlier.status == protocol.OK && writes(earlier) && u.scope.Upstream(i, u.index) {
			return earlier
		}
	}
	return u
}

func (r *Run) judgeByHand(u *unit) {
	for a := range u.ancestry() {
		if r.worktreeGone(a) { // A new one is made of the folder that the person worked in.
			r.remember(a).worktrees++
		}
	}
	r.withdrawObjections(u)
	r.resetAll(r.reopenAbove(u))
	u.standDown()
	u.status, u.failure, u.halt, u.handled, u.unmerged, u.standing = protocol.Running, nil, nil, false, false, standing{}
	u.attempts, u.repairs, u.stale, u.repair, u.allowed = 0, 0, 0, "", nil
	if u.step.Agent.Verdict { // Its old answer is about other files.
		r.enqueue(u, protocol.PhaseDo)
		return
	}
	if u.output.Text.Len() == 0 {
		u.output.Text = protocol.Ref{Text: byHand}
	}
	u.secondLook = true
	r.enqueue(u, protocol.PhaseRegate)
}
