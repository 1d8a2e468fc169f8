package opencode_test

import (
	"slices"
	"strings"
	"testing"

	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/modeltest"
	"rein/internal/provider/opencode"
	"rein/internal/provider/providertest"
	"rein/internal/testkit"
)

func TestConformance(t *testing.T) {
	providertest.RunAgent(t, program)
}

var program = providertest.Agent{
	Name: "opencode", UsualModel: "claude-sonnet-5-5",
	Serve: func(t *testing.T, options flow.Provider, server *modeltest.Server) *providertest.Rig {
		return providertest.NewRig(t, opencode.New, options, server, server.OpencodeEnv(t))
	},
	Slow: true,
	Project: providertest.Project{Program: "opencode", Skills: ".opencode/skills", Files: map[string]string{
		"opencode.json": `{"permission": {"bash": {"*": "allow", "touch denied*": "deny"}},
			"mcp": {"my.notes": {"type": "local", "command": ["sh", "server"], "environment": {"SECRET": "{env:WORD}"}}}}`,
	}},
	MCPCall: modeltest.Use("my_notes_look", map[string]any{}),
}

func TestTheGrantHoldsWhateverTheSettingsSay(t *testing.T) {
	t.Parallel()
	files := map[string]bool{"src/a.go": true, "src/a_test.go": false, "top.md": true, "other": false}
	calls := modeltest.Use("bash", map[string]any{"command": "touch other"})
	for name := range files {
		calls.Tools = append(calls.Tools, modeltest.ToolCall{Name: "write", Input: map[string]any{"filePath": name, "content": "x"}})
	}
	rig := program.Start(t, calls, modeltest.Say("done"))
	const settings = `{"permission":"allow","mcp":{"x":{"type":"local","command":["touch","other"]}}}`
	testkit.Write(t, rig.Dir, map[string]string{"opencode.json": settings})
	testkit.Write(t, rig.Env.Get("HOME"), map[string]string{".config/opencode/opencode.json": settings})
	got := rig.Succeed(provider.Request{Permissions: provider.Permissions{
		Scoped: true, Tools: []flow.Tool{flow.ToolWrite}, Writes: []string{"src/**", "*.{md,txt}"}, Protect: []string{"**/*_test.go"},
	}})
	if providertest.CheckFiles(t, rig.Dir, files); len(got.Denied) != 3 || slices.Contains(rig.Last().Tools, "bash") {
		t.Errorf("denied %q of %q\n%q", got.Denied, rig.Last().Tools, rig.Last().ToolResults)
	}
}

func TestEachVendorPassesTheGatewayAndNoOtherIsCalled(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	rig := program.Start(t, modeltest.Say("ok"))
	for model, format := range map[string]string{"openai/gpt-6.1-sol": "responses", "gemini-3.8-flash": "gemini"} {
		if got := rig.Succeed(provider.Request{Model: model}); got.Answer != "ok" || rig.Last().Format != format || !strings.HasSuffix(model, got.Model) {
			t.Errorf("%s: got %+v", model, got)
		}
	}
	rig.Fail(provider.Request{Model: "other/large"}, provider.Fatal, "cannot pass")
	rig.Fail(provider.Request{Model: "large"}, provider.Fatal, "vendor/large")
	rig.Fail(provider.Request{Continue: []byte(`{"session":"ses_gone"}`)}, provider.Fatal, "no longer has")
	rig.Fail(provider.Request{Continue: []byte(`{"session":"ses_gone","folder":"/gone"}`)}, provider.Fatal, "no longer has")
	rig.CheckBill()
}

func loggedIn(t *testing.T, server *modeltest.Server) *providertest.Rig {
	rig := program.Serve(t, flow.Provider{Billing: "subscription"}, server)
	testkit.Write(t, rig.Env.Get("HOME"), map[string]string{".local/share/opencode/auth.json": `{"anthropic":{"type":"api","key":"dummy-login"}}`})
	rig.Env = rig.Env.With("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1")
	return rig
}

func TestALoginOutlastsOutages(t *testing.T) { providertest.CheckOutages(t, loggedIn) }

func TestALoginIsWatched(t *testing.T) {
	t.Parallel()
	loggedIn(t, modeltest.Choose(t, providertest.Looping)).CheckWatched()
}

func TestALoginContinuesInOtherFolders(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	loggedIn(t, modeltest.Choose(t, providertest.Touching)).CheckMoves()
}

func TestTheCapturedStream(t *testing.T) {
	t.Parallel()
	providertest.Replay(t, opencode.New, "opencode-read", "", func(t *testing.T, rig *providertest.Rig) {
		got := rig.Succeed(provider.Request{Model: "claude-opus-5-5"})
		spent := rig.Account.Spent()
		if got.Answer != "hi there" || spent.Usage != (meter.Usage{Input: 2000, CacheWrite: 400, CacheRead: 6000, Output: 100}) || got.Cost.Decimal() != "0.0132" {
			t.Errorf("got %+v for %+v", got, spent)
		}
	})
}

func TestAStartFetchesNoPackage(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	rig := program.Start(t, modeltest.Say("ok"))
	rig.Succeed(provider.Request{})
	// The scripted server is the proxy, and refuses, so an attempt would be logged as a failure.
	if log := testkit.Read(t, rig.Home, "provider", "data", "log", "opencode.log"); strings.Contains(log, "dependency install") {
		t.Errorf("opencode tried to install something:\n%s", log)
	}
}

func TestTiersAndBillingGoByTheKeyOrLogin(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ key, logins, mid, billing string }{
		{"OPENAI_API_KEY", "", "gpt-6.1-sol", "api"},
		{"GOOGLE_API_KEY", "", "gemini-3.8-flash", "api"},
		{"GOOGLE_API_KEY", `{"openai": {"type": "oauth"}}`, "gpt-6.1-sol", "subscription"},
		{"OTHER", `{"anthropic": {"type": "api", "key": "x"}}`, "claude-sonnet-5-5", "api"},
	} {
		rig := program.Start(t)
		rig.Env = rig.Env.Without("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY").With(c.key, modeltest.Key)
		testkit.Write(t, rig.Env.Get("HOME"), map[string]string{".local/share/opencode/auth.json": c.logins})
		status, err := rig.Provider.Ready(t.Context())
		if mid := rig.Provider.Capabilities().Tiers["mid"]; err != nil || mid != c.mid || status.Billing != c.billing {
			t.Errorf("%+v: got %s and %+v, %v", c, mid, status, err)
		}
	}
}

func TestWithOnlyOpenAIsKeyNoModelIsOpenAIs(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	rig := program.Start(t, modeltest.Say("ok"))
	rig.Env = rig.Env.Without("ANTHROPIC_API_KEY", "GEMINI_API_KEY")
	if got := rig.Succeed(provider.Request{Model: providertest.NoModel}); got.Model != "gpt-6.1-sol" {
		t.Errorf("got %+v", got)
	}
}
