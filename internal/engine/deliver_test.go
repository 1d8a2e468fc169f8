package engine

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
)

func writer(s *flow.Step) { s.Agent.Tools = &[]flow.Tool{flow.ToolEdit} }

func reader(s *flow.Step) { s.Agent.Tools = &[]flow.Tool{flow.ToolRead} }

func after(id string) func(*flow.Step) {
	return func(s *flow.Step) { s.Needs = []flow.Edge{{From: id}} }
}

// delivering starts a run that is to be delivered. Its launches of a delivery are noted, and answered from results.
func delivering(t *testing.T, start protocol.Start, results ...protocol.Result) (s *sim, phases *[]string) {
	start.Rules, start.OwnBranch, start.MaxCost = protocol.LatestRules, true, plenty
	s, phases = newSimFrom(t, start), new([]string)
	s.play = func(l *protocol.Launch, _ *flow.Step) *protocol.Result {
		if !l.Phase.Delivers() {
			return nil
		}
		if *phases = append(*phases, string(l.Phase)); (l.Errand.Why == nil) != s.run.root.settled() {
			t.Errorf("the delivery is told that the flow stopped for %v", l.Errand.Why)
		}
		if l.Phase == protocol.PhasePublish || len(results) == 0 {
			return &protocol.Result{Ending: protocol.EndDone}
		}
		defer func() { results = results[1:] }()
		return &results[0]
	}
	return s, phases
}

func planFixCheck() *flow.Flow {
	return &flow.Flow{Steps: []*flow.Step{agent("plan", reader), agent("fix", writer, after("plan")), command("check", after("fix"))}}
}

func wantPhases(t *testing.T, phases *[]string, want string) {
	t.Helper()
	if got := strings.Join(*phases, " "); got != want {
		t.Fatalf("the delivery went %q, not %q", got, want)
	}
}

func TestARevisionRunsTheWritersAndWhatFollowsThem(t *testing.T) {
	t.Parallel()
	s := newSim(t, planFixCheck(), plenty)
	s.runOut()
	s.apply(protocol.Event{Resume: &protocol.Resume{Revise: &protocol.Revision{Note: protocol.Ref{Text: "one"}}}})
	s.runOut()
	s.apply(protocol.Event{Resume: &protocol.Resume{Revise: &protocol.Revision{Note: protocol.Ref{Text: "two"}}}})
	if l := s.flight("fix"); l.Round != 3 || !slices.Equal(l.Feedback, []protocol.Ref{{Text: "one"}, {Text: "two"}}) {
		t.Fatalf("round %d has the feedback %v", l.Round, l.Feedback)
	}
	s.runOut()
	s.wantHistory("plan fix check fix check fix check")
	s.want("ok plan=ok fix=ok check=ok")
}

func TestARevisionOfOneJobLeavesTheOthers(t *testing.T) {
	t.Parallel()
	for apart, worktree := range map[bool]string{false: "work[1]#2", true: "work[1]"} {
		f := &flow.Flow{Steps: []*flow.Step{agent("work", writer, jobs(2, 2)), command("sum", after("work"))}}
		s, _ := delivering(t, protocol.Start{Flow: f, JobsApart: apart})
		s.runOut()
		s.done = nil
		s.apply(protocol.Event{Resume: &protocol.Resume{Revise: &protocol.Revision{Job: "work[1]", Note: protocol.Ref{Text: "again"}}}})
		if l := s.flight("work[1]"); l.Worktree != worktree || len(l.Feedback) != 1 {
			t.Fatalf("with jobs apart %t, it works in %q with the feedback %v", apart, l.Worktree, l.Feedback)
		}
		s.runOut()
		s.wantHistory("work[1] sum")
	}
}

func TestARevisionNeedsAnAgentAndARealJob(t *testing.T) {
	s := start(t, command("only"))
	s.runOut()
	if _, err := s.run.Apply(protocol.Event{Resume: &protocol.Resume{Revise: &protocol.Revision{}}}); !errors.Is(err, ErrNothingToRevise) {
		t.Errorf("a flow of commands gave %v", err)
	}
	if _, err := s.run.Apply(protocol.Event{Resume: &protocol.Resume{Revise: &protocol.Revision{Job: "only"}}}); err == nil {
		t.Error("a step was taken for a job")
	}
}

func TestFollowingSendsWorkBackAndPublishesItAgain(t *testing.T) {
	t.Parallel()
	s, phases := delivering(t, protocol.Start{Flow: planFixCheck(), Delivery: &protocol.Delivery{Follow: true, Rounds: 2}},
		protocol.Result{Ending: protocol.EndDone, Delivered: &protocol.Delivered{Again: true, Bases: map[string]string{"": "moved"}}},
		protocol.Result{Ending: protocol.EndDone, Delivered: &protocol.Delivered{Revisions: []protocol.Revision{{Note: protocol.Ref{Text: "lint"}}}}})
	s.runOut()
	s.wantHistory("plan fix check fix check")
	wantPhases(t, phases, "publish follow publish follow publish follow")
	if l := s.done[len(s.done)-2]; l.Base != "moved" || s.run.errand().RoundsLeft != 1 || s.run.Status() != RunOK {
		t.Fatalf("the revision has the base %q, and the run is %s", l.Base, s.state())
	}
}

func TestARevisionOfALaunchThatWasInterruptedIsDoneOnResume(t *testing.T) {
	t.Parallel()
	s, _ := delivering(t, protocol.Start{Flow: planFixCheck(), Delivery: &protocol.Delivery{Follow: true}})
	for s.flying[0].Phase != protocol.PhaseFollow {
		s.move(s.flying[0])
	}
	s.apply(protocol.Event{Stop: &protocol.Stop{Cause: protocol.CauseInterrupted}})
	s.end("", protocol.Result{Ending: protocol.EndCutOff, Delivered: &protocol.Delivered{Revisions: []protocol.Revision{{Note: protocol.Ref{Text: "lint"}}}}})
	s.want("interrupted plan=ok fix=pending check=pending")
	s.apply(protocol.Event{Resume: &protocol.Resume{}})
	s.runOut()
	s.wantHistory("plan fix check fix check")
}

func TestADeliveryWhoseWorkerGoesIsBegunAgain(t *testing.T) {
	t.Parallel()
	lost, drained := protocol.Result{Ending: protocol.EndCutOff, Lost: true}, protocol.Result{Ending: protocol.EndCutOff}
	s, phases := delivering(t, protocol.Start{Flow: planFixCheck(), Delivery: &protocol.Delivery{Follow: true}}, lost, drained)
	s.runOut()
	s.want("ok plan=ok fix=ok check=ok")
	wantPhases(t, phases, "publish follow publish follow publish follow")
}

func TestADeliveryThatIsCutOffOrFailsIsAllThatAResumeRepeats(t *testing.T) {
	t.Parallel()
	for want, stop := range map[RunStatus]func(*sim){
		RunInterrupted: (*sim).crash,
		RunCancelled:   func(s *sim) { s.apply(protocol.Event{Stop: &protocol.Stop{Cause: protocol.CauseCancelled}}) },
		RunFailed:      func(s *sim) { s.end("", failure(protocol.CauseUndelivered)) },
	} {
		s, phases := delivering(t, protocol.Start{Flow: planFixCheck(), Delivery: &protocol.Delivery{}})
		for s.flying[0].Phase != protocol.PhasePublish {
			s.move(s.flying[0])
		}
		stop(s)
		s.runOut()
		if _, hasResult := s.run.Result(); s.run.Status() != want || !hasResult {
			t.Fatalf("the run should be %s, with a result: %s", want, s.state())
		}
		s.apply(protocol.Event{Resume: &protocol.Resume{}})
		s.runOut()
		s.want("ok plan=ok fix=ok check=ok")
		s.wantHistory("plan fix check")
		wantPhases(t, phases, "publish")
	}
}

func TestFailedWorkIsPublishedUnlessSomebodyHasASayInIt(t *testing.T) {
	t.Parallel()
	guarded := planFixCheck()
	guarded.Steps[2].Kind = flow.KindApprove
	for _, c := range []struct {
		flow  *flow.Flow
		cause protocol.Cause
		want  string
	}{{planFixCheck(), protocol.CauseGate, "publish"}, {planFixCheck(), protocol.CauseFence, ""}, {guarded, protocol.CauseGate, ""}} {
		s, phases := delivering(t, protocol.Start{Flow: c.flow, Delivery: &protocol.Delivery{Follow: true}})
		s.finish("plan")
		s.end("fix", failure(c.cause))
		s.runOut()
		wantPhases(t, phases, c.want)
		if why := s.run.Why(); why == nil || why.Cause != c.cause {
			t.Fatalf("the run stopped for %v", why)
		}
	}
}

func TestDeliveringAStoppedRunCarriesNothingElseOn(t *testing.T) {
	t.Parallel()
	f := planFixCheck()
	f.Steps[2].Kind = flow.KindApprove
	s, phases := delivering(t, protocol.Start{Flow: f})
	s.runOut()
	s.apply(protocol.Event{Deliver: &protocol.Delivery{}})
	if why := s.flight("").Errand.Why; why == nil || why.Cause != protocol.CauseApproval {
		t.Fatalf("the delivery is told %v", why)
	}
	s.runOut()
	s.want("parked plan=ok fix=ok check=waiting")
	s.decide("check", true)
	s.runOut()
	wantPhases(t, phases, "publish publish")
}
