package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"rein/internal/meter"
	"rein/internal/provider/modeltest"
	"rein/internal/testkit"
)

// onALogin swaps claude's key for a subscription's token.
func onALogin(env []string) []string {
	env = slices.DeleteFunc(env, func(pair string) bool { return strings.HasPrefix(pair, "ANTHROPIC_API_KEY=") })
	return append(env, "CLAUDE_CODE_OAUTH_TOKEN=sk-ant-oat01-dummy-0123456789")
}

func withKeyAndLogin(t *testing.T, test func(t *testing.T, billed func([]string) []string)) {
	t.Parallel()
	for name, billed := range map[string]func([]string) []string{"key": slices.Clone[[]string], "login": onALogin} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, billed)
		})
	}
}

func TestPastItsPatienceARunParksAndGoesOnInTheSameConversation(t *testing.T) {
	withKeyAndLogin(t, func(t *testing.T, billed func([]string) []string) {
		var back atomic.Bool
		server := modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
			switch {
			case len(r.ToolResults) == 0:
				return modeltest.Bash("echo once >> log")
			case back.Load():
				return modeltest.Say("done")
			default:
				return modeltest.Reply{Status: 529}
			}
		})
		p := newProject(t, map[string]string{
			"rein.yaml": "patience: 5s", "flows/f/flow.yaml": "steps: [{id: a, ask: Work., retries: 1}]",
		}).with(billed(server.ClaudeEnv(t)))
		running := p.start("run", "f")
		if parked := running.wait(); parked.code != 3 || parked.Cause != "outage" {
			t.Fatalf("got %+v", parked)
		}
		back.Store(true)
		if done := p.rein(0, "resume"); done.Result != "done" || p.read("log") != "once\n" || done.Spend.USD != server.Bill().USD {
			t.Errorf("got %q for %+v, with the log %q", done.Result, done.Spend, p.read("log"))
		}
	})
}

const viaAPI = "provider: {name: anthropic}\n"

func TestAWaitIsShownAndIsNoPartOfATimeout(t *testing.T) {
	t.Parallel()
	server := modeltest.New(t, modeltest.Reply{Status: 429, Error: "Please try again in 6s"}, modeltest.Say("done"))
	p := newProject(t, map[string]string{"flows/f/flow.yaml": viaAPI + "steps: [{id: a, ask: Work., timeout: 4s, retries: 1}]"}).with(server.Env(t))
	running := p.start("run", "f")
	until(t, "the record shows the wait", func() bool {
		steps := p.start("show", "last").wait().Steps
		return len(steps) == 1 && strings.Contains(steps[0].Outage.Reason, "429")
	})
	done := running.wait()
	if done.Result != "done" || done.Spend.Calls != 1 {
		t.Errorf("got %+v", done)
	}
	wantText(t, done.stderr, "a: waiting for "+strings.TrimPrefix(server.URL, "http://")+" since ")
}

func TestPastItsPatienceAStepTakesItsFallback(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{
		"rein.yaml": "patience: 1s", "flows/f/flow.yaml": viaAPI + "steps: [{id: a, ask: Work.}, {needs: a.failed, run: printf other}]",
	}).with(modeltest.New(t, modeltest.Reply{Status: 529}).Env(t))
	if done := p.rein(0, "run", "f"); done.Result != "other" {
		t.Errorf("got %+v", done)
	}
}

func TestAWrongKeyStopsTheRunAndNotOneJobAfterAnother(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	server := modeltest.Choose(t, func(modeltest.Request) modeltest.Reply {
		if mended.Load() {
			return modeltest.Say("done")
		}
		return modeltest.Reply{Status: 401}
	})
	p := newProject(t, map[string]string{
		"flows/f/flow.yaml": viaAPI + `steps: [{id: a, each: "[1, 2, 3]", ask: Work., keep_going: true, workers: 1}]`,
	}).with(server.Env(t))
	stopped := p.start("run", "f").wait()
	if wantText(t, stopped.Message, "check ANTHROPIC_API_KEY"); stopped.Status != "failed" || len(server.Requests()) != 1 {
		t.Errorf("the run is %s after %d requests", stopped.Status, len(server.Requests()))
	}
	mended.Store(true)
	if done := p.rein(0, "resume"); strings.Count(done.Result, "done") != 3 {
		t.Errorf("got %q", done.Result)
	}
}

func TestTimeSuspendedIsNoPartOfATimeLimit(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{
		"flows/f/flow.yaml":     "steps: [{flow: inner, timeout: 5s}]",
		"flows/inner/flow.yaml": "steps: [{run: 'touch begun; until [ -e woken ]; do sleep 0.1; done', timeout: 5s}]",
	})
	running := p.start("run", "f")
	until(t, "the step has begun", func() bool { _, err := os.Stat(p.dir + "/begun"); return err == nil })
	_ = running.Process.Signal(syscall.SIGSTOP)
	time.Sleep(6 * time.Second)
	_ = running.Process.Signal(syscall.SIGCONT)
	time.Sleep(300 * time.Millisecond)
	testkit.Write(t, p.dir, map[string]string{"woken": ""})
	if done := running.wait(); done.code != 0 {
		t.Errorf("got %+v", done)
	}
}

func TestTheCapHoldsOnALogin(t *testing.T) {
	t.Parallel()
	for _, output := range testkit.Size([]int64{300, 3000, 20_000}, []int64{3000}) {
		server := modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
			time.Sleep(300 * time.Millisecond)
			reply := modeltest.Use("Glob", map[string]any{"pattern": fmt.Sprint(r.Index)})
			reply.Usage = &meter.Usage{Input: int64(len(r.Body) / 4), Output: output}
			return reply
		})
		p := newProject(t, map[string]string{
			"flows/f/flow.yaml": `steps: [{each: "[1, 2, 3, 4, 5, 6]", ask: Look around., tools: [read], model: mid, workers: 6}]`,
		}).with(onALogin(server.ClaudeEnv(t)))
		stopped, bill := p.rein(4, "run", "f", "--max-cost", "0.50"), server.Bill().USD
		if t.Logf("replies of %d tokens: %s billed, %s counted", output, bill, stopped.Spend.USD); bill > 50*cent || bill < 15*cent {
			t.Error("that is over the cap, or far under it")
		}
	}
}

// weather fails a fifth of the requests, and every one during an outage that begins halfway through the night.
type weather struct {
	outage  time.Duration
	halfway int

	mu       sync.Mutex
	random   *rand.Rand
	upAgain  time.Time
	failures int
	answered map[string]int // how often each turn of each conversation has been given whole
	whole    meter.Money    // what those cost
}

func (w *weather) reply(r modeltest.Request) modeltest.Reply {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.answered) == w.halfway && w.upAgain.IsZero() {
		w.upAgain = time.Now().Add(w.outage)
	}
	if time.Now().Before(w.upAgain) {
		return modeltest.Reply{Status: 503}
	}
	if w.random.IntN(5) == 0 {
		kinds := []modeltest.Reply{
			{Text: "half", Cut: true},
			{Drop: true},
			{Status: 529},
			{Text: "half", Stall: true},
			{Status: 429, Header: map[string]string{"Retry-After": "1"}},
			{Early: true, Error: "Overloaded"},
		}
		w.failures++
		return kinds[(w.failures-1)%len(kinds)]
	}
	// claude first tells of the earlier jobs' commits. Nothing may tell of another job after this one.
	named := strings.Split(r.Prompt(), "Make the file ")
	job := strings.Fields(named[len(named)-1])[0]
	reply, reviews := modeltest.Say("Done."), slices.Contains(r.Tools, "StructuredOutput")
	if reviews {
		reply = modeltest.Reply{Fields: map[string]any{"approved": true, "findings": "None."}}
	} else if len(r.ToolResults) == 0 {
		reply = modeltest.Bash("echo made >> " + job)
	}
	reply.Usage = &meter.Usage{Input: 3000, Output: 200}
	w.answered[fmt.Sprint(job, reviews, len(r.ToolResults))]++
	w.whole += meter.BuiltinPrices().Price(r.Model, *reply.Usage, time.Now()).USD
	return reply
}

// REIN_SEED chooses other weather, and REIN_OUTAGE the length of the outage.
func TestANightSurvivesAStorm(t *testing.T) {
	t.Parallel()
	jobs := testkit.Size(20, 4)
	seed, _ := strconv.ParseUint(os.Getenv("REIN_SEED"), 10, 64)
	w := &weather{outage: 5 * time.Second, halfway: 3 * jobs / 2, random: rand.New(rand.NewPCG(seed, 17)), answered: map[string]int{}}
	if outage, err := time.ParseDuration(os.Getenv("REIN_OUTAGE")); err == nil {
		w.outage = outage
	}
	server := modeltest.Choose(t, w.reply)
	p := newProject(t, map[string]string{"rein.yaml": "silence: 30s\ntest: echo 1..1; echo ok 1 it runs"}).with(server.ClaudeEnv(t)).inGit()

	done, bill := p.rein(0, "run", "night-shift", "--input", fmt.Sprintf("jobs=seq -f 'Make the file job%%g now.' %d", jobs)), server.Bill().USD
	t.Logf("%d requests, %d of them failed at random; billed %s, counted %s, of which %s is estimated",
		len(server.Requests()), w.failures, bill, done.Spend.USD, done.Spend.EstimatedUSD)
	for job := range jobs {
		if made := p.git("show", fmt.Sprintf("%s:job%d", done.Branch, job+1)); made != "made" {
			t.Errorf("job %d left %q", job+1, made)
		}
	}
	for turn, times := range w.answered {
		if times > 1 {
			t.Errorf("the turn %s was paid for %d times", turn, times)
		}
	}
	if counted := done.Spend.USD; w.failures == 0 || bill > counted || counted > 10*meter.Dollar || counted-done.Spend.EstimatedUSD != w.whole {
		t.Errorf("the whole replies cost %s", w.whole)
	}
}
