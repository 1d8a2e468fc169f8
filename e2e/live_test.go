//go:build live

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"rein/internal/meter"
)

// TestLive runs flows against a real inference server, over each protocol that it speaks. It tests the wire, so it asks
// nothing of the model but to answer.
func TestLive(t *testing.T) {
	server := startLlama(t)
	for _, protocol := range []struct{ name, provider string }{{"chat", "openai"}, {"messages", "anthropic"}, {"responses", "codex"}} {
		for _, test := range []struct {
			name string
			run  func(*live)
		}{
			{"plain", (*live).plain},
			{"typed", (*live).typed},
			{"streaming", (*live).streaming},
			{"cap", (*live).capped},
			{"overflow", (*live).overflow},
			{"restart", (*live).restart},
		} {
			t.Run(protocol.name+"-"+test.name, func(t *testing.T) {
				test.run(&live{T: t, server: server, provider: protocol.provider, before: server.counted(t)})
			})
		}
	}
}

type live struct {
	*testing.T
	server   *llama
	provider string
	before   tokens
}

const (
	shortAnswer = `ask: "What is the capital of France?", tools: [], timeout: 20m`
	longAnswer  = `ask: "Write a numbered list of 3 fruits.", tools: [], timeout: 20m`
)

func (l *live) start(flow string) (*project, *process) {
	p := l.server.project(l.T, l.provider, flow)
	return p, p.start("run", "./f")
}

// finish waits for a run, and returns its report and the tokens that it counted.
func (l *live) finish(run *process, status string) (report, tokens) {
	l.Helper()
	r := run.wait()
	if r.Status != status {
		l.Fatalf("the run ended %q, not %q: %s\n%s", r.Status, status, r.Error, r.stderr)
	}
	spend := gjson.GetBytes(run.stdout.Bytes(), "spend")
	return r, tokens{spend.Get("input_tokens").Int(), spend.Get("output_tokens").Int()}
}

// finishExactly is finish for a run whose counts and cost must be the server's.
func (l *live) finishExactly(run *process, status string) report {
	l.Helper()
	r, counted := l.finish(run, status)
	served := l.server.counted(l.T).minus(l.before)
	l.Logf("rein counted %+v in %d calls, and the server %+v; the result is %q", counted, r.Spend.Calls, served, r.Result)
	if counted != served || r.Spend.Estimated || r.Spend.USD != meter.Money(served.in+served.out)*meter.Dollar/1e6 {
		l.Errorf("rein charged %+v", r.Spend)
	}
	return r
}

// plain asks twice, so that most of the second prompt comes from the server's cache.
func (l *live) plain() {
	_, run := l.start("steps: [{" + shortAnswer + "}, {needs: [], " + shortAnswer + "}]")
	if r := l.finishExactly(run, "ok"); strings.TrimSpace(r.Result) == "" || r.Spend.Calls != 2 {
		l.Errorf("%d calls gave %q", r.Spend.Calls, r.Result)
	}
}

// typed passes if the server holds the model to the schema. It does so only in Chat Completions; elsewhere the model is
// left to its wit, and an answer that does not fit must fail the step.
func (l *live) typed() {
	_, run := l.start("steps: [{id: a, output: {city: [Paris, Rome]}, " + shortAnswer + "}, {run: 'printf %s {{ a.city }}'}]")
	r := run.wait()
	if l.provider != "openai" && r.Cause == "bad output" {
		l.Log("the server ignored the schema, and rein refused the answer")
		l.finishExactly(run, "failed")
	} else if r = l.finishExactly(run, "ok"); !slices.Contains([]string{"Paris", "Rome"}, r.Result) {
		l.Errorf("the field is %q", r.Result)
	}
}

// saidSoFar is what a run has so far recorded of its steps' words.
func saidSoFar(p *project) (text string) {
	logs, _ := filepath.Glob(filepath.Join(p.home, "runs", "*", "*", "*.log"))
	for _, log := range logs {
		content, _ := os.ReadFile(log) // it may have just been renamed
		text += string(content)
	}
	return text
}

func hasWrittenALine(slot gjson.Result) bool { return slot.Get("next_token.0.has_new_line").Bool() }

func (l *live) streaming() {
	p, run := l.start("steps: [{" + longAnswer + "}]")
	l.server.await(l.T, "it has written a line", hasWrittenALine)
	l.server.pause(l.T, func() {
		if l.provider != "codex" { // which prints only whole messages
			until(l.T, "rein has the start of the answer", func() bool { return saidSoFar(p) != "" })
		}
	})
	start := saidSoFar(p)
	if r := l.finishExactly(run, "ok"); !strings.Contains(saidSoFar(p), strings.TrimSpace(r.Result)) {
		l.Errorf("the answer is %q, and along the way it said %q and then %q", r.Result, start, saidSoFar(p))
	}
}

func (l *live) capped() {
	limit := "0.0015"
	if l.provider == "codex" {
		limit = "0.0058" // Its requests are longer.
	}
	_, run := l.start("max_cost: " + limit + "\nsteps: [{each: 1..100, workers: 2, " + shortAnswer + "}]")
	most, _ := meter.ParseMoney(limit)
	if r := l.finishExactly(run, "over_budget"); r.Spend.USD > most || r.Spend.Calls == 0 {
		l.Errorf("it spent %+v of $%s", r.Spend, limit)
	}
}

func (l *live) overflow() {
	_, run := l.start("steps: [{tools: [], ask: Add " + strings.Repeat("1", liveWindow) + "}]") // Each digit is a token.
	if r := l.finishExactly(run, "failed"); r.Spend.USD != 0 || r.Spend.Calls != 1 || !strings.Contains(r.Message, "context") {
		l.Errorf("after %+v it said: %s", r.Spend, r.Message)
	}
}

// restart kills the server in the middle of the second answer. With no retries, only waiting can save the run.
func (l *live) restart() {
	p, run := l.start("steps: [{" + shortAnswer + "}, {run: touch first}, {retries: 0, " + longAnswer + "}]")
	l.server.await(l.T, "it begins the second answer", func(slot gjson.Result) bool {
		_, unfinished := os.Stat(filepath.Join(p.dir, "first"))
		return unfinished == nil && hasWrittenALine(slot)
	})
	l.server.kill()
	l.server.start(l.T)
	r, counted := l.finish(run, "ok")
	// What the server had done of the lost reply is in no log, so rein may count more, if it says that it guessed.
	served := l.server.counted(l.T).minus(l.before)
	l.Logf("rein counted %+v in %d calls, and the server %+v", counted, r.Spend.Calls, served)
	if counted.in < served.in || counted.out < served.out || counted != served && !r.Spend.Estimated || r.Spend.Calls != 2 || r.Result == "" {
		l.Errorf("rein charged %+v for %q", r.Spend, r.Result)
	}
}
