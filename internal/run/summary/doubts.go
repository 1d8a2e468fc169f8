package summary

import (
	"fmt"
	"maps"
	"slices"

	"rein/internal/engine/protocol"
	"rein/internal/run/record"
	"rein/internal/suite/evidence"
	"rein/internal/text/diag"
)

func doubtsOfRun(s *Summary, why *protocol.Failure) (doubts []string) {
	switch {
	case s.Finished:
	case why == nil:
		doubts = append(doubts, "The run has not ended yet.")
	default:
		doubts = append(doubts, fmt.Sprintf("The run stopped short (%s).", why.Cause))
	}
	if s.Tally.Failed > 0 {
		doubts = append(doubts, fmt.Sprintf("%d of %s failed.", s.Tally.Failed, diag.Counted(s.Tally.Total, "job")))
	}
	return doubts
}

func doubtsOfTests(t *Tests, untested []string) (doubts []string) {
	switch {
	case t == nil:
		return []string{"No tests were run."}
	case t.Claim == evidence.Start:
		return []string{"The tests were run only before the work began."}
	case !t.Holds:
		doubts = append(doubts, "The last judgement by the tests went against the work.")
	case !passing(t.Claim):
		doubts = append(doubts, "New tests fail on the old code, and nothing has been shown to make them pass.")
	}
	if len(t.ExitCodeOnly) > 0 {
		doubts = append(doubts, "Only an exit code judged the work, since no tests are named by "+some(t.ExitCodeOnly, 3)+".")
	}
	if len(untested) > 0 {
		doubts = append(doubts, "Files changed after the tests last ran: "+some(untested, 3)+".")
	}
	return doubts
}

// doubtsOfPeople lists where a person's word, or nobody's, has taken the place of a step's.
func doubtsOfPeople(passes []pass, w Work) (doubts []string) {
	accepted, edited, overruled := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for i, p := range passes {
		switch {
		case p.Phase == protocol.PhaseDo: // The step has been done anew.
			delete(accepted, p.Path)
			delete(edited, p.Path)
			delete(overruled, p.Path)
		case p.Phase == protocol.PhaseAccept:
			accepted[p.Path] = true
		case p.Phase == protocol.PhaseEdit:
			edited[p.Path] = true
		case p.Phase == protocol.PhaseDecide && p.Decision.Approve && lastFailed(passes[:i], p.Path):
			overruled[p.Path] = true
		}
	}
	objecting := map[string]bool{}
	for _, review := range w.Reviews {
		if !review.Passed && !review.Earlier && !overruled[review.Step] && !accepted[review.Step] {
			objecting[review.Step] = true
		}
	}
	say := func(format string, steps map[string]bool) {
		if len(steps) > 0 {
			doubts = append(doubts, fmt.Sprintf(format, some(slices.Sorted(maps.Keys(steps)), 3)))
		}
	}
	say("A person accepted %s by hand, so no gate judged that work.", accepted)
	say("A person edited the output of %s.", edited)
	say("A person overruled the gate or the review at %s.", overruled)
	say("The findings of %s are still open.", objecting)
	if len(overruled) == 0 && w.Tests != nil && len(w.Tests.Allowed) > 0 {
		doubts = append(doubts, "A person allowed changes to the tests that their gate had refused.")
	}
	return doubts
}

// lastFailed tells a yes that overrules a failure from one that a step has asked for.
func lastFailed(passes []pass, unit string) bool {
	for _, p := range slices.Backward(passes) {
		if record.Within(p.Path, unit) {
			return p.Result.Failure != nil
		}
	}
	return false
}
