package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"rein/internal/meter"
	"rein/internal/provider/modeltest"
	"rein/internal/testkit"
)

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
