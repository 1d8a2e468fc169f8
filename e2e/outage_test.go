//go:build unix

package e2e

import (
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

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
