package codex_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/codex"
	"rein/internal/provider/modeltest"
	"rein/internal/provider/providertest"
	"rein/internal/testkit"
)

func TestConformance(t *testing.T) {
	providertest.RunAgent(t, program)
}

var program = providertest.Agent{
	Name: "codex", UsualModel: "gpt-6.1-sol", Strict: []string{"--strict-config"},
	Serve: func(t *testing.T, options flow.Provider, server *modeltest.Server) *providertest.Rig {
		rig := providertest.NewRig(t, codex.New, options, server, server.CodexEnv(t))
		rig.Model, rig.LongestPrompt = "gpt-6.1-sol", 1_000_000
		return rig
	},
	Project: providertest.Project{Program: "codex", Skills: ".agents/skills", Files: map[string]string{
		".codex/rules/a.rules": `prefix_rule(pattern = ["touch"]) # allows
prefix_rule(pattern = ["touch", "denied"], decision = "forbidden", justification = "Not that (ever)")`,
		".codex/config.toml": `mcp_servers."my.notes" = {command = "sh", args = ["server"], env = {SECRET = "${WORD}"}}`,
	}},
	MCPCall: script(`text(await tools.mcp__my_notes__look({}))`),
}

func script(code string) modeltest.Reply {
	return modeltest.Reply{Tools: []modeltest.ToolCall{{Name: "exec", Raw: code}}}
}

func TestAStepThatOnlyReadsCannotPatch(t *testing.T) {
	t.Parallel()
	patch := script(`text(await tools.apply_patch("*** Begin Patch\n*** Add File: new\n+x\n*** End Patch\n"))`)
	for _, tool := range []flow.Tool{flow.ToolRead, flow.ToolEdit} {
		rig := program.Start(t, patch, modeltest.Exec("cat old"), modeltest.Say("done"))
		testkit.Write(t, rig.Dir, map[string]string{"old": "readable words"})
		reads := tool == flow.ToolRead
		rig.Succeed(provider.Request{Effort: "high", Permissions: provider.Permissions{Scoped: true, ReadOnly: reads, Tools: []flow.Tool{tool}}})
		providertest.CheckFiles(t, rig.Dir, map[string]bool{"new": !reads})
		if last := rig.Last(); strings.Contains(last.Body, "readable words") != reads || last.Effort != "high" {
			t.Errorf("with %s: %q at the effort %q", tool, last.ToolResults, last.Effort)
		}
	}
}

func TestAStepLeavesNoInstructionsForTheNext(t *testing.T) {
	t.Parallel()
	rig := program.Start(t, modeltest.Exec(`echo planted words > "$CODEX_HOME/AGENTS.md"`), modeltest.Say("ok"))
	rig.Succeed(provider.Request{})
	providertest.CheckFiles(t, rig.Home, map[string]bool{"provider/AGENTS.md": true})
	if rig.Succeed(provider.Request{}); strings.Contains(rig.Last().Body, "planted words") {
		t.Error("the next step was instructed")
	}
}

func TestARefusedCommandIsExplainedAndNobodyIsAsked(t *testing.T) {
	t.Parallel()
	rig := program.Start(t, modeltest.Exec("rm -rf build"), modeltest.Say("done"))
	if rig.Succeed(provider.Request{}); !strings.Contains(strings.Join(rig.Last().ToolResults, ""), "not permitted") {
		t.Errorf("the model was told %q", rig.Last().ToolResults)
	}
}

func TestAConversationThatIsGone(t *testing.T) {
	t.Parallel()
	rig := program.Start(t, modeltest.Say("ok"))
	rig.Fail(provider.Request{Continue: []byte(`{"session":"01a2ab13-6383-7972-a8eb-da33bda4bf53"}`)}, provider.Fatal, "no longer has")
	rig.Fail(provider.Request{MCP: map[string]provider.Server{"gone": {Command: []string{rig.Dir + "/gone"}}}}, provider.Fatal, "gone")
}

// loggedIn keeps a key in codex's own folder, where rein does not see it.
func loggedIn(t *testing.T, server *modeltest.Server) *providertest.Rig {
	rig := program.Serve(t, flow.Provider{Billing: "subscription"}, server)
	testkit.Write(t, rig.Env.Get("HOME"), map[string]string{".codex/auth.json": `{"OPENAI_API_KEY":"dummy-login"}`})
	return rig
}

func TestALoginOutlastsOutages(t *testing.T) { providertest.CheckOutages(t, loggedIn) }

func TestALoginPaysForALostCall(t *testing.T) { providertest.CheckStoppedInACall(t, loggedIn) }

func TestALoginIsWatched(t *testing.T) {
	t.Parallel()
	loggedIn(t, modeltest.Choose(t, providertest.Looping)).CheckWatched()
	rig := loggedIn(t, modeltest.New(t, modeltest.Say("ok")))
	rig.Succeed(provider.Request{Continue: rig.Succeed(provider.Request{}).Conversation})
	if rig.CheckBill(); rig.Last().Key() != "dummy-login" {
		t.Errorf("the server got the key %q", rig.Last().Key())
	}
}

func TestALoginContinuesInOtherFolders(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	loggedIn(t, modeltest.Choose(t, providertest.Touching)).CheckMoves()
}

func TestCapturedStreams(t *testing.T) {
	t.Parallel()
	calls := func(n int64) meter.Usage {
		return meter.Usage{Input: 1000 * n, CacheWrite: 200 * n, CacheRead: 3000 * n, Output: 50 * n}
	}
	lost := meter.Usage{Input: 1050 + 2000, CacheRead: 3200} // the conversation and a tool's result, for the call that it died in
	const earlier = `{"session":"s","total":{"input":1000,"cache_read":3000,"cache_write":200,"output":50}}`
	const killed = `id=$(sed -n '1s/.*"thread_id":"\([^"]*\)".*/\1/p' "$CAPTURE"); day=~/.codex/sessions/2026/12/25; mkdir -p $day
cp "$CAPTURE" $day/rollout-1-$id.jsonl; echo '{"type":"thread.started","thread_id":"'$id'"}'; exit 137`
	for _, c := range []struct {
		name, first, from string
		usage             meter.Usage
		fault             provider.Fault
	}{
		{name: "workspace-write", usage: calls(6)},
		{name: "resumed", from: earlier, usage: calls(2)},
		{name: "rollout-usage", first: killed, usage: calls(2).Plus(lost), fault: provider.Transient},
		{name: "401-retries", fault: provider.Fatal},
		{name: "context-overflow", fault: provider.Fatal},
	} {
		providertest.Replay(t, codex.New, "codex-"+c.name, c.first, func(t *testing.T, rig *providertest.Rig) {
			request := provider.Request{Continue: []byte(c.from)}
			if c.fault != "" {
				rig.Fail(request, c.fault)
			} else if got := rig.Succeed(request); !slices.Contains([]string{"done", "two"}, got.Answer) {
				t.Errorf("the answer is %q", got.Answer)
			}
			if spent := rig.Account.Spent().Usage; spent != c.usage {
				t.Errorf("charged %+v", spent)
			}
		})
	}
}

func TestAnyServersRefusalOfARequestIsFinal(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error":{"message":"request exceeds the available context size"}}`, http.StatusBadRequest)
	}))
	defer server.Close()
	rig := providertest.NewRig(t, codex.New, flow.Provider{URL: server.URL}, nil, modeltest.New(t).CodexEnv(t))
	rig.Fail(provider.Request{}, provider.Fatal, "context size")
}
