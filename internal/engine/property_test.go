package engine

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/meter"
)

func TestMain(m *testing.M) {
	// The command line is parsed later, so it can ask for another seed or more cases.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// world is a random flow, and what each of its steps will do.
type world struct {
	root   *flow.Flow
	fates  map[string]string // by step id
	wild   bool              // it may hold what makes the result depend on timing
	redoes int
	rules  protocol.Rules
	branch bool
	apart  bool
}

func drawWorld(t *rapid.T, wild bool) *world {
	w := &world{fates: map[string]string{}, wild: wild, root: &flow.Flow{Subflows: map[string]*flow.Flow{}}}
	w.rules = rapid.SampledFrom([]protocol.Rules{protocol.LatestRules, protocol.LatestRules, protocol.LatestRules, 0}).Draw(t, "rules")
	w.branch = chance(t, 2)
	w.fill(t, w.root, "s", 0)
	return w
}

func (w *world) fill(t *rapid.T, f *flow.Flow, prefix string, depth int) {
	f.SendBacks, f.Workers = 2, rapid.IntRange(0, 3).Draw(t, "workers")
	for i := range rapid.IntRange(1, 7-2*depth).Draw(t, "steps") {
		step := &flow.Step{ID: fmt.Sprint(prefix, i), Attempts: 1}
		kinds := []flow.Kind{flow.KindAgent, flow.KindAgent, flow.KindRun, flow.KindCondition, flow.KindApprove, flow.KindSleep, flow.KindJoin}
		if depth < 2 {
			kinds = append(kinds, flow.KindFlow)
		}
		if w.wild && i > 0 {
			kinds = append(kinds, flow.KindStop)
		}
		step.Kind = rapid.SampledFrom(kinds).Draw(t, "kind")
		f.Steps = append(f.Steps, step)
		drawEdges(t, f, step)
		w.drawKind(t, f, step, depth)
	}
}

func drawEdges(t *rapid.T, f *flow.Flow, step *flow.Step) {
	for _, from := range f.Steps[:len(f.Steps)-1] {
		if !chance(t, 2) {
			continue
		}
		on := rapid.SampledFrom([]string{"", "", "", flow.Failed}).Draw(t, "on")
		if outcomes := from.Outcomes(); len(outcomes) > 0 {
			on = rapid.SampledFrom(outcomes).Draw(t, "outcome")
		}
		step.Needs = append(step.Needs, flow.Edge{From: from.ID, On: on})
	}
}

func chance(t *rapid.T, in int) bool { return rapid.IntRange(1, in).Draw(t, "chance") == in }

func (w *world) drawKind(t *rapid.T, f *flow.Flow, step *flow.Step, depth int) {
	switch step.Kind {
	case flow.KindCondition:
		w.fates[step.ID] = rapid.SampledFrom(step.Outcomes()).Draw(t, "holds")
		return
	case flow.KindStop:
		step.Stop.Text = f.Steps[rapid.IntRange(0, len(f.Steps)-2).Draw(t, "stops")].ID
		return
	case flow.KindJoin:
		step.First = w.wild && len(step.Needs) > 0 && chance(t, 2)
		return
	case flow.KindFlow:
		sub := &flow.Flow{}
		step.Subflow, w.root.Subflows[step.ID] = &flow.Subflow{Key: step.ID}, sub
		w.fill(t, sub, step.ID+"_", depth+1)
	case flow.KindAgent:
		step.Agent = &flow.Agent{}
		if chance(t, 3) {
			step.Agent.Tools = &[]flow.Tool{flow.ToolRead}
		}
	default:
	}
	if chance(t, 4) {
		// The simulator lists one item for each character.
		step.Each = &flow.Expr{Source: "xxxx"[:rapid.IntRange(0, 4).Draw(t, "items")]}
		step.KeepGoing, step.Workers = chance(t, 2), rapid.IntRange(0, 2).Draw(t, "width")
	}
	step.Worktree = chance(t, 5)
	w.fates[step.ID] = rapid.SampledFrom([]string{"", "", "", "", "", "", "skip", "fail", "fail all"}).Draw(t, "fate")
	w.drawSendBack(t, f, step)
}

func (w *world) drawSendBack(t *rapid.T, f *flow.Flow, step *flow.Step) {
	if !w.wild && (step.Agent == nil || w.redoes > 0) || !chance(t, 3) {
		return
	}
	w.redoes++
	last := len(f.Steps) - 1
	target := rapid.SampledFrom(append(flow.NewGraph(f).Ancestors(last), last)).Draw(t, "target")
	step.Redo = &flow.Redo{Target: f.Steps[target].ID}
	if step.Agent != nil {
		step.Agent.Verdict = true
		w.fates[step.ID] = rapid.SampledFrom([]string{"redo once", "redo always"}).Draw(t, "verdict")
	}
}

func (w *world) play(l *protocol.Launch, step *flow.Step) *protocol.Result {
	if l.Phase != protocol.PhaseDo {
		return nil
	}
	isList := step.HasItems() && l.Item == nil
	works := !isList && step.Kind != flow.KindFlow && (l.Item == nil || l.Item.Index%2 == 1)
	switch fate := w.fates[step.ID]; {
	case fate == "skip" && !l.Forced && l.Item == nil:
		return &protocol.Result{Ending: protocol.EndSkipped}
	case fate == "fail" && works, fate == "fail all" && l.Item != nil:
		return new(failure(protocol.CauseExit))
	case works && (fate == "redo always" || fate == "redo once" && l.Round == 1):
		return new(failure(protocol.CauseRedo))
	case step.Kind == flow.KindCondition:
		return &protocol.Result{Ending: protocol.EndDone, Output: protocol.Output{Outcome: fate}}
	}
	return nil
}

// drive runs a world to its end in a random order, approving whatever waits.
func (w *world) drive(t *rapid.T, maxCost meter.Money, disturb func(*sim)) *sim {
	s := newSimFrom(t, protocol.Start{Flow: w.root, MaxCost: maxCost, Rules: w.rules, OwnBranch: w.branch, JobsApart: w.apart})
	s.play, s.cost = w.play, meter.Dollar
	for range 20_000 {
		checkRules(s)
		checkJobs(s)
		disturb(s)
		if s.step(func(n int) int { return rapid.IntRange(0, n-1).Draw(t, "next") }) {
			continue
		}
		switch s.run.Status() {
		case RunInterrupted:
			s.apply(protocol.Event{Resume: &protocol.Resume{}})
		case RunParked:
			if len(s.run.Waiting()) == 0 {
				t.Fatalf("the run parked with nothing waiting: %s", s.state())
			}
			s.decide(s.run.Waiting()[0].Path, true)
		default:
			if len(s.flying) > 0 {
				t.Fatalf("the run ended with %v in flight", s.paths())
			}
			return s
		}
	}
	t.Fatalf("the run does not end: %s", s.state())
	return nil
}

// checkRules holds what is in flight to the cap and to the rule about files.
func checkRules(s *sim) {
	committed := s.run.Spent().USD
	judged, writing := map[string][]string{}, map[string][]string{}
	for _, f := range s.flying {
		if f.grant != nil {
			committed += f.grant.Amount.USD
		}
		step := s.stepOf(f.Launch)
		if f.Phase != protocol.PhaseDo || step.HasItems() && f.Item == nil {
			continue
		}
		folder := fmt.Sprint(f.Workspace, f.Worktree)
		if step.JudgedByFiles() {
			judged[folder] = append(judged[folder], f.Path)
		}
		if step.CanWrite() {
			writing[folder] = append(writing[folder], f.Path)
		}
	}
	if committed > s.run.Cap().USD {
		s.t.Fatalf("%s is spent or reserved under a cap of %s", committed, s.run.Cap().USD)
	}
	for folder, paths := range judged {
		if others := slices.DeleteFunc(slices.Clone(writing[folder]), func(p string) bool { return p == paths[0] }); len(others) > 0 {
			s.t.Fatalf("%s is judged by its files while %v can write", paths[0], others)
		}
	}
}

// checkJobs holds the count of jobs to their states, and a run that has stopped to what it owes them.
func checkJobs(s *sim) {
	var counted Jobs
	s.run.root.walk(func(u *unit) {
		if u.item != nil && u.parent.listsJobs() {
			counted.Total++
			counted.count(u)
		}
		stoppedInOrder := s.run.Status() != RunRunning && !s.run.crashed && s.run.restore == nil
		if stoppedInOrder && s.run.lands(u) && u.status != protocol.OK && u.status != protocol.Failed {
			s.t.Fatalf("%s is finished and not merged: %s", u.path, s.state())
		}
		topLevel := u.parent == s.run.root && u.status == protocol.OK && u.listsJobs()
		if topLevel && s.run.rules >= protocol.RulesOfJobs && s.run.Status() == RunOK && u.tally.cameToNothing() {
			s.t.Fatalf("no job of %s is done: %s", u.path, s.state())
		}
	})
	if got := s.run.Jobs(); got != counted {
		s.t.Fatalf("the run counts %+v, and has %+v: %s", got, counted, s.state())
	}
}

func interrupting(t *rapid.T) func(*sim) {
	left := 4
	return func(s *sim) {
		if left > 0 && s.run.Status() == RunRunning && chance(t, 8) {
			left--
			s.apply(protocol.Event{Stop: &protocol.Stop{Cause: protocol.CauseInterrupted}})
			s.runOut()
			checkJobs(s)
		}
	}
}

func undisturbed(*sim) {}

func crashing(t *rapid.T) func(*sim) {
	left := 4
	return func(s *sim) {
		if left > 0 && s.run.Status() == RunRunning && chance(t, 8) {
			left--
			s.crash()
		}
	}
}

const plenty = 100_000 * meter.Dollar

func wantSameEnd(t *rapid.T, a, b *sim) {
	t.Helper()
	if a.run.Status() != b.run.Status() {
		t.Fatalf("one run is %s and the other %s", a.state(), b.state())
	}
	first, _ := a.run.Result()
	second, _ := b.run.Result()
	if first != second {
		t.Fatalf("the results differ: %v from %s, and %v from %s", first, a.state(), second, b.state())
	}
}

func wantNoRepeats(t *rapid.T, s *sim) {
	t.Helper()
	type attempt struct {
		path     string
		round    int
		entering int // the steps of a sub-flow start afresh each time that it is entered
	}
	seen, entered := map[attempt]bool{}, 0
	entries := map[string]int{}
	for _, p := range s.run.Passes() {
		switch ending := p.Result.Ending; {
		case ending == protocol.EndEntered:
			entered++
			entries[p.Path] = entered
		case p.Phase != protocol.PhaseDo || ending == protocol.EndCutOff || ending == protocol.EndWaiting || ending == protocol.EndListed:
		case ending == protocol.EndFailed && p.Result.Failure.Cause != protocol.CauseRedo: // a resume may try it again
		default:
			owner := p.Path[:max(strings.LastIndex(p.Path, "/"), 0)]
			a := attempt{p.Path, p.Round, entries[owner]}
			if seen[a] {
				t.Fatalf("%s ran twice in round %d: %s", p.Path, p.Round, s.history())
			}
			seen[a] = true
		}
	}
}

func TestAnyFinishingOrderGivesTheSameResult(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, false)
		wantSameEnd(t, w.drive(t, plenty, undisturbed), w.drive(t, plenty, undisturbed))
	})
}

func TestACrashChangesNothingAndRepeatsNoFinishedStep(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, false)
		crashed := w.drive(t, plenty, crashing(t))
		wantSameEnd(t, w.drive(t, plenty, undisturbed), crashed)
		wantNoRepeats(t, crashed)
	})
}

func TestAnInterruptionLeavesNoFinishedItemUnmerged(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, false)
		w.favourJobs()
		interrupted := w.drive(t, plenty, interrupting(t))
		wantSameEnd(t, w.drive(t, plenty, undisturbed), interrupted)
		wantNoRepeats(t, interrupted)
	})
}

// favourJobs gives every step that has items a worktree and keep_going.
func (w *world) favourJobs() {
	for _, f := range w.root.WithSubflows() {
		for _, step := range f.Steps {
			if step.HasItems() {
				step.Worktree, step.KeepGoing = true, true
			}
		}
	}
}

func TestAResumeOfTheFailedJobsFinishesThemAndKeepsTheirSiblings(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, false)
		w.favourJobs()
		s := w.drive(t, plenty, crashing(t))
		lists := slices.DeleteFunc(s.run.listsOfJobs(), func(list *unit) bool { return !list.mayRetry() })
		if len(lists) == 0 || w.redoes > 0 { // A send-back repeats finished work.
			return
		}
		kept := slices.DeleteFunc(slices.Clone(lists[0].items), func(job *unit) bool { return job.status != protocol.OK })
		had := len(s.run.Passes())
		for id, fate := range w.fates {
			if strings.HasPrefix(fate, "fail") {
				delete(w.fates, id)
			}
		}
		s.apply(protocol.Event{Resume: &protocol.Resume{Failed: true}})
		for s.runOut(); s.run.Status() == RunParked; s.runOut() {
			s.decide(s.run.Waiting()[0].Path, true)
		}
		if checkJobs(s); s.run.Status() != RunOK || s.run.HasJobsToRetry() {
			t.Fatalf("nothing fails any more, yet the run is %s", s.state())
		}
		for _, p := range s.run.Passes()[had:] {
			if slices.ContainsFunc(kept, func(job *unit) bool { return strings.HasPrefix(p.Path, job.path) }) {
				t.Fatalf("%s was finished, and ran again", p.Path)
			}
		}
	})
}

func TestEveryRunEndsWithinItsCapAndNoStepRunsTwiceInARound(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		maxCost := meter.Money(rapid.IntRange(1, 60).Draw(t, "cap")) * meter.Dollar / 2
		wantNoRepeats(t, drawWorld(t, true).drive(t, maxCost, crashing(t)))
	})
}

func TestAnyStoppedRunCanBeCarriedToItsEnd(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, true)
		w.apart = w.rules == protocol.LatestRules && chance(t, 4)
		s := w.drive(t, 3*meter.Dollar, crashing(t))
		resume := w.drawResume(t, s)
		if chance(t, 3) { // It is then delivered again at each end.
			s.apply(protocol.Event{Deliver: &protocol.Delivery{}})
			s.runOut()
		}
		s.play = func(l *protocol.Launch, step *flow.Step) *protocol.Result {
			if played := w.play(l, step); played != nil && played.Failure == nil {
				return played
			}
			return nil
		}
		for s.apply(protocol.Event{Resume: resume}); s.run.Status() != RunOK; {
			s.runOut()
			switch status := s.run.Status(); {
			case status == RunParked && len(s.run.Waiting()) > 0:
				s.decide(s.run.Waiting()[0].Path, true)
			case status == RunFailed && len(s.events) < 5000 && s.run.Why().Cause == protocol.CauseError:
				s.apply(protocol.Event{Resume: &protocol.Resume{}}) // a race that was lost before the resume
			case status == RunFailed && len(s.events) < 5000 && s.run.Why().Cause == protocol.CauseNoJobDone:
				s.apply(protocol.Event{Resume: &protocol.Resume{}}) // jobs that failed before it
			case status != RunOK:
				t.Fatalf("nothing fails any more, yet the run is %s (%v)", s.state(), s.run.Why())
			}
		}
	})
}

// jobPaths has the run's own empty path too.
func (s *sim) jobPaths() []string {
	paths := []string{""}
	for _, list := range s.run.listsOfJobs() {
		for _, job := range list.items {
			paths = append(paths, job.path)
		}
	}
	return paths
}

// drawResume chooses among the ways to carry a stopped run on.
func (w *world) drawResume(t *rapid.T, s *sim) *protocol.Resume {
	resume := &protocol.Resume{MaxCost: plenty}
	if units := s.run.Units(); s.run.Status() == RunOK || chance(t, 2) {
		resume.From = rapid.SampledFrom(units).Draw(t, "from").Path
	}
	if chance(t, 3) {
		resume.Flow = w.root
	}
	if revision := (protocol.Revision{Job: rapid.SampledFrom(s.jobPaths()).Draw(t, "job")}); s.run.mayRevise(revision) == nil && chance(t, 2) {
		resume = &protocol.Resume{MaxCost: plenty, Revise: &revision, Decided: true}
	}
	return resume
}
