package engine

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"rein/internal/engine/history"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/meter"
)

// node makes a step from "id" or "id <- edge edge".
func node(kind flow.Kind, spec string, changes ...func(*flow.Step)) *flow.Step {
	id, needs, _ := strings.Cut(spec, " <- ")
	step := &flow.Step{ID: id, Kind: kind}
	for edge := range strings.FieldsSeq(needs) {
		from, on, _ := strings.Cut(edge, ".")
		step.Needs = append(step.Needs, flow.Edge{From: from, On: on})
	}
	if kind == flow.KindAgent {
		step.Agent = &flow.Agent{}
	}
	for _, change := range changes {
		change(step)
	}
	return step
}

func agent(spec string, changes ...func(*flow.Step)) *flow.Step {
	return node(flow.KindAgent, spec, changes...)
}

func command(spec string, changes ...func(*flow.Step)) *flow.Step {
	return node(flow.KindRun, spec, changes...)
}

func reviewsWork(s *flow.Step) {
	s.Agent.Verdict, s.Agent.Tools, s.Redo = true, &[]flow.Tool{flow.ToolRead}, &flow.Redo{Target: "work"}
}

func items(n int) func(*flow.Step) {
	return func(s *flow.Step) { s.Each = &flow.Expr{Source: strings.Repeat("x", n)} }
}

func start(t *testing.T, steps ...*flow.Step) *sim {
	t.Helper()
	t.Parallel()
	return newSim(t, &flow.Flow{Steps: steps, SendBacks: 2}, plenty)
}

// failing makes the named steps fail each time that they are done.
func failing(cause protocol.Cause, paths ...string) func(*protocol.Launch, *flow.Step) *protocol.Result {
	return func(l *protocol.Launch, _ *flow.Step) *protocol.Result {
		if l.Phase == protocol.PhaseDo && slices.Contains(paths, l.Path) {
			return new(failure(cause))
		}
		return nil
	}
}

func TestAJoinBehindAnUntakenBranchRunsOnce(t *testing.T) {
	s := start(t, node(flow.KindCondition, "risky"), command("careful <- risky.true"), command("audit <- careful"),
		command("quick <- risky.false"), node(flow.KindJoin, "both <- audit quick"))
	s.end("risky", protocol.Result{Ending: protocol.EndDone, Output: protocol.Output{Outcome: "false"}})
	s.runOut()
	s.want("ok risky=ok careful=unreached audit=unreached quick=ok both=ok")
	s.wantHistory("risky quick both")
}

func TestAFailureThatAnEdgeTakesIsHandled(t *testing.T) {
	s := start(t, command("build"), command("ship <- build"), command("report <- build.failed"))
	s.play = failing(protocol.CauseExit, "build")
	s.runOut()
	s.want("ok build=failed ship=unreached report=ok")
}

func TestNothingStartsPastAnUnhandledFailureAtAnyDepth(t *testing.T) {
	t.Parallel()
	inner := &flow.Flow{Steps: []*flow.Step{command("bad"), command("slow")}}
	s := newSim(t, &flow.Flow{Subflows: map[string]*flow.Flow{"inner": inner}, Steps: []*flow.Step{
		node(flow.KindFlow, "sub", func(s *flow.Step) { s.Subflow = &flow.Subflow{Key: "inner"} }), command("side"), command("after <- side"),
	}}, plenty)
	s.move(s.flight("sub"))
	s.end("sub/bad", failure(protocol.CauseExit))
	s.move(s.flight("side")) // while sub/slow is still in flight
	s.runOut()
	s.want("failed sub=failed sub/bad=failed sub/slow=ok side=ok after=pending")

	s.apply(protocol.Event{Resume: &protocol.Resume{}})
	s.runOut()
	s.want("ok sub=ok sub/bad=ok sub/slow=ok side=ok after=ok")
	s.wantHistory("sub/bad side sub/slow sub/bad after")
}

func TestRetriesBackOffAndHonourRetryAfter(t *testing.T) {
	s := start(t, agent("a"))
	began := s.now
	busy := failure(protocol.CauseNoAnswer)
	busy.Failure.Retry = true
	s.end("a", busy)
	if at, _ := s.run.NextWake(); at.Sub(began) != 2*time.Second {
		t.Fatalf("the first retry is after %s", at.Sub(began))
	}
	s.step(nil)
	told := *busy.Failure
	told.RetryAfter = time.Minute
	s.end("a", protocol.Result{Ending: protocol.EndFailed, Failure: &told})
	if at, _ := s.run.NextWake(); at.Sub(s.now) != time.Minute {
		t.Fatalf("the second retry is after %s", at.Sub(s.now))
	}
	s.step(nil)
	s.end("a", busy)
	s.want("failed a=failed")
}

func TestParallelFindingsAreMergedIntoOneRound(t *testing.T) {
	s := start(t, agent("work"), agent("style <- work", reviewsWork), agent("logic <- work", reviewsWork))
	s.move(s.flight("work"))
	for _, reviewer := range []string{"logic", "style"} {
		redo := failure(protocol.CauseRedo)
		redo.Failure.Findings = protocol.Ref{Text: reviewer + " is wrong"}
		s.end(reviewer, redo)
	}
	again := s.flight("work")
	want := []protocol.Finding{{From: "style", Text: protocol.Ref{Text: "style is wrong"}}, {From: "logic", Text: protocol.Ref{Text: "logic is wrong"}}}
	if again.Round != 2 || !again.Forced || !slices.Equal(again.Rework.Findings, want) || !strings.HasPrefix(again.Rework.Last.Text, "work:") {
		t.Fatalf("round %d was told %+v", again.Round, again.Rework)
	}
	s.move(again)
	if got := s.flight("logic").Findings; len(got) != 1 || got[0].Text != "logic is wrong" {
		t.Fatalf("the reviewer is reminded of %v", got)
	}
}

func TestTheSendBackLimitHandsTheWorkToAPerson(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		act  func(*sim)
		want string
	}{
		"resume":  {func(s *sim) { s.apply(protocol.Event{Resume: &protocol.Resume{}}) }, "parked work=ok review=waiting ship=pending"},
		"approve": {func(s *sim) { s.decide("review", true) }, "ok work=ok review=ok ship=ok"},
		"reject":  {func(s *sim) { s.decide("review", false) }, "failed work=ok review=failed ship=pending"},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, agent("work"), agent("review <- work", reviewsWork), command("ship <- review"))
			s.play = failing(protocol.CauseRedo, "review")
			s.runOut()
			s.wantHistory("work review work review work review")
			c.act(s)
			s.runOut()
			s.want(c.want)
			if rounds := strings.Count(s.history(), "work"); rounds != map[bool]int{true: 4, false: 3}[name == "resume"] {
				t.Fatalf("the work was done %d times", rounds)
			}
		})
	}
}

func TestWhatCannotBeFundedWaitsAndThenStopsTheRun(t *testing.T) {
	t.Parallel()
	s := newSim(t, &flow.Flow{Steps: []*flow.Step{agent("fan", items(4))}}, 5*meter.Dollar/2)
	s.cost = meter.Dollar
	s.runOut()
	if s.run.Status() != RunOverBudget || s.run.Spent().USD != 2*meter.Dollar {
		t.Fatalf("%s, having spent %s", s.state(), s.run.Spent().USD)
	}
	s.apply(protocol.Event{Resume: &protocol.Resume{MaxCost: 4 * meter.Dollar}})
	s.runOut()
	if s.run.Status() != RunOK || s.run.Spent().USD != 4*meter.Dollar {
		t.Fatalf("%s, having spent %s", s.state(), s.run.Spent().USD)
	}
}

func TestACallLostInACrashIsChargedItsAllowance(t *testing.T) {
	s := start(t, agent("a"))
	s.cost = meter.Dollar
	s.move(s.flight("a"))
	s.crash()
	if bill := s.run.Bill(); len(bill) != 1 || bill[0].USD != 3*meter.Dollar || !bill[0].Estimated {
		t.Fatalf("the bill is %+v", bill)
	}
}

func TestAStepsOwnCapFailsOnlyThatStep(t *testing.T) {
	s := start(t, agent("dear", func(s *flow.Step) { s.Agent.MaxCost = meter.Dollar / 2 }), agent("cheap <- dear.failed"))
	s.cost = meter.Dollar
	s.runOut()
	s.want("ok dear=failed cheap=ok")
}

func TestOfTwoDecisionsOnlyOneCounts(t *testing.T) {
	s := start(t, agent("work"), node(flow.KindApprove, "ok <- work", func(s *flow.Step) { s.Redo = &flow.Redo{Target: "work"} }))
	s.runOut()
	seen := s.run.Waiting()[0].Wait.Asking
	s.decide("ok", false)
	s.runOut()
	s.want("parked work=ok ok=waiting")
	if _, err := s.run.Apply(protocol.Event{Decide: &protocol.Decide{Path: "ok", Asking: seen, Approve: true}}); !errors.Is(err, ErrNotWaiting) {
		t.Fatalf("an answer to the first question settled the second: %v", err)
	}
}

func TestWaitingItemsDoNotHoldUpTheRest(t *testing.T) {
	s := start(t, node(flow.KindApprove, "ok", items(40)))
	s.runOut()
	if waiting := len(s.run.Waiting()); waiting != 40 {
		t.Fatalf("%d of 40 were asked", waiting)
	}
}

func TestAUsageLimitUsesNoRetry(t *testing.T) {
	t.Parallel()
	for _, waits := range []bool{false, true} {
		s := newSim(t, &flow.Flow{Steps: []*flow.Step{agent("a", func(s *flow.Step) { s.Attempts = 1 })}}, plenty)
		s.run.waitOnLimit = waits
		resets := s.now.Add(3 * time.Hour)
		s.end("a", protocol.Result{Ending: protocol.EndWaiting, Wait: &protocol.Wait{For: protocol.CauseUsageLimit, Until: resets}})
		if !waits {
			s.want("parked a=waiting")
			s.apply(protocol.Event{Resume: &protocol.Resume{}})
		}
		s.runOut()
		if s.want("ok a=ok"); waits != s.now.Equal(resets) {
			t.Fatalf("it went on at %s", s.now)
		}
	}
}

func TestAStoppedStepTakesNoEdge(t *testing.T) {
	s := start(t, command("slow"), command("next <- slow"), command("rescue <- slow.failed"),
		node(flow.KindStop, "halt", func(s *flow.Step) { s.Stop.Text = "slow" }))
	s.move(s.flight("halt"))
	s.runOut()
	s.want("ok slow=cancelled next=unreached rescue=unreached halt=ok")
}

func TestAWaitCanTimeOutWhileTheRunIsParked(t *testing.T) {
	s := start(t, node(flow.KindWait, "deploy", func(s *flow.Step) { s.Timeout = time.Hour }), command("alarm <- deploy.failed"))
	s.runOut()
	s.want("parked deploy=waiting alarm=pending")
	s.now = s.now.Add(2 * time.Hour)
	s.apply(protocol.Event{Signal: &protocol.Signal{Name: "go"}})
	s.apply(protocol.Event{Resume: &protocol.Resume{Decided: true}})
	s.runOut()
	s.want("ok deploy=failed alarm=ok")
}

func TestReloadKeepsOnlyWhatIsUnchangedAndUpstream(t *testing.T) {
	s := start(t, agent("a"), agent("b <- a"), agent("c <- b"), agent("side <- a"))
	s.runOut()
	s.done = nil
	s.apply(protocol.Event{Resume: &protocol.Resume{Flow: &flow.Flow{Steps: []*flow.Step{
		agent("a", func(s *flow.Step) { s.Timeout, s.Pos.Line = time.Hour, 7 }), agent("side <- a"),
		agent("b <- a", func(s *flow.Step) { s.Agent.Role = "edited" }), agent("c <- b"), agent("new <- c"),
	}}}})
	s.runOut()
	s.wantHistory("b c new")
}

func TestGoingBackRestoresOnlyWhatTheUndoneStepsChanged(t *testing.T) {
	s := start(t, agent("a"), agent("b <- a"), command("c <- b"))
	s.end("a", protocol.Result{Ending: protocol.EndDone, Before: "t0", After: "t1"})
	s.end("b", protocol.Result{Ending: protocol.EndDone, Before: "t1", After: "t2"})
	s.runOut()
	s.apply(protocol.Event{Baseline: "t3"})
	s.apply(protocol.Event{Baseline: "a person's edits"})
	s.apply(protocol.Event{Resume: &protocol.Resume{From: "b"}})
	got := s.flight("").Restore
	if got.Tree != "t1" || !slices.Equal(got.Spans, []history.Span{{From: "t1", To: "t2"}, {From: "t2", To: "t3"}}) || len(s.flying) != 1 {
		t.Fatalf("restoring %+v, beside %v", got, s.paths())
	}
	s.runOut()
	s.wantHistory("a b c b c")
}

func BenchmarkFanOut(b *testing.B) {
	for b.Loop() {
		newSim(b, &flow.Flow{Steps: []*flow.Step{command("fan", items(10_000))}}, plenty).runOut()
	}
}

func TestALoserThatOnlyWaitsDoesNotHoldUpAWonRace(t *testing.T) {
	s := start(t, node(flow.KindApprove, "ok"), node(flow.KindSleep, "patience", func(s *flow.Step) { s.Sleep = time.Hour }),
		node(flow.KindJoin, "either <- ok patience", func(s *flow.Step) { s.First = true }))
	s.runOut()
	s.want("ok ok=cancelled patience=ok either=ok")
}
