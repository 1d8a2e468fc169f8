package engine

import (
	"slices"
	"testing"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
)

func showing(evidence string) protocol.Result {
	return protocol.Result{Ending: protocol.EndDone, Output: protocol.Output{Evidence: protocol.Ref{Text: evidence}}}
}

func objecting(objections ...string) protocol.Result {
	result := failure(protocol.CauseGate)
	result.Failure.Objections = objections
	return result
}

func (s *sim) wantEvidence(path, want string) {
	s.t.Helper()
	if got := s.flight(path).Evidence.Text; got != want {
		s.t.Fatalf("%s has the evidence %q, and not %q", path, got, want)
	}
}

func TestEvidencePassesThroughStepsThatRunNoTestsAndASendBackWithdrawsIt(t *testing.T) {
	s := start(t, command("suite"), agent("plan <- suite"), agent("work <- plan"), agent("review <- work", reviewsWork))
	s.end("suite", showing("start"))
	s.end("plan", protocol.Result{Ending: protocol.EndSkipped})
	s.wantEvidence("work", "start")
	s.end("work", showing("fixed"))
	s.wantEvidence("review", "fixed")
	s.end("review", failure(protocol.CauseRedo))
	s.wantEvidence("work", "start")
}

func TestAPersonIsAskedToOverruleAGateOnlyAfterItsRepairs(t *testing.T) {
	s := start(t, agent("work", func(step *flow.Step) { step.Agent.Repair = 1 }))
	s.end("work", objecting("a is gone"))
	s.end("work", objecting("b is gone"))
	if s.run.Status() != RunParked || s.run.Why().Cause != protocol.CauseTestChange {
		t.Fatalf("the run is %s", s.state())
	}
	s.decide("work", true)
	if again := s.flight("work"); again.Phase != protocol.PhaseRegate || !slices.Equal(again.Allowed, []string{"b is gone"}) {
		t.Errorf("the next launch is %s, allowing %q", again.Phase, again.Allowed)
	}
}

func TestNobodyIsAskedAboutAFailureThatTheFlowHandles(t *testing.T) {
	s := start(t, agent("work"), command("fallback <- work.failed"))
	s.end("work", objecting("a is gone"))
	s.flight("fallback")
}
