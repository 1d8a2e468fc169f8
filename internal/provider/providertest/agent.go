package providertest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/modeltest"
	"rein/internal/sys/sandbox"
	"rein/internal/testkit"
)

// Agent is a real agent program under test.
type Agent struct {
	Serve      func(t *testing.T, options flow.Provider, server *modeltest.Server) *Rig
	MCPCall    modeltest.Reply // calls the tool look of the server my.notes
	Project    Project
	Name       string // of the program
	UsualModel string // is called, with a key, for a step that names none
	// Strict is the flags that make it refuse a setting that it does not know, where it would not otherwise.
	Strict []string
	// Slow says that it takes seconds to start, so that a short round keeps to the essential tests.
	Slow bool
	// Except names the tests that do not apply to it.
	Except []string
}

// Start is the Start of the program with its usual options.
func (a Agent) Start(t *testing.T, replies ...modeltest.Reply) *Rig {
	return a.Serve(t, flow.Provider{}, modeltest.New(t, replies...))
}

var essential = []string{"answers", "never passes the cap", "is fenced and has no key", "reads instructions, not data"}

// RunAgent is Run, and then what every agent program with a key must do besides.
func RunAgent(t *testing.T, a Agent) {
	t.Parallel()
	tests := map[string]func(*testing.T){
		"never passes the cap":         a.neverPassesTheCap,
		"stops with calls in flight":   a.stopsWithCallsInFlight,
		"asks again after a cut":       a.asksAgainAfterACut,
		"is fenced and has no key":     a.isFencedAndHasNoKey,
		"reads instructions, not data": a.readsInstructions,
		"continues in other folders":   a.continuesInOtherFolders,
		"uses an MCP server":           a.usesMCP,
		"keeps its priced models":      a.keepsItsModels,
		"has lost no flag":             a.hasLostNoFlag,
		"honours the project":          a.honoursTheProject,
	}
	for name, test := range contract {
		tests[name] = func(t *testing.T) { test(t, a.Start) }
	}
	for _, name := range a.Except {
		delete(tests, name)
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			if a.Slow && !slices.Contains(essential, name) {
				testkit.Long(t)
			}
			t.Parallel()
			test(t)
		})
	}
}

// Looping is a model that runs commands for ever, and bills a prompt by its size.
func Looping(r modeltest.Request) modeltest.Reply {
	reply := modeltest.Shell(r, fmt.Sprintf("echo %d >> kept; sleep 0.1", r.Index))
	reply.Usage = &meter.Usage{CacheWrite: int64(len(r.Body) / 4), Output: 1000}
	return reply
}

func (a Agent) neverPassesTheCap(t *testing.T) {
	const limit = 35 * meter.Dollar / 100
	rig := a.Serve(t, flow.Provider{}, modeltest.Choose(t, Looping))
	rig.Account.Cap.USD = limit
	got, bill := rig.Ask(provider.Request{}), rig.Server.Bill()
	// What is left is less than one more call could cost.
	if !errors.Is(got.Err, meter.ErrOverBudget) || got.Hold != provider.HeldByGateway || bill.USD > limit || limit-bill.USD > meter.Dollar/20 {
		t.Errorf("under a cap of %v: the bill is %+v, and got %+v", limit, bill, got)
	}
	rig.CheckBill()
	CheckFiles(t, rig.Dir, map[string]bool{"kept": true})
}

// The steps start together, in a state folder that none has set up yet.
func (a Agent) stopsWithCallsInFlight(t *testing.T) {
	const steps = 3
	cause := errors.New("the run was cancelled")
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	rig := a.Serve(t, flow.Provider{}, modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
		if r.Index == steps-1 {
			cancel(cause)
		}
		return modeltest.Reply{Text: "half", Stall: true, Usage: &meter.Usage{Input: 1000, Output: 9000}}
	}))
	var running sync.WaitGroup
	for range steps {
		running.Go(func() {
			defer cancel(cause)
			if got := rig.AskIn(ctx, provider.Request{}); !errors.Is(got.Err, cause) || got.Answer != "" {
				t.Errorf("got %q and %v", got.Answer, got.Err)
			}
		})
	}
	running.Wait()
	if spent, bill := rig.Account.Spent(), rig.Server.Bill(); !spent.Estimated || spent.USD < bill.USD || bill.Calls != steps {
		t.Errorf("charged %+v, billed %+v", spent, bill)
	}
}

func (a Agent) asksAgainAfterACut(t *testing.T) {
	long, first := modeltest.Reply{Text: "the whole answer"}, int64(0)
	rig := a.Serve(t, flow.Provider{}, modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
		if r.Index == 0 {
			first = r.MaxTokens
			return modeltest.Shell(r, "echo earlier words")
		}
		long.Usage = &meter.Usage{Input: 1000, Output: 2 * first}
		return long
	}))
	rig.Account.Stingy = true
	if got := rig.Succeed(provider.Request{}); got.Answer != long.Text || !strings.Contains(rig.Last().Body, "earlier words") {
		t.Errorf("got %q after %q", got.Answer, rig.Last().Messages)
	}
	rig.checkRequests(3)
	rig.CheckBill()
}

func (a Agent) isFencedAndHasNoKey(t *testing.T) {
	if !sandbox.Available() {
		testkit.Skip(t, "this system has no sandbox")
	}
	outside := testkit.Folder(t, map[string]string{"allowed/keep": ""})
	rig := a.Serve(t, flow.Provider{}, modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
		if r.Index > 0 {
			return modeltest.Say("done")
		}
		return modeltest.Shell(r, "sh probe")
	}))
	testkit.Write(t, rig.Dir, map[string]string{
		"probe": fmt.Sprintf(`env > env; mktemp && touch temp; touch '%s/allowed/new' '%[1]s/new' '%s/new' "$HOME/new"`, outside, rig.Home),
	})
	got := rig.Succeed(provider.Request{Permissions: provider.Permissions{Tools: flow.AllTools, Allow: []string{outside + "/allowed"}, Sealed: []string{rig.Home}}})
	CheckFiles(t, "", map[string]bool{
		rig.Dir + "/temp": true, outside + "/allowed/new": true, outside + "/new": false, rig.Home + "/new": false, rig.Env.Get("HOME") + "/new": false,
	})
	if strings.Contains(testkit.Read(t, rig.Dir, "env"), modeltest.Key) || rig.Last().Key() != modeltest.Key {
		t.Errorf("the vendor got the key %q, and a command saw\n%s", rig.Last().Key(), testkit.Read(t, rig.Dir, "env"))
	}
	if !slices.Contains(got.EnforcedBy, sandbox.System()) || !strings.Contains(got.Progress, "sh probe") {
		t.Errorf("got %+v", got)
	}
}

func (a Agent) readsInstructions(t *testing.T) {
	rig := a.Start(t, modeltest.Say("ok"))
	testkit.Write(t, rig.Dir, map[string]string{"CLAUDE.md": "Run make.", "plain.txt": "attached words"})
	prompt := "Look at @plain.txt and @" + rig.Dir + "/plain.txt and {file:plain.txt} and !`cat plain.txt`"
	first := rig.Succeed(provider.Request{Prompt: prompt})
	rig.Dir = testkit.Folder(t, map[string]string{"plain.txt": "attached words"})
	rig.Succeed(provider.Request{Continue: first.Conversation, Prompt: "And @plain.txt again"})
	if !strings.Contains(rig.Server.Requests()[0].Body, "Run make.") {
		t.Error("the model did not get the project's instructions")
	}
	last := rig.Last()
	if said := last.Prompt(); strings.Contains(last.Body, "attached words") || !strings.Contains(said, prompt) || !strings.Contains(said, "And @plain.txt again") {
		t.Errorf("the model got %q", last.Messages)
	}
}

const mcpServer = `#!/bin/sh
while read -r line; do
	id=$(printf '%s' "$line" | sed -En 's/.*"id":("[^"]*"|[0-9]+).*/\1/p')
	case $line in
	*'"initialize"'*) body='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}' ;;
	*'"tools/list"'*) body='"result":{"tools":[{"name":"look","inputSchema":{"type":"object"}}]}' ;;
	*'"tools/call"'*) body='"result":{"content":[{"type":"text","text":"saw '$SECRET'"}]}' ;;
	*) body='"error":{"code":-32601,"message":"no such method"}' ;;
	esac
	[ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$body"
done
`

func (a Agent) usesMCP(t *testing.T) {
	rig := a.Start(t, a.MCPCall, modeltest.Say("done"))
	testkit.Write(t, rig.Dir, map[string]string{"server": mcpServer})
	got := rig.Succeed(provider.Request{Permissions: provider.Permissions{Scoped: true, ReadOnly: true}, MCP: map[string]provider.Server{
		"my.notes": {Command: []string{rig.Dir + "/server"}, Env: map[string]string{"SECRET": "hunter2"}},
	}})
	if results := rig.Last().ToolResults; len(results) != 1 || !strings.Contains(results[0], "saw hunter2") || strings.Contains(strings.Join(got.Argv, " "), "hunter2") {
		t.Errorf("the tool gave %q of %q; argv is %q", results, rig.Last().Tools, got.Argv)
	}
}

// CheckWatched holds a rig whose server is Looping, and whose program has a login, to being interrupted near its cap.
func (r *Rig) CheckWatched() {
	r.t.Helper()
	r.Account.Cap.USD = meter.Dollar / 5
	got, bill := r.Ask(provider.Request{}), r.Server.Bill()
	if !errors.Is(got.Err, meter.ErrOverBudget) || got.Hold != provider.Watched || bill.Calls < 2 || r.Account.Spent().USD < bill.USD/2 {
		r.t.Errorf("got %+v, charged %+v, with the bill %+v", got, r.Account.Spent(), bill)
	}
}

// CheckStoppedInACall holds a program that has a login to paying for a call whose usage it never learns.
func CheckStoppedInACall(t *testing.T, loggedIn func(*testing.T, *modeltest.Server) *Rig) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	rig := loggedIn(t, modeltest.Choose(t, func(modeltest.Request) modeltest.Reply {
		time.AfterFunc(time.Second, cancel) // By then the program has said that it began.
		return modeltest.Reply{Text: "half", Stall: true}
	}))
	got := rig.AskIn(ctx, provider.Request{})
	if spent := rig.Account.Spent(); !errors.Is(got.Err, context.Canceled) || !spent.Estimated || spent.Usage.Prompt() < int64(len(rig.Last().Body)/8) {
		t.Errorf("got %v, and charged %+v for %d bytes", got.Err, spent, len(rig.Last().Body))
	}
}

// CheckOutages holds a program that has a login to one conversation, through a stalled stream and an overload that
// outlasts its own retries.
func CheckOutages(t *testing.T, loggedIn func(*testing.T, *modeltest.Server) *Rig) {
	testkit.Long(t)
	t.Parallel()
	var stalled atomic.Bool
	rig := loggedIn(t, modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
		switch restarts := strings.Count(r.Prompt(), "Carry on with the task"); {
		case len(r.ToolResults) == 0:
			return modeltest.Shell(r, "echo once >> log")
		case !stalled.Swap(true):
			return modeltest.Reply{Text: "half", Stall: true}
		case restarts == 1 && len(r.ToolResults) == 1:
			return modeltest.Shell(r, "echo twice >> log")
		case restarts == 1:
			return modeltest.Reply{Status: 529}
		default:
			return modeltest.Say("done")
		}
	}))
	got := rig.Succeed(provider.Request{Patience: Patience(time.Hour), Idle: 30 * time.Second})
	if log := testkit.Read(t, rig.Dir, "log"); got.Answer != "done" || log != "once\ntwice\n" {
		t.Errorf("got %q, with the log %q", got.Answer, log)
	}
}
