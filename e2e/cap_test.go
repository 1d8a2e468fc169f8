package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"rein/internal/meter"
	"rein/internal/provider/modeltest"
	"rein/internal/provider/providertest"
	"rein/internal/testkit"
)

const (
	cent    = meter.Dollar / 100
	loopers = 6
)

// agentEnv is the environment in which a real agent program reaches a scripted server.
type agentEnv func(*modeltest.Server, testing.TB, ...string) []string

var agentEnvs = map[string]agentEnv{
	"claude": (*modeltest.Server).ClaudeEnv, "codex": (*modeltest.Server).CodexEnv,
	"gemini": (*modeltest.Server).GeminiEnv, "opencode": (*modeltest.Server).OpencodeEnv,
}

// spree is six steps of a real agent program that go on spending until they are told to finish.
type spree struct {
	*project
	server   *modeltest.Server
	finish   atomic.Bool
	stall    atomic.Bool  // replies are billed and never end
	together atomic.Int64 // each call waits until the server has had this many
}

func spreeing() []string { return testkit.Size([]string{"claude", "codex"}, []string{"claude"}) }

func newSpree(t *testing.T, program string) *spree {
	s := &spree{project: newProject(t, map[string]string{"flows/f/flow.yaml": fmt.Sprintf(
		"name: f\nprovider: %s\nsteps: [{id: loop, ask: 'Do job {{ item }}.', model: mid, each: 1..%d, workers: %[2]d}]", program, loopers)})}
	s.server = modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
		for giveUp := time.Now().Add(time.Minute); int64(len(s.server.Requests())) < s.together.Load(); time.Sleep(5 * time.Millisecond) {
			if time.Now().After(giveUp) {
				t.Errorf("only %d calls were in flight together", len(s.server.Requests()))
				s.together.Store(0)
			}
		}
		if s.finish.Load() {
			return modeltest.Say("done")
		}
		reply := providertest.Looping(r)
		reply.Stall = s.stall.Load()
		return reply
	})
	s.with(agentEnvs[program](s.server, t))
	return s
}

// upTo runs into a cap, and returns what the server has billed and rein has counted.
func (s *spree) upTo(limit meter.Money, args ...string) (billed, counted meter.Money) {
	s.t.Helper()
	stopped := s.rein(4, append(args, "--max-cost", limit.Decimal())...)
	bill := s.server.Bill()
	s.t.Logf("under a cap of %s, %d calls were billed %s and counted as %s", limit, bill.Calls, bill.USD, stopped.Spend.USD)
	if stopped.Status != "over_budget" || bill.USD > stopped.Spend.USD || stopped.Spend.USD > limit {
		s.t.Fatalf("under a cap of %s the run is %s, having counted %s of a bill of %s", limit, stopped.Status, stopped.Spend.USD, bill.USD)
	}
	return bill.USD, stopped.Spend.USD
}

func (s *spree) wantHeldByGateway() {
	s.t.Helper()
	held := 0
	for _, pass := range s.rein(0, "show", "last").Passes {
		if pass.HeldBy == "gateway" {
			held++
		} else if strings.HasPrefix(pass.Path, "loop[") {
			s.t.Errorf("a pass does not say that the gateway held it: %+v", pass)
		}
	}
	if held < loopers {
		s.t.Errorf("only %d passes were held by the gateway", held)
	}
}

func (s *spree) wantToFinishUnder(limit meter.Money) {
	s.t.Helper()
	s.finish.Store(true)
	done := s.rein(0, "resume", "--max-cost", limit.Decimal())
	if strings.Count(done.Result, "done") != loopers || done.Spend.USD != s.server.Bill().USD {
		s.t.Errorf("a higher cap gave %q for %s, of a bill of %s", done.Result, done.Spend.USD, s.server.Bill().USD)
	}
	requests := s.server.Requests()
	if !slices.ContainsFunc(requests[len(requests)-loopers:], func(r modeltest.Request) bool { return len(r.ToolResults) > 0 }) {
		s.t.Error("no step carried on in its own conversation")
	}
}

func TestSixLoopingAgentsNeverPassTheCap(t *testing.T) {
	t.Parallel()
	for _, program := range spreeing() {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			s, args := newSpree(t, program), []string{"run", "f"}
			for _, limit := range testkit.Size([]meter.Money{cent, 50 * cent, 150 * cent}, []meter.Money{cent, 50 * cent}) {
				billed, counted := s.upTo(limit, args...)
				if counted != billed || limit > cent && billed < limit*3/4 {
					t.Errorf("of a cap of %s, %s was billed and %s counted", limit, billed, counted)
				}
				if kept := len(strings.Fields(s.read("kept"))); kept != s.server.Bill().Calls {
					t.Errorf("the work of %d calls is kept, of %d", kept, s.server.Bill().Calls)
				}
				args = []string{"resume"}
			}
			s.wantHeldByGateway()
			s.wantToFinishUnder(300 * cent)
		})
	}
}

func TestSixAgentsOverlapAndTheCapHoldsAcrossAKill(t *testing.T) {
	t.Parallel()
	for _, program := range spreeing() {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			const limit = 150 * cent
			s := newSpree(t, program)
			s.together.Store(loopers)
			running := s.start("run", "f", "--max-cost", limit.Decimal())
			until(t, "every step has done some work", func() bool { return s.server.Bill().Calls >= 2*loopers })
			s.stall.Store(true)
			settled := s.server.Bill().Calls
			until(t, "billed calls are in flight", func() bool { return s.server.Bill().Calls >= settled+2 })
			running.kill()
			s.stall.Store(false)

			killed, bill := s.rein(0, "show", "last"), s.server.Bill().USD
			t.Logf("at the kill, %s was billed and %s counted", bill, killed.Spend.USD)
			if killed.Status != "interrupted" || !killed.Spend.Estimated || killed.Spend.USD < bill {
				t.Errorf("the killed run is %s, at %+v of a bill of %s", killed.Status, killed.Spend, bill)
			}
			if billed, _ := s.upTo(limit, "resume"); billed <= bill {
				t.Errorf("the kill forfeited the rest of the cap: the bill stayed at %s", billed)
			}
		})
	}
}

func TestAReplyThatTheCapCutsStopsARunThatKeepsGoing(t *testing.T) {
	t.Parallel()
	server := modeltest.New(t, modeltest.Reply{Text: "long", Usage: &meter.Usage{Input: 100, Output: 6000}})
	p := newProject(t, map[string]string{
		"flows/f/flow.yaml": "provider: anthropic\nsteps: [{ask: 'Write {{ item }}.', model: mid, each: 1..3, keep_going: true, workers: 1}]",
	})
	p.with(p.env, "ANTHROPIC_API_KEY=a-dummy-key", "ANTHROPIC_BASE_URL="+server.URL)
	stopped := p.start("run", "f", "--max-cost", "0.17")
	if got := stopped.wait(); got.Status != "over_budget" || server.Bill().USD > 17*cent {
		t.Errorf("the run is %s, for %+v", got.Status, server.Bill())
	}
	wantText(t, stopped.stdout.String(), "--max-cost")
	p.rein(0, "resume", "last", "--max-cost", "1")
}

func TestAReplyThatIsAlwaysCutIsPaidForAndNotAskedForEver(t *testing.T) {
	t.Parallel()
	for limit, code := range map[meter.Money]int{40 * cent: 4, 500 * cent: 2} {
		t.Run(limit.String(), func(t *testing.T) {
			t.Parallel()
			server := modeltest.New(t, modeltest.Reply{Text: "half", Usage: &meter.Usage{Input: 1000, Output: 1_000_000}})
			p := newProject(t, map[string]string{"flows/f/flow.yaml": "name: f\nprovider: codex\nsteps: [{ask: Go on., model: mid}]"})
			got, bill := p.with(server.CodexEnv(t)).rein(code, "run", "f", "--max-cost", limit.Decimal()), server.Bill()
			t.Logf("under a cap of %s, %d calls were billed %s: %s", limit, bill.Calls, bill.USD, got.Message)
			if got.Result != "" || got.Spend.USD != bill.USD || bill.USD > limit || bill.Calls > 2 {
				t.Errorf("the run gave %q and counted %s, of the bill %+v", got.Result, got.Spend.USD, bill)
			}
		})
	}
}
