package e2e

import (
	"strings"
	"testing"
	"time"

	"rein/internal/meter"
	"rein/internal/provider/modeltest"
)

func TestAModelWithNoPriceIsRefusedBeforeAnyStepUntilItHasOne(t *testing.T) {
	t.Parallel()
	server := modeltest.New(t, modeltest.Reply{Text: "ok", Usage: &meter.Usage{Input: 1000, Output: 1000}})
	const steps = "steps: [{run: echo x >> ran}, {id: late, ask: Hello.}]\n"
	// The scripted server is the proxy, so it answers for a name that is not on the user's own network.
	p := newProject(t, map[string]string{
		"flows/bare/flow.yaml":   steps + "provider: {name: openai, url: 'http://models.test/v1', model: unheard-of}",
		"flows/priced/flow.yaml": steps + "provider: {name: openai, url: 'http://models.test/v1', model: unheard-of, price: {input: 1, output: 4}}",
	}).with(server.Env(t), "HTTP_PROXY="+server.URL)

	if got := p.rein(1, "run", "bare"); !strings.Contains(got.Error, `step late: the model "unheard-of" has no price`) || len(server.Requests()) > 0 {
		t.Errorf("got %+v", got)
	}
	if got := p.rein(0, "run", "priced"); got.Spend.USD.Decimal() != "0.005" || p.read("ran") != "x\n" {
		t.Errorf("it cost %v, and the first step left %q", got.Spend.USD, p.read("ran"))
	}
}

func TestALocalModelIsFreeOnlyByTheUsersWord(t *testing.T) {
	t.Parallel()
	server := modeltest.New(t, modeltest.Reply{Text: "ok", Usage: &meter.Usage{Input: 1000, Output: 1000}})
	p := newProject(t, map[string]string{
		"rein.yaml":             "providers: {free: {provider: openai, price: 0}}",
		"flows/hello/flow.yaml": "steps: [{ask: Hello., model: 'qwen3:8b'}]",
		"flows/moved/flow.yaml": "steps: [{ask: Hello., model: 'qwen3:8b'}]\nprovider: {name: free, url: '" + server.URL + "/other'}",
	}).with(server.Env(t))

	if got := p.rein(0, "run", "hello", "--provider", "free", "--max-cost", "0.0001"); got.Spend.USD != 0 {
		t.Errorf("a free model cost %v", got.Spend.USD)
	}
	dearest := meter.BuiltinPrices().Price("gpt-5.5-pro", meter.Usage{Input: 1000, Output: 1000}, time.Now()).USD
	if got := p.rein(0, "run", "moved"); got.Spend.USD != dearest || !strings.Contains(got.stderr, "qwen3:8b has no price") {
		t.Errorf("on another server it cost %v, after\n%s", got.Spend.USD, got.stderr)
	}
	if got := p.with(server.Env(t), "REIN_TRUST=").rein(1, "run", "hello", "--provider", "free"); !strings.Contains(got.Error, "rein trust") {
		t.Errorf("a project set its own price: %+v", got)
	}
}

func TestDoctorDoesNotCallAProgramWithNoLoginReady(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil).with(modeltest.New(t).ClaudeEnv(t), "ANTHROPIC_API_KEY=")
	p.rein(1, "doctor", "--provider", "claude")
	p.with(p.env, "CLAUDE_CODE_OAUTH_TOKEN=dummy-login").rein(0, "doctor", "--provider", "claude")
}

func TestOnlyWhatASubscriptionPaidIsAnEquivalent(t *testing.T) {
	t.Parallel()
	server := modeltest.New(t, modeltest.Reply{Text: "ok", Usage: &meter.Usage{Input: 1000, Output: 1000}})
	const onPlan = "{ask: Hello., tools: [], provider: {name: claude, billing: subscription}}"
	p := newProject(t, map[string]string{
		"flows/plan/flow.yaml":  "steps: [" + onPlan + "]",
		"flows/mixed/flow.yaml": "steps: [" + onPlan + ", {ask: Hello., provider: anthropic}]",
	}).with(server.ClaudeEnv(t), "CLAUDE_CODE_OAUTH_TOKEN=dummy-login")

	if got := p.rein(0, "run", "plan").Spend; !got.ListPrice || got.ListPriceUSD != got.USD {
		t.Errorf("on a plan: %+v", got)
	}
	if got := p.rein(0, "run", "mixed").Spend; got.ListPrice || got.ListPriceUSD*2 != got.USD {
		t.Errorf("half on a plan: %+v", got)
	}
}
