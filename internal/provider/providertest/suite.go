package providertest

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/modeltest"
)

// Start returns a provider whose model gives these replies, the last one repeating.
type Start func(t *testing.T, replies ...modeltest.Reply) *Rig

// Run holds a provider to the contract, as far as its capabilities reach.
func Run(t *testing.T, start Start) { RunExcept(t, start) }

// RunExcept is Run without the named tests.
func RunExcept(t *testing.T, start Start, except ...string) {
	for name, test := range contract {
		if !slices.Contains(except, name) {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, start)
			})
		}
	}
}

var contract = map[string]func(*testing.T, Start){
	"answers":                    answers,
	"charges what was billed":    chargesWhatWasBilled,
	"takes a long prompt":        takesALongPrompt,
	"does not start unfunded":    doesNotStartUnfunded,
	"sorts failures":             sortsFailures,
	"reports a usage limit":      reportsAUsageLimit,
	"fails on a broken reply":    failsOnABrokenReply,
	"outlasts an outage":         outlastsAnOutage,
	"gives up on silence":        givesUpOnSilence,
	"stops when cancelled":       stopsWhenCancelled,
	"gives the same fields":      givesTheSameFields,
	"takes seeds":                takesSeeds,
	"continues and charges once": continues,
}

func (r *Rig) metered() bool {
	status, err := r.Provider.Ready(r.t.Context())
	if err != nil || status.Hold == "" {
		r.t.Fatalf("not ready: %+v, %v", status, err)
	}
	return status.Hold != provider.Unmetered
}

func (r *Rig) checkRequests(want int) {
	r.t.Helper()
	if r.Server != nil && len(r.Server.Requests()) != want {
		r.t.Errorf("the server got %d requests, want %d", len(r.Server.Requests()), want)
	}
}

func answers(t *testing.T, start Start) {
	const prompt, text = "/context of \"ünï\" <b> $(id) `id`\n\\n and more", "Done: \"ünï\" <b> 🙂\n\nsecond line"
	rig := start(t, modeltest.Say(text))
	rig.metered()
	rig.checkRequests(0)
	got := rig.Succeed(provider.Request{Prompt: prompt})
	if got.Answer != text || got.Model != rig.Model || got.Hold == "" {
		t.Errorf("got %+v", got)
	}
	if rig.checkRequests(1); rig.Server != nil && !strings.Contains(rig.Last().Prompt(), prompt) {
		t.Errorf("the model was asked %q", rig.Last().Prompt())
	}
}

func chargesWhatWasBilled(t *testing.T, start Start) {
	usage := meter.Usage{Input: 1000, CacheWrite: 200, CacheRead: 3000, Output: 50}
	rig := start(t, modeltest.Reply{Text: "ok", Usage: &usage})
	rig.Succeed(provider.Request{})
	spent := rig.Account.Spent()
	switch {
	case !rig.metered():
		if !spent.Estimated || spent.USD == 0 {
			t.Errorf("charged %+v, want an estimate", spent)
		}
	case rig.Server != nil:
		rig.CheckBill()
	case spent.Usage != usage || spent.USD.Decimal() != "0.0033" || spent.Estimated || spent.Unpriced:
		t.Errorf("charged %+v", spent)
	}
}

func takesALongPrompt(t *testing.T, start Start) {
	// It is more than an argument list holds, and less than a context window.
	rig := start(t, modeltest.Reply{Text: "ok", Usage: &meter.Usage{Input: 1000, Output: 1}})
	prompt := strings.Repeat("0123456789 abcdefgh\n", 110_000) + "the end"
	if rig.LongestPrompt > 0 {
		rig.Fail(provider.Request{Prompt: prompt}, provider.Fatal)
		prompt = prompt[len(prompt)-rig.LongestPrompt:]
	}
	rig.Succeed(provider.Request{Prompt: prompt})
	if rig.Server != nil && !strings.Contains(rig.Last().Prompt(), prompt) {
		t.Errorf("%d bytes of %d arrived", len(rig.Last().Prompt()), len(prompt))
	}
}

func doesNotStartUnfunded(t *testing.T, start Start) {
	for _, limit := range []meter.Amount{{USD: 1}, {Tokens: 1}} {
		rig := start(t, modeltest.Say("ok"))
		rig.Account.Cap = limit
		if got := rig.Ask(provider.Request{}); !errors.Is(got.Err, meter.ErrOverBudget) || rig.Account.Spent().USD != 0 {
			t.Errorf("under %+v: got %+v", limit, got)
		}
		rig.checkRequests(0)
	}
}

func sortsFailures(t *testing.T, start Start) {
	for status, fault := range map[int]provider.Fault{401: provider.Fatal, 429: provider.Transient, 529: provider.Transient} {
		rig := start(t, modeltest.Reply{Status: status, Error: "not with " + modeltest.Key})
		if !rig.metered() {
			fault = provider.Transient // an exit code does not tell them apart
		}
		failure := rig.Fail(provider.Request{}, fault)
		if rig.Server != nil && strings.Contains(failure.Message, modeltest.Key) {
			t.Errorf("the key is in %q", failure.Message)
		}
		if spent := rig.Account.Spent(); spent.Usage.Output > 0 || rig.metered() && spent != (meter.Charge{}) {
			t.Errorf("status %d was charged %+v", status, spent)
		}
		rig.checkRequests(1)
	}
}

func reportsAUsageLimit(t *testing.T, start Start) {
	rig := start(t, modeltest.Reply{
		Status: 429, Error: "You have reached your specified API usage limits. You will regain access on 2031-01-01 at 00:00 UTC.",
	})
	if at := rig.Fail(provider.Request{}, provider.UsageLimit).ResetsAt; !at.Equal(time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC)) {
		t.Errorf("resets at %v", at)
	}
	rig.checkRequests(1)
}

func failsOnABrokenReply(t *testing.T, start Start) {
	for _, reply := range []modeltest.Reply{{Text: "half", Cut: true}, {Text: "half", Error: "Overloaded"}, {Rubbish: "<html>hello"}} {
		rig := start(t, reply)
		rig.Fail(provider.Request{}, provider.Transient)
		if rig.Server == nil || !rig.metered() {
			continue
		}
		if spent, billed := rig.Account.Spent(), rig.Server.Bill().USD > 0; (spent.USD > 0) != billed || spent.Estimated != billed {
			t.Errorf("%+v was charged %+v", reply, spent)
		}
	}
}

// Patience is that of a step which is alone, and tells nobody that it waits.
func Patience(limit time.Duration) *provider.Patience {
	return &provider.Patience{
		Vendors: new(provider.Vendors), Limit: limit,
		Waiting: func(provider.Outage) func() { return func() {} }, Pause: func() func() { return func() {} },
	}
}

func outlastsAnOutage(t *testing.T, start Start) {
	rig := start(t, modeltest.Reply{Status: 529}, modeltest.Reply{Text: "half", Cut: true}, modeltest.Reply{Drop: true}, modeltest.Say("whole"))
	if rig.Server == nil || !rig.metered() {
		return
	}
	got := rig.Succeed(provider.Request{Patience: Patience(time.Hour)})
	if got.Answer != "whole" {
		t.Errorf("got %q", got.Answer)
	}
	rig.checkRequests(4)
	if got.Hold != provider.Watched { // A program that is only watched may be started again, and is then told to carry on.
		rig.checkHistory("", "user: Do the task.")
	}
	if spent, bill := rig.Account.Spent(), rig.Server.Bill(); spent.USD < bill.USD || !spent.Estimated {
		t.Errorf("charged %+v, billed %+v", spent, bill)
	}
}

func givesUpOnSilence(t *testing.T, start Start) {
	start(t, modeltest.Reply{Text: "half", Stall: true}).Fail(provider.Request{Idle: time.Second}, provider.Silent)
}

func stopsWhenCancelled(t *testing.T, start Start) {
	cause := errors.New("the step's time is up")
	ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, cause)
	defer cancel()
	if got := start(t, modeltest.Reply{Silent: true}).AskIn(ctx, provider.Request{}); !errors.Is(got.Err, cause) || got.Answer != "" {
		t.Errorf("got %+v", got)
	}
}

func givesTheSameFields(t *testing.T, start Start) {
	fields := []flow.Field{
		{Name: "risk", Type: flow.FieldChoice, Choices: []string{"low", "high"}},
		{Name: "areas", Type: flow.FieldList},
		{Name: "count", Type: flow.FieldNumber},
		{Name: "safe", Type: flow.FieldBool},
		{Name: "plan", Type: flow.FieldJSON},
		{Name: "word", Type: flow.FieldJSON, Optional: true},
		{Name: "note", Type: flow.FieldText, Optional: true},
	}
	value := map[string]any{
		"risk": "high", "areas": []any{"a"}, "count": 2.0, "safe": false, "plan": map[string]any{"steps": []any{1.0, nil}}, "word": "12",
	}
	answer := start(t, modeltest.Reply{Fields: value}).Succeed(provider.Request{Fields: fields}).Answer
	got, err := flow.ParseFields(fields, answer)
	value["note"] = nil
	if diff := cmp.Diff(value, got); diff != "" || err != nil {
		t.Errorf("%s: %v\n%s", answer, err, diff)
	}
}

// checkHistory wants the model to have been given these turns and no others.
func (r *Rig) checkHistory(system string, turns ...string) {
	r.t.Helper()
	if r.Server == nil {
		return
	}
	last := r.Last()
	last.Messages = slices.DeleteFunc(slices.Clone(last.Messages), func(m modeltest.Message) bool { // a program's own preamble
		return strings.HasSuffix(m.Text, "</environment_context>") || strings.HasSuffix(m.Text, "</session_context>")
	})
	same := slices.EqualFunc(last.Messages, turns, func(m modeltest.Message, turn string) bool {
		role, text, _ := strings.Cut(turn, ": ")
		return m.Role == role && strings.Contains(m.Text, text)
	})
	if !same || !strings.Contains(last.System, system) {
		r.t.Errorf("the model got %q, want %q; the system prompt has %q: %v", last.Messages, turns, system, strings.Contains(last.System, system))
	}
}

var seed = []provider.Message{{Role: "system", Text: "Be terse."}, {Role: "user", Text: "one?"}, {Role: "assistant", Text: "one."}}

func takesSeeds(t *testing.T, start Start) {
	rig := start(t, modeltest.Say("ok"))
	if !rig.Provider.Capabilities().Seed {
		return
	}
	first := rig.Succeed(provider.Request{Seed: seed, Prompt: "two?"})
	rig.checkHistory("Be terse.", "user: one?", "assistant: one.", "user: two?")
	rig.checkRequests(1)
	if rig.Provider.Capabilities().Continues {
		rig.Succeed(provider.Request{Continue: first.Conversation, Prompt: "three?"})
		rig.checkHistory("Be terse.", "user: one?", "assistant: one.", "user: two?", "assistant: ok", "user: three?")
	}
}

func continues(t *testing.T, start Start) {
	rig := start(t,
		modeltest.Reply{Text: "first", Usage: &meter.Usage{Input: 900, Output: 100}},
		modeltest.Reply{Text: "later", Usage: &meter.Usage{Input: 700, Output: 100}})
	if !rig.Provider.Capabilities().Continues {
		return
	}
	first := rig.Succeed(provider.Request{Prompt: "begin"})
	for i, prompt := range []string{"go left", "go right"} {
		rig.Succeed(provider.Request{Continue: first.Conversation, Prompt: prompt})
		rig.checkHistory("", "user: begin", "assistant: first", "user: "+prompt)
		if got, want := rig.Account.Spent().Amount().Tokens, int64(1800+800*i); got != want {
			t.Errorf("charged %d tokens, want %d", got, want)
		}
	}
}
