package engine

import (
	"errors"
	"slices"
	"testing"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/meter"
)

func jobs(n, workers int) func(*flow.Step) {
	return func(s *flow.Step) {
		items(n)(s)
		s.KeepGoing, s.Worktree, s.Workers = true, true, workers
	}
}

// finish moves the launch at path to its end, and then each launch that follows there.
func (s *sim) finish(path string) {
	s.t.Helper()
	for s.move(s.flight(path)); slices.Contains(s.paths(), path); {
		s.move(s.flight(path))
	}
}

func (s *sim) wantFlying(paths ...string) {
	s.t.Helper()
	if got := s.paths(); !slices.Equal(got, paths) {
		s.t.Fatalf("%v are in flight, and not %v", got, paths)
	}
}

func TestAnItemIsMergedWhileEarlierOnesStillWork(t *testing.T) {
	s := start(t, agent("work", jobs(3, 2)))
	s.finish("work")
	s.finish("work[1]")
	s.want("running work=running work[0]=running work[1]=ok work[2]=running")
	if s.flight("work[0]").LateStart || !s.flight("work[2]").LateStart {
		t.Fatal("only the item that began after the merge starts from its work")
	}
}

func TestARunOfTheFirstRulesMergesInInputOrderAndEndsOKWithNoJobDone(t *testing.T) {
	t.Parallel()
	f := &flow.Flow{Steps: []*flow.Step{agent("work", jobs(2, 2))}}
	s := newSimFrom(t, protocol.Start{Flow: f, OwnBranch: true})
	s.finish("work")
	s.finish("work[1]")
	s.want("running work=running work[0]=running work[1]=running")

	s = newSimFrom(t, protocol.Start{Flow: f})
	s.play = failing(protocol.CauseExit, "work[0]", "work[1]")
	s.runOut()
	s.want("ok work=ok work[0]=failed work[1]=failed")
}

func TestInAPersonsFolderOnlyJobsAreMergedOutOfOrder(t *testing.T) {
	t.Parallel()
	for keepGoing, want := range map[bool]string{true: "ok", false: "running"} {
		work := agent("work", jobs(2, 2), func(s *flow.Step) { s.KeepGoing = keepGoing })
		s := newSimFrom(t, protocol.Start{Flow: &flow.Flow{Steps: []*flow.Step{work}}, Rules: protocol.LatestRules})
		s.finish("work")
		s.finish("work[1]")
		s.want("running work=running work[0]=running work[1]=" + want)
	}
}

func TestARunOfUnknownRulesIsRefused(t *testing.T) {
	t.Parallel()
	if _, err := Replay([]protocol.Event{{Start: &protocol.Start{Flow: &flow.Flow{}, Rules: protocol.LatestRules + 1}}}); err == nil {
		t.Fatal("it was replayed under other rules than its own")
	}
}

func TestAFinishedItemIsMergedWhateverStopsTheRun(t *testing.T) {
	t.Parallel()
	for want, stop := range map[string]func(*sim){
		"interrupted": func(s *sim) { s.apply(protocol.Event{Stop: &protocol.Stop{Cause: protocol.CauseInterrupted}}) },
		"cancelled":   func(s *sim) { s.apply(protocol.Event{Stop: &protocol.Stop{Cause: protocol.CauseCancelled}}) },
		"failed":      func(s *sim) { s.end("work[0]", failure(protocol.CauseExit)) },
		"parked": func(s *sim) {
			s.end("work[0]", protocol.Result{Ending: protocol.EndWaiting, Wait: &protocol.Wait{For: protocol.CauseUsageLimit}})
		},
	} {
		// The command beside them keeps the merge out of the work folder until after the stop.
		s := newSim(t, &flow.Flow{Steps: []*flow.Step{
			command("beside"), agent("work", jobs(2, 2), func(s *flow.Step) { s.KeepGoing = false }),
		}}, plenty)
		s.finish("work")
		s.finish("work[1]")
		s.wantFlying("beside", "work[0]")
		stop(s)
		s.runOut()
		if u, _ := s.run.Unit("work[1]"); string(s.run.Status()) != want || u.Status != protocol.OK {
			t.Errorf("the run should be %s with work[1] merged: %s", want, s.state())
		}
	}
}

func TestAMergeThatAKillCutOffIsTheFirstThingResumed(t *testing.T) {
	s := start(t, agent("work", jobs(2, 2)))
	s.finish("work")
	s.move(s.flight("work[1]"))
	s.crash()
	s.wantFlying()
	s.apply(protocol.Event{Resume: &protocol.Resume{}})
	s.wantFlying("work[1]", "work[0]")
	s.runOut()
	s.wantHistory("work[1] work[0]")
}

func TestARunWithNoJobDoneReportsAndThenFails(t *testing.T) {
	s := start(t, agent("work", jobs(2, 2)), command("report <- work"))
	s.play = failing(protocol.CauseExit, "work[0]", "work[1]")
	s.runOut()
	s.want("failed work=ok work[0]=failed work[1]=failed report=ok")
	if result, ok := s.run.Result(); !ok || result.Text.Len() == 0 || s.run.Why().Cause != protocol.CauseNoJobDone {
		t.Fatalf("it gave %v, for %v", result, s.run.Why())
	}
	s.play, s.done = failing(protocol.CauseExit, "work[0]"), nil
	s.apply(protocol.Event{Resume: &protocol.Resume{}})
	s.runOut()
	s.want("ok work=ok work[0]=failed work[1]=ok report=ok")
	s.wantHistory("work[0] work[1] report")
}

func TestAnEdgeHandlesAStepWithNoJobDone(t *testing.T) {
	s := start(t, agent("work", jobs(1, 1)), command("ship <- work"), command("rescue <- work.failed"))
	s.play = failing(protocol.CauseExit, "work[0]")
	s.runOut()
	s.want("ok work=failed work[0]=failed ship=unreached rescue=ok")
	s.play = failing(protocol.CauseExit)
	s.apply(protocol.Event{Resume: &protocol.Resume{Failed: true}})
	s.runOut()
	s.want("ok work=ok work[0]=ok ship=ok rescue=unreached")
}

func TestOnlyFailedJobsAndTheStepsAfterThemAreTriedAgain(t *testing.T) {
	s := start(t, agent("plan"), agent("work <- plan", jobs(5, 5)), command("report <- work"), agent("aside <- plan"))
	s.play = func(l *protocol.Launch, _ *flow.Step) *protocol.Result {
		return map[string]*protocol.Result{
			"work[1] do": new(failure(protocol.CauseExit)), "work[2] merge": new(failure(protocol.CauseConflict)), "work[4] do": {Ending: protocol.EndSkipped},
		}[l.Path+" "+string(l.Phase)]
	}
	s.runOut()
	if got := s.run.Jobs().Shortfall(); got != "2 of 4 jobs done, 2 failed" {
		t.Fatalf("it says %q of %s", got, s.state())
	}
	s.play, s.done = failing(protocol.CauseExit), nil
	s.apply(protocol.Event{Resume: &protocol.Resume{Failed: true}})
	if afresh, again := s.flight("work[1]"), s.flight("work[2]"); afresh.Worktree != "work[1]#2" || again.Worktree != "work[2]#2" {
		t.Fatalf("they are tried in %s and %s", afresh.Worktree, again.Worktree)
	}
	s.runOut()
	s.wantHistory("work[1] report")
	if _, err := s.run.Apply(protocol.Event{Resume: &protocol.Resume{Failed: true}}); !errors.Is(err, ErrNoFailedJobs) {
		t.Fatalf("with %+v, another resume gave %v", s.run.Jobs(), err)
	}
}

func TestAFailedJobInAMergedSubflowGetsNewWorktreesAndRepeatsNoOther(t *testing.T) {
	t.Parallel()
	night := node(flow.KindFlow, "night", func(s *flow.Step) { s.Subflow, s.Worktree = &flow.Subflow{Key: "n"}, true })
	s := newSim(t, &flow.Flow{
		Steps: []*flow.Step{night}, Subflows: map[string]*flow.Flow{"n": {Steps: []*flow.Step{agent("work", jobs(2, 2))}}},
	}, plenty)
	s.play = failing(protocol.CauseExit, "night/work[1]")
	s.runOut()
	s.play, s.done = failing(protocol.CauseExit), nil
	s.apply(protocol.Event{Resume: &protocol.Resume{Failed: true}})
	if got := s.flight("night/work[1]").Workspace; !slices.Equal(got, []string{"night#2"}) {
		t.Fatalf("it works in %v", got)
	}
	s.runOut()
	s.wantHistory("night/work[1]")
	s.want("ok night=ok night/work=ok night/work[0]=ok night/work[1]=ok")
}

// twoStepJobs is a run whose jobs each make two calls of a dollar.
func twoStepJobs(t *testing.T, n int, maxCost meter.Money) *sim {
	t.Helper()
	t.Parallel()
	work := node(flow.KindFlow, "work", jobs(n, 2), func(s *flow.Step) { s.Subflow = &flow.Subflow{Key: "job"} })
	job := &flow.Flow{Steps: []*flow.Step{agent("do"), agent("review <- do")}}
	s := newSim(t, &flow.Flow{Steps: []*flow.Step{work}, Subflows: map[string]*flow.Flow{"job": job}}, maxCost)
	s.cost = meter.Dollar
	return s
}

func TestNearTheCapNoJobStartsUntilThoseThatHaveBegunAreDone(t *testing.T) {
	s := twoStepJobs(t, 6, 6*meter.Dollar)
	s.runOut()
	// Two at a time, the last two dollars would have bought half of each of two jobs.
	if got := s.run.Jobs(); s.run.Status() != RunOverBudget || got.OK != 3 || !s.run.ReachedCap() {
		t.Fatalf("%+v of %s", got, s.state())
	}
	s.apply(protocol.Event{Resume: &protocol.Resume{MaxCost: 12 * meter.Dollar}})
	s.runOut()
	if s.run.Status() != RunOK {
		t.Fatalf("a cap that just covers the jobs left %s", s.state())
	}
}

func TestAJobWhoseLastStepEndsAfterAStopIsMerged(t *testing.T) {
	s := twoStepJobs(t, 1, plenty)
	for _, path := range []string{"work", "work[0]", "work[0]/do"} {
		s.finish(path)
	}
	s.apply(protocol.Event{Stop: &protocol.Stop{Cause: protocol.CauseCancelled}})
	s.end("work[0]/review", protocol.Result{Ending: protocol.EndDone})
	s.runOut()
	s.want("cancelled work=cancelled work[0]=ok work[0]/do=ok work[0]/review=ok")
}

func TestADeniedJobLetsTheOtherOpenOnesFinish(t *testing.T) {
	s := twoStepJobs(t, 3, 5*meter.Dollar)
	for _, path := range []string{"work", "work[0]", "work[1]"} {
		s.finish(path)
	}
	s.flight("work[0]/do").asked = true
	s.apply(protocol.Event{Ask: &protocol.Ask{Path: "work[0]/do", Need: meter.Amount{USD: 6 * meter.Dollar}}})
	s.finish("work[0]/do")
	s.end("work[1]/do", protocol.Result{Ending: protocol.EndFailed, Failure: &protocol.Failure{Cause: protocol.CauseNoAnswer, Retry: true}})
	s.runOut()
	s.want("over_budget work=pending work[0]=pending work[0]/do=pending work[0]/review=pending " +
		"work[1]=ok work[1]/do=ok work[1]/review=ok work[2]=pending")
	if why := s.run.Why(); why.Path != "work[0]/do" || !s.run.ReachedCap() {
		t.Fatalf("it stopped for %+v", why)
	}
}
