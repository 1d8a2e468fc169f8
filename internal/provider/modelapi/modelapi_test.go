package modelapi_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/modelapi"
	"rein/internal/provider/modeltest"
	"rein/internal/provider/providertest"
	"rein/internal/testkit"
)

func forEach(t *testing.T, test func(t *testing.T, start providertest.Start)) {
	t.Parallel()
	for name, build := range map[string]func(provider.Config) provider.Provider{
		"anthropic": modelapi.NewAnthropic, "api": modelapi.NewAPI, "openai": modelapi.NewOpenAI,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, func(t *testing.T, replies ...modeltest.Reply) *providertest.Rig {
				server := modeltest.New(t, replies...)
				env := append(server.Env(t), "API_KEY="+modeltest.Key, "API_URL="+server.URL+"/custom/messages")
				return providertest.NewRig(t, build, flow.Provider{}, server, env)
			})
		})
	}
}

func TestConformance(t *testing.T) { forEach(t, providertest.Run) }

func TestOptionsReachTheServer(t *testing.T) {
	forEach(t, func(t *testing.T, start providertest.Start) {
		rig := start(t, modeltest.Reply{Text: "ok", Model: "claude-haiku-4-5"})
		got := rig.Succeed(provider.Request{Model: "gpt-6-luna", Effort: "high", Temperature: new(0.0)})
		r := rig.Last()
		if r.Model != "gpt-6-luna" || r.Effort != "high" || r.Temperature == nil || !r.Stream || r.MaxTokens == 0 || r.Key() != modeltest.Key {
			t.Errorf("the server got %+v", r)
		}
		if got.Model != "claude-haiku-4-5" || got.Progress != "ok\n" {
			t.Errorf("got %+v", got)
		}
		rig.CheckBill()
	})
}

func TestACutReplyIsNoSuccess(t *testing.T) {
	forEach(t, func(t *testing.T, start providertest.Start) {
		endless := modeltest.Say(strings.Repeat("word ", 20_000))
		start(t, endless).Fail(provider.Request{}, provider.Fatal, "max_tokens")

		rig := start(t, endless)
		rig.Account.Cap.USD = meter.Dollar / 50
		if got := rig.Ask(provider.Request{}); !errors.Is(got.Err, meter.ErrOverBudget) || got.Answer != "" {
			t.Errorf("got %v", got.Err)
		}
		if bill := rig.Server.Bill().USD; bill > rig.Account.Cap.USD || bill < rig.Account.Cap.USD*9/10 {
			t.Errorf("the bill is %s under a cap of %s", bill, rig.Account.Cap.USD)
		}
		rig.CheckBill()
	})
}

func TestAReplyThatALoweredLimitCutIsAskedForAgain(t *testing.T) {
	forEach(t, func(t *testing.T, start providertest.Start) {
		long := modeltest.Reply{Text: "the whole answer", Usage: &meter.Usage{Input: 10, Output: 3000}}
		rig := start(t, long)
		rig.Account.Stingy = true
		if got := rig.Succeed(provider.Request{}); got.Answer != long.Text || rig.Server.Bill().Calls != 2 {
			t.Errorf("got %q for %+v", got.Answer, rig.Server.Bill())
		}
		rig.CheckBill()
	})
}

func TestAPromptIsReservedForWhereTheCacheIsFree(t *testing.T) {
	forEach(t, func(t *testing.T, start providertest.Start) {
		table := testkit.Folder(t, map[string]string{
			"prices.yaml": "models: {m: {input: 100, cache_write_5m: 0, cache_write_1h: 0, cache_read: 0, output: 1}}",
		})
		prices, err := meter.LoadPrices(table + "/prices.yaml")
		if err != nil {
			t.Fatal(err)
		}
		rig := start(t, modeltest.Say("ok"))
		rig.Account.Prices, rig.Account.Cap.USD = prices, meter.Dollar/10
		got := rig.Ask(provider.Request{Model: "m", Prompt: strings.Repeat("word ", 2000)})
		if !errors.Is(got.Err, meter.ErrOverBudget) || len(rig.Server.Requests()) > 0 {
			t.Errorf("got %v, for %s under a cap of $0.10", got.Err, rig.Account.Spent().USD)
		}
	})
}

func TestAReplyThatNeverEndsIsChargedNoLessThanItsBill(t *testing.T) {
	forEach(t, func(t *testing.T, start providertest.Start) {
		for _, reply := range []modeltest.Reply{{Cut: true}, {Error: "Overloaded"}} {
			reply.Text, reply.Usage = "half", &meter.Usage{Input: 50, Output: 4000} // nearly all hidden reasoning
			rig := start(t, reply)
			rig.Fail(provider.Request{}, provider.Transient)
			if spent := rig.Account.Spent(); !spent.Estimated || spent.USD < rig.Account.Meter().Price(rig.Model, *reply.Usage).USD {
				t.Errorf("%+v was charged %+v", reply, spent)
			}
		}
	})
}

func TestARequestWithNoAnswerIsChargedOnlyItsPrompt(t *testing.T) {
	forEach(t, func(t *testing.T, start providertest.Start) {
		for _, reply := range []modeltest.Reply{{Drop: true}, {Status: 504}, {Status: 524}} {
			rig := start(t, reply)
			rig.Fail(provider.Request{Prompt: "12345678"}, provider.Transient)
			if spent := rig.Account.Spent(); !spent.Estimated || spent.Usage != (meter.Usage{Input: 2}) {
				t.Errorf("%+v was charged %+v", reply, spent)
			}
		}
	})
}

func TestAPlainBodyWithNoUsageIsEstimated(t *testing.T) {
	forEach(t, func(t *testing.T, start providertest.Start) {
		rig := start(t, modeltest.Reply{Text: "12345678", Whole: true, NoUsage: true})
		got := rig.Succeed(provider.Request{Prompt: "1234", Model: "local"})
		if spent := rig.Account.Spent(); got.Answer != "12345678" || !spent.Estimated || !spent.Unpriced || spent.Usage != (meter.Usage{Input: 1, Output: 2}) {
			t.Errorf("got %q for %+v", got.Answer, spent)
		}
	})
}

func TestRetryAfter(t *testing.T) {
	forEach(t, func(t *testing.T, start providertest.Start) {
		for value, want := range map[string]time.Duration{"7": 7 * time.Second, "-1": time.Minute, "NaN": time.Minute, "Mon, 02 Jan 2006 15:04:05 GMT": 1} {
			rig := start(t, modeltest.Reply{Status: 429, Header: map[string]string{"Retry-After": value}})
			if got := rig.Fail(provider.Request{}, provider.Transient).RetryAfter; got != want {
				t.Errorf("%s: got %s", value, got)
			}
		}
	})
}

func TestNoRedirectIsFollowed(t *testing.T) {
	forEach(t, func(t *testing.T, start providertest.Start) {
		elsewhere := modeltest.New(t, modeltest.Say("ok"))
		start(t, modeltest.Reply{Status: 307, Header: map[string]string{"Location": elsewhere.URL + "/v1/messages"}}).
			Fail(provider.Request{}, provider.Fatal, "redirect")
		if len(elsewhere.Requests()) > 0 {
			t.Error("the key went elsewhere")
		}
	})
}

func TestReady(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		build          func(provider.Config) provider.Provider
		url, env, want string
	}{
		{modelapi.NewAnthropic, "", "", "set ANTHROPIC_API_KEY"},
		{modelapi.NewAnthropic, "", "ANTHROPIC_API_KEY=k", "https://api.anthropic.com/v1/messages ANTHROPIC_API_KEY in the environment"},
		{modelapi.NewAnthropic, "http://me:secret@example.test/v1/?key=secret", "ANTHROPIC_API_KEY=k", "http://example.test/v1/messages A"},
		{modelapi.NewAnthropic, "", "ANTHROPIC_API_KEY=a\nb", "line break"},
		{modelapi.NewAPI, "", "API_KEY=k", "API_URL"},
		{modelapi.NewOpenAI, "", "", "set OPENAI_API_KEY"},
		{modelapi.NewOpenAI, "http://example.test", "", "http://example.test/v1/chat/completions"},
		{modelapi.NewOpenAI, "example.test:80", "", "starts with https://"},
	} {
		status, err := providertest.NewRig(t, c.build, flow.Provider{URL: c.url}, nil, []string{c.env}).Provider.Ready(t.Context())
		got := status.Program + " " + status.KeyOrigin
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q with %q: got %q, want %q", c.url, c.env, got, c.want)
		}
	}
}
