package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"rein/internal/meter"
	"rein/internal/provider/modeltest"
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
	model  *modeltest.Server
	ledger string
}

var workName = regexp.MustCompile(`(WORK|REVIEW) (\S+#\d+)\.`)

func newVictim(t *testing.T, flow string) *victim {
	v := &victim{ledger: filepath.Join(t.TempDir(), "ledger")}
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
	v.project = newProject(t, map[string]string{"flows/f/flow.yaml": flow, "flows/inner/flow.yaml": innerFlow})
	v.with(v.model.Env(t), "LEDGER="+v.ledger, "REIN_PROVIDER=anthropic")
	return v
}

func (v *victim) worked() []string {
	content, _ := os.ReadFile(v.ledger)
	return strings.Fields(string(content))
}

// damage is what kills have done. All but the first must stay at zero.
type damage struct {
	kills, differing, repeated, capsPassed int
}

// torment kills a run again and again until it has finished, raising its cap when that is used up.
func (v *victim) torment(random *rand.Rand, span time.Duration, d *damage) (end report) {
	finishedAt := map[string]int{} // how long the ledger was when each piece of work was first on record as done
	maxCost := meter.Dollar / 100 * meter.Money(2+random.IntN(30))
	for args, patience := []string{"run", "f"}, span/3; end.Status != "ok"; patience += span / 16 {
		process := v.start(append(args, "--max-cost", maxCost.Decimal())...)
		time.Sleep(time.Duration(random.Int64N(int64(patience))))
		process.kill()
		was := len(end.Passes)
		if end = v.start("show", "last").wait(); end.ID == "" {
			continue // it was killed before it had recorded anything
		}
		args = []string{"resume", end.ID}
		if v.model.Bill().USD > maxCost || end.Spend.USD > maxCost {
			d.capsPassed++
		}
		switch end.Status {
		case "interrupted":
			if len(end.Passes) > was { // else it was killed before it had taken the run up
				d.kills++
			}
		case "over_budget":
			maxCost += meter.Dollar / 20
		case "ok":
		default:
			v.t.Fatalf("after a kill the run is %s: %s", end.Status, end.Message)
		}
		v.noteFinished(finishedAt, end)
	}
	for i, work := range v.worked() {
		if at, finished := finishedAt[work]; finished && i >= at {
			d.repeated++
		}
	}
	return end
}

func (v *victim) noteFinished(finishedAt map[string]int, r report) {
	length := len(v.worked())
	for _, p := range r.Passes {
		work := fmt.Sprintf("%s#%d", p.Path, p.Round)
		finished := p.Outcome == "ok" || p.Outcome == "redo" || p.Cause == "command failed"
		if _, seen := finishedAt[work]; !seen && finished && p.Phase == "do" {
			finishedAt[work] = length
		}
	}
}

func TestKillsAtRandomPointsChangeNothing(t *testing.T) {
	t.Parallel()
	seed, wanted := setting("REIN_SEED", 1), setting("REIN_KILLS", 30)
	var total damage
	flows := 0
	for ; total.kills < wanted && !t.Failed(); flows++ {
		t.Run(fmt.Sprint("flow ", flows), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), uint64(flows)))
			flow, began := randomFlow(random), time.Now()
			want := newVictim(t, flow).rein(0, "run", "f")
			if got := newVictim(t, flow).torment(random, time.Since(began), &total); got.Result != want.Result {
				total.differing++
				t.Errorf("the result is\n%s\nand not\n%s", got.Result, want.Result)
			}
			if total != (damage{kills: total.kills}) {
				t.Errorf("%+v, with\n%s", total, flow)
			}
		})
	}
	fmt.Printf("seed %d: %d kills over %d flows: %d results differ, %d finished steps repeated, %d caps passed\n",
		seed, total.kills, flows, total.differing, total.repeated, total.capsPassed)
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
