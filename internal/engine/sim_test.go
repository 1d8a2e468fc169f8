package engine

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"time"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/meter"
)

type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

// sim is a host that does nothing but answer launches, in whatever order it is told.
type sim struct {
	t      tester
	run    *Run
	now    time.Time
	events []protocol.Event
	flying []*flight
	done   []*protocol.Launch // every PhaseDo that finished its work
	play   func(*protocol.Launch, *flow.Step) *protocol.Result
	cost   meter.Money // of one call
}

type flight struct {
	*protocol.Launch
	asked, aborted bool
	grant          *protocol.Allowance
}

func newSim(t tester, f *flow.Flow, maxCost meter.Money) *sim {
	return newSimFrom(t, protocol.Start{Flow: f, MaxCost: maxCost, Rules: protocol.LatestRules, OwnBranch: true})
}

func newSimFrom(t tester, start protocol.Start) *sim {
	s := &sim{t: t, run: &Run{}, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	s.play = func(*protocol.Launch, *flow.Step) *protocol.Result { return nil }
	s.apply(protocol.Event{Start: &start})
	return s
}

func (s *sim) apply(e protocol.Event) {
	s.t.Helper()
	e.At = s.now
	commands, err := s.run.Apply(e)
	if err != nil {
		s.t.Fatalf("refused: %v", err)
	}
	s.events = append(s.events, e)
	for _, c := range commands {
		switch {
		case c.Launch != nil:
			s.flying = append(s.flying, &flight{Launch: c.Launch})
		case c.Allowance != nil:
			s.flight(c.Allowance.Path).grant = c.Allowance
		case c.Abort != nil:
			s.flight(c.Abort.Path).aborted = true
		}
	}
}

func (s *sim) flight(path string) *flight {
	s.t.Helper()
	i := slices.IndexFunc(s.flying, func(f *flight) bool { return f.Path == path })
	if i < 0 {
		s.t.Fatalf("%q is not in flight; these are: %v", path, s.paths())
	}
	return s.flying[i]
}

func (s *sim) paths() (paths []string) {
	for _, f := range s.flying {
		paths = append(paths, f.Path)
	}
	return paths
}

func (s *sim) stepOf(l *protocol.Launch) *flow.Step {
	switch {
	case l.Step < 0:
		return nil
	case l.Flow == "":
		return s.run.Flow().Steps[l.Step]
	default:
		return s.run.Flow().Subflows[l.Flow].Steps[l.Step]
	}
}

func (s *sim) movable() []*flight {
	return slices.DeleteFunc(slices.Clone(s.flying), func(f *flight) bool { return f.asked && f.grant == nil && !f.aborted })
}

// move takes a launch one stage further: to its request for money, or to its end.
func (s *sim) move(f *flight) {
	s.t.Helper()
	step := s.stepOf(f.Launch)
	pays := s.cost > 0 && f.Phase == protocol.PhaseDo && step.Paid() && (f.Item != nil || !step.HasItems())
	switch {
	case f.aborted:
		s.end(f.Path, protocol.Result{Ending: protocol.EndCutOff})
	case pays && !f.asked:
		f.asked = true
		s.apply(protocol.Event{Ask: &protocol.Ask{Path: f.Path, Need: meter.Amount{USD: s.cost}, Want: meter.Amount{USD: 3 * s.cost}}})
	case pays && f.grant.Denied != "":
		s.end(f.Path, failure(protocol.CauseBudget))
	default:
		if pays {
			s.apply(protocol.Event{Settle: &protocol.Settle{Path: f.Path, Held: f.grant.Amount, Spent: meter.Charge{USD: s.cost}}})
		}
		s.end(f.Path, s.answer(f.Launch, step))
	}
}

func (s *sim) end(path string, result protocol.Result) {
	s.t.Helper()
	f := s.flight(path)
	s.flying = slices.DeleteFunc(s.flying, func(other *flight) bool { return other == f })
	if f.Phase == protocol.PhaseDo &&
		(result.Ending == protocol.EndDone || result.Ending == protocol.EndFailed && result.Failure.Cause != protocol.CauseBudget) {
		s.done = append(s.done, f.Launch)
	}
	s.apply(protocol.Event{Finish: &protocol.Finish{Path: path, Result: result}})
}

// answer makes each text out of all that went into it, so that any difference shows in the result.
func (s *sim) answer(l *protocol.Launch, step *flow.Step) protocol.Result {
	if played := s.play(l, step); played != nil {
		return *played
	}
	digest := fnv.New32a()
	for _, source := range slices.Concat(l.Input, l.Parts) {
		fmt.Fprint(digest, source.ID, source.Status, source.Output.Text.Text)
	}
	output := protocol.Output{Text: protocol.Ref{Text: fmt.Sprintf("%s:%x", l.Path, digest.Sum32())}}
	switch {
	case l.Phase == protocol.PhaseConfirm || l.Phase == protocol.PhaseRegate:
		return protocol.Result{Ending: protocol.EndDone, Output: l.Prior}
	case l.Phase != protocol.PhaseDo:
	case step.HasItems() && l.Item == nil:
		return protocol.Result{Ending: protocol.EndListed, Items: make([]protocol.Ref, len(step.Each.Source))}
	case step.Kind == flow.KindFlow:
		return protocol.Result{Ending: protocol.EndEntered}
	case step.Kind == flow.KindApprove:
		return protocol.Result{Ending: protocol.EndWaiting, Output: output, Wait: &protocol.Wait{For: protocol.CauseApproval}}
	case step.Kind == flow.KindSleep:
		return protocol.Result{Ending: protocol.EndWaiting, Output: output, Wait: &protocol.Wait{For: protocol.CauseSleep}}
	case step.Kind == flow.KindWait:
		return protocol.Result{Ending: protocol.EndWaiting, Output: output, Wait: &protocol.Wait{For: protocol.CauseEvent, Event: "go"}}
	}
	return protocol.Result{Ending: protocol.EndDone, Output: output, Called: step != nil && step.Paid()}
}

func failure(cause protocol.Cause) protocol.Result {
	return protocol.Result{Ending: protocol.EndFailed, Failure: &protocol.Failure{Cause: cause, Message: string(cause)}}
}

// step makes one thing happen, and reports whether anything could.
func (s *sim) step(choose func(n int) int) bool {
	s.t.Helper()
	if s.run.Status() != RunRunning {
		return false
	}
	if movable := s.movable(); len(movable) > 0 {
		s.move(movable[choose(len(movable))])
		return true
	}
	at, ok := s.run.NextWake()
	if !ok {
		s.t.Fatalf("the run is stuck, with %v in flight: %s", s.paths(), s.state())
	}
	s.now = at
	s.apply(protocol.Event{Tick: true})
	return true
}

func (s *sim) runOut() {
	s.t.Helper()
	for moving := true; moving; {
		moving = s.step(func(int) int { return 0 })
	}
}

// crash loses all that is not in the events, as JSON.
func (s *sim) crash() {
	s.t.Helper()
	stored, err := json.Marshal(s.events)
	var events []protocol.Event
	if err == nil {
		err = json.Unmarshal(stored, &events)
	}
	before := s.state()
	if err == nil {
		s.run, err = Replay(events)
	}
	if err != nil || s.state() != before {
		s.t.Fatalf("replaying gave %v:\n%s\nand not:\n%s", err, s.state(), before)
	}
	s.flying = nil
	s.apply(protocol.Event{Stop: &protocol.Stop{Cause: protocol.CauseInterrupted, Crashed: true}})
}

func (s *sim) decide(path string, approve bool) {
	s.t.Helper()
	u, _ := s.run.Unit(path)
	if u.Wait == nil {
		s.t.Fatalf("%s is not waiting: %s", path, s.state())
	}
	s.apply(protocol.Event{Decide: &protocol.Decide{Path: path, Asking: u.Wait.Asking, Approve: approve}})
	if s.run.Status() == RunParked {
		s.apply(protocol.Event{Resume: &protocol.Resume{Decided: true}})
	}
}

func (s *sim) state() string {
	words := []string{string(s.run.Status())}
	for _, u := range s.run.Units() {
		words = append(words, u.Path+"="+string(u.Status))
	}
	return strings.Join(words, " ")
}

func (s *sim) history() string {
	var words []string
	for _, l := range s.done {
		words = append(words, l.Path)
	}
	return strings.Join(words, " ")
}

func (s *sim) want(state string) {
	s.t.Helper()
	if got := s.state(); got != state {
		s.t.Fatalf("the run is\n%s\nand should be\n%s", got, state)
	}
}

func (s *sim) wantHistory(history string) {
	s.t.Helper()
	if got := s.history(); got != history {
		s.t.Fatalf("the steps ran as\n%s\nand should have as\n%s", got, history)
	}
}
