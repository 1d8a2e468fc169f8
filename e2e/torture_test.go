//go:build unix

package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"rein/internal/meter"
	"rein/internal/provider/modeltest"
	"rein/internal/testkit"
)

// setting reads a number from the environment, for `make torture`.
func setting(name string, fallback int) int {
	n, _ := strconv.Atoi(os.Getenv(name))
	return cmp.Or(n, fallback)
}

// randomFlow has commands, agents, items, conditions, handled failures, sub-flows,
// appends and a send-back. Each piece of work writes its name to a ledger that rein cannot see.
func randomFlow(random *rand.Rand) string {
	const work = `echo "$REIN_STEP#{{ round }}" >> "$LEDGER"; cksum`
	const ask = `ask: "WORK %s#{{ round }}.", tools: [], model: mid`
	var flow strings.Builder
	flow.WriteString("steps:\n  - {id: s0, " + fmt.Sprintf(ask, "s0") + "}\n")
	edges, reviewed := []string{"s0"}, false
	for i := 1; i < 4+random.IntN(6); i++ {
		id := fmt.Sprint("s", i)
		needs := edges[random.IntN(len(edges))]
		leads := []string{id}
		var step string
		switch kind := random.IntN(9); {
		case kind == 0:
			step, leads = fmt.Sprintf("condition: %d > 4", random.IntN(10)), []string{id + ".true", id + ".false"}
		case kind == 1:
			step = "run: '" + work + "; exit 1'}\n  - {id: " + id + "r, needs: [" + id + ".failed], run: '" + work + "'"
			leads = []string{id + "r"}
		case kind == 2:
			step = fmt.Sprintf("each: 1..%d, workers: 3, run: '%s'", 1+random.IntN(5), work)
		case kind == 3:
			step = "each: 0..3, " + fmt.Sprintf(ask, id+"[{{ item }}]")
		case kind == 4:
			step = "flow: inner"
		case kind == 5 && !reviewed:
			// It alone follows the first step, so that its send-back races with nothing.
			reviewed = true
			step = fmt.Sprintf(ask, id) + "}\n  - {id: " + id + `v, ask: "REVIEW ` + id + `v#{{ round }}.", tools: [], on_redo: ` + id
			leads = []string{id + "v"}
		case kind == 6:
			step = "write: " + id + ".txt, append: true"
		case kind == 7:
			step = fmt.Sprintf(ask, id)
		default:
			step = "run: '" + work + "'"
		}
		fmt.Fprintf(&flow, "  - {id: %s, needs: [%s], %s}\n", id, needs, step)
		edges = append(edges, leads...)
	}
	var ends []string
	for _, edge := range edges {
		if !strings.Contains(edge, ".") {
			ends = append(ends, edge)
		}
	}
	return flow.String() + "  - {id: all, join: [" + strings.Join(ends, ", ") + "]}\n  - {run: 'cat; cat *.txt 2>/dev/null || true'}\n"
}

const innerFlow = `steps: [{run: 'echo "$REIN_STEP#1" >> "$LEDGER"; cksum'}, {run: 'echo "$REIN_STEP#1" >> "$LEDGER"; cksum'}]`

// victim is one run of a flow, with a model server that keeps its own bill.
type victim struct {
	*project
	model      *modeltest.Server
	ledger     string
	finishedAt map[string]int // how long the ledger was when each piece of work was first known to be done
	tally      *tally
}

var workName = regexp.MustCompile(`(WORK|REVIEW) (\S+#\d+)\.`)

func newVictim(t *testing.T, files map[string]string, total *tally) *victim {
	v := &victim{ledger: filepath.Join(t.TempDir(), "ledger"), finishedAt: map[string]int{}, tally: total}
	var appending sync.Mutex
	v.model = modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
		work := workName.FindStringSubmatch(r.Prompt())
		appending.Lock()
		if file, err := os.OpenFile(v.ledger, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
			fmt.Fprintln(file, work[2])
			file.Close()
		}
		appending.Unlock()
		time.Sleep(3 * time.Millisecond) // a model takes time, and some kills should fall in it
		reply := modeltest.Reply{Text: "did " + work[2], Usage: &meter.Usage{Input: 20, Output: 1000}}
		if work[1] == "REVIEW" && strings.HasSuffix(work[2], "#1") {
			reply.Text = "VERDICT: redo\nagain"
		}
		return reply
	})
	v.project = newProject(t, files)
	v.with(v.model.Env(t), "LEDGER="+v.ledger, "REIN_PROVIDER=anthropic")
	return v
}

func (v *victim) worked() []string {
	content, _ := os.ReadFile(v.ledger)
	return strings.Fields(string(content))
}

// killer runs rein, and may kill it. It returns the stage in which it did.
type killer func(args ...string) stage

// byTheClock kills after a random time, which grows so that the run gets on.
func (v *victim) byTheClock(random *rand.Rand, span time.Duration) killer {
	patience := span / 3
	return func(args ...string) stage {
		process := v.start(args...)
		time.Sleep(time.Duration(random.Int64N(int64(patience))))
		process.kill()
		patience += span / 16
		return scheduling
	}
}

// torment kills a run again and again until it has finished, raising its cap when that is used up.
func (v *victim) torment(random *rand.Rand, kill killer, args ...string) (end report) {
	maxCost := meter.Dollar / 100 * meter.Money(2+random.IntN(30))
	for end.Status != "ok" {
		landed, was := kill(append(args, "--max-cost", maxCost.Decimal())...), len(end.Passes)
		end = v.start("show", "last").wait()
		// A kill by the clock may come before rein has taken the run up, or after it has ended.
		if landed != scheduling || end.Status == "interrupted" && len(end.Passes) > was {
			v.tally.hit(landed)
		}
		if end.ID == "" {
			continue // it was killed before it had recorded anything
		}
		args = []string{"resume", end.ID}
		if bill := v.model.Bill().USD; bill > maxCost || end.Spend.USD > maxCost {
			v.harm(capPassed, "under a cap of %s, the bill is %s and the record has %s", maxCost, bill, end.Spend.USD)
		}
		switch end.Status {
		case "over_budget":
			maxCost += meter.Dollar / 20
		case "ok", "interrupted":
		default:
			v.harm(resultDiffers, "the run is %s: %s", end.Status, end.Message)
			v.t.FailNow()
		}
		v.noteFinished(end)
	}
	for i, work := range v.worked() {
		if at, finished := v.finishedAt[work]; finished && i >= at {
			v.harm(stepRepeated, "%s was done again: %v", work, v.worked())
		}
	}
	return end
}

func (v *victim) noteFinished(r report) {
	for _, p := range r.Passes {
		if p.Phase == "do" && (p.Outcome == "ok" || p.Outcome == "redo" || p.Cause == "command failed") {
			v.finished(fmt.Sprintf("%s#%d", p.Path, p.Round))
		}
	}
}

func (v *victim) finished(work string) {
	if _, seen := v.finishedAt[work]; !seen {
		v.finishedAt[work] = len(v.worked())
	}
}

func (v *victim) harm(kind harm, format string, args ...any) {
	v.t.Helper()
	v.tally.suffer(kind)
	v.t.Errorf("%s: "+format, append([]any{kind}, args...)...)
}

func (v *victim) wantSame(what string, want, got any) {
	v.t.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		v.harm(resultDiffers, "%s (-undisturbed +tormented):\n%s", what, diff)
	}
}

// tortureEngine tries a flow of many kinds of step, which leave the files alone.
func tortureEngine(t *testing.T, random *rand.Rand, total *tally) {
	files := map[string]string{"flows/f/flow.yaml": randomFlow(random), "flows/inner/flow.yaml": innerFlow}
	defer logOnFailure(t, files["flows/f/flow.yaml"])
	began := time.Now()
	want := newVictim(t, files, total).rein(0, "run", "f")
	span, v := time.Since(began), newVictim(t, files, total)
	v.wantSame("the result", want.Result, v.torment(random, v.byTheClock(random, span), "run", "f").Result)
}

func logOnFailure(t *testing.T, flow string) {
	if t.Failed() {
		t.Log(flow)
	}
}

// REIN_KILLS says how many kills, of which three in ten go to the engine's flows. REIN_SEED chooses other flows,
// and -run 'KillsAtRandom/files_7$' repeats one.
func TestKillsAtRandomPointsChangeNothing(t *testing.T) {
	t.Parallel()
	seed, wanted := setting("REIN_SEED", 1), setting("REIN_KILLS", 70)
	total, gitea := &tally{kills: map[stage]int{}, harms: map[harm]int{}}, newWatchedForge(t)
	series := func(name string, enough func(flows int) bool, try func(t *testing.T, n int, random *rand.Rand)) {
		var next atomic.Int64
		var workers sync.WaitGroup
		for range testkit.Size(runtime.GOMAXPROCS(0)+1, 1) {
			workers.Go(func() {
				for n := int(next.Add(1) - 1); n < 30+wanted && !enough(n); n = int(next.Add(1) - 1) {
					t.Run(fmt.Sprint(name, " ", n), func(t *testing.T) {
						total.begin()
						try(t, n, rand.New(rand.NewPCG(uint64(seed), uint64(n))))
					})
				}
			})
		}
		workers.Wait()
	}
	series("engine", func(int) bool { return total.landed(scheduling) >= wanted*3/10 },
		func(t *testing.T, _ int, random *rand.Rand) { tortureEngine(t, random, total) })
	series("files", func(n int) bool { return total.landed(stages...) >= wanted && (total.missed() == nil || n > 30) },
		func(t *testing.T, n int, random *rand.Rand) { tortureFiles(t, n, random, total, gitea) })

	fmt.Printf("seed %d: %s", seed, total)
	if missed := total.missed(); missed != nil {
		t.Errorf("no kill landed in %q", missed)
	}
}

func TestAProviderThatMisbehavesIsRetriedAndCharged(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]modeltest.Reply{
		"stalls": {Text: "never ends", Stall: true}, "cuts its stream": {Text: "half an ans", Cut: true}, "sends rubbish": {Rubbish: "<html>\x00\xff"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := modeltest.New(t, fault, modeltest.Say("whole"))
			p := newProject(t, map[string]string{"flows/f/flow.yaml": "steps: [{ask: Hello., timeout: 3}]"}).with(server.Env(t))
			done := p.rein(0, "run", "f", "--provider", "anthropic")
			attempts := 2
			if fault.Cut { // That is an outage, which uses no attempt.
				attempts = 1
			}
			if done.Result != "whole" || done.Spend.Calls != attempts || done.Spend.USD < server.Bill().USD {
				t.Errorf("the run gave %q for %+v; the server billed %s", done.Result, done.Spend, server.Bill().USD)
			}
		})
	}
}
