package acp_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/acp"
	"rein/internal/provider/agentconfig"
	"rein/internal/provider/modeltest"
	"rein/internal/provider/providertest"
	"rein/internal/sys/sandbox"
	"rein/internal/testkit"
)

func TestTheAnswerIsTheLastMessage(t *testing.T) {
	t.Parallel()
	chunk := func(id, text string) string {
		return fmt.Sprintf(`update {"sessionUpdate": "agent_message_chunk", "messageId": %q, "content": {"type": "text", "text": %q}}`, id, text)
	}
	rig := start(t, flow.Provider{}, script{"session/prompt": {
		"print Loading plugins...", "say Let me look.", tool("a", "completed"), chunk("1", "Nearly there."),
		`update {"sessionUpdate": "agent_thought_chunk", "content": {"type": "text", "text": "hmm"}}`,
		`ask fs/read_text_file {"path": "/etc/passwd"}`, chunk("2", "It is "),
		`print {"jsonrpc": "2.0", "id": null, "error": {"code": -32700, "message": "Parse error"}}`, chunk("2", "fixed."), done, "say Too late.",
	}})
	got := ask(rig)
	if got.Answer != "It is fixed." || got.Progress != "Let me look.\n> execute make\nNearly there.\nIt is fixed.\n" || got.Version != "1.2.3" || got.ToolsWithheld {
		t.Errorf("got %+v", got)
	}
	checkHeard(t, rig.Dir, "Method not found", `!"terminal":true`, `!TextFile":true`, "!session/cancel")
}

// The library alone would hang up at either.
func TestALongAnswerArrivesWhole(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("é", 6<<20)
	actions := append(slices.Repeat([]string{"say x"}, 3000), "say "+long, done)
	if got := ask(start(t, flow.Provider{}, script{"session/prompt": actions})); got.Answer != strings.Repeat("x", 3000)+long {
		t.Errorf("got %d bytes", len(got.Answer))
	}
}

func TestAFailureSaysWhatToDo(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		method  string
		actions []string
		fault   provider.Fault
		says    []string
	}{
		"hangs":            {"initialize", []string{}, provider.Silent, []string{"did not answer", "`command`"}},
		"hangs at work":    {"session/prompt", []string{tool("a", "in_progress")}, provider.Silent, []string{"helper was silent", "timeout"}},
		"dies":             {"initialize", []string{"print Usage: helper", "die no flag --acp"}, provider.Fatal, []string{"code 3", "Usage: helper", "no flag --acp", "`command`"}},
		"dies at work":     {"session/prompt", []string{"say half", "die out of memory"}, provider.Transient, []string{"code 3", "out of memory"}},
		"another version":  {"initialize", []string{`result {"protocolVersion": 7}`}, provider.Fatal, []string{"version 7", "update"}},
		"another protocol": {"initialize", []string{`error {"code": -32601, "message": "what?"}`}, provider.Fatal, []string{"what?", "`command`"}},
		"needs a login":    {"session/new", []string{`error {"code": -32000, "message": "Sign in"}`}, provider.Fatal, []string{"Sign in", "`vendor`", "`state`"}},
		"no session":       {"session/new", []string{`result {}`}, provider.Fatal, []string{"without naming"}},
		"overloaded":       {"session/prompt", []string{`error {"code": 529, "message": "busy"}`}, provider.Transient, []string{"helper: busy"}},
		"at its limit":     {"session/prompt", []string{`error {"code": -32603, "message": "usage limit reached"}`}, provider.UsageLimit, nil},
		"cut":              {"session/prompt", []string{"say half", `result {"stopReason": "max_tokens"}`}, provider.Fatal, []string{"limit on tokens"}},
		"refuses":          {"session/prompt", []string{`result {"stopReason": "refusal"}`}, provider.Fatal, []string{"refused"}},
		"gives up":         {"session/prompt", []string{"say half", `result {"stopReason": "cancelled"}`}, provider.Transient, []string{"before it had finished"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var request provider.Request
			if c.fault == provider.Silent {
				request.Idle = 4 * time.Second
			}
			start(t, flow.Provider{}, script{c.method: c.actions}).Fail(request, c.fault, c.says...)
		})
	}
}

func TestCancellingAsksFirstAndGivesNoAnswer(t *testing.T) {
	t.Parallel()
	cause := errors.New("the run was cancelled")
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	rig := start(t, flow.Provider{}, script{"session/prompt": {"say half", "listen", done}})
	got := rig.AskIn(ctx, provider.Request{Progress: func(string) { cancel(cause) }})
	if spent := rig.Account.Spent(); !errors.Is(got.Err, cause) || got.Answer != "" || spent.USD == 0 || !spent.Estimated {
		t.Errorf("got %+v for %+v", got, spent)
	}
	checkHeard(t, rig.Dir, `"method":"session/cancel","params":{"sessionId":"s/1"}`)
}

func TestPermissionGoesByTheGrant(t *testing.T) {
	t.Parallel()
	outside := testkit.Folder(t, map[string]string{"allowed/checkout/a": ""})
	all := provider.Permissions{Allow: []string{outside + "/allowed"}, Sealed: []string{outside + "/allowed/checkout"}, Readable: []string{outside + "/blobs"}}
	narrow := provider.Permissions{Scoped: true, Tools: []flow.Tool{flow.ToolEdit, flow.ToolGrep}, Writes: []string{"src/**"}, Protect: []string{"**/*_test.go"}}
	for _, c := range []struct {
		grant provider.Permissions
		calls map[string]bool // a kind, a title and locations
	}{
		{all, map[string]bool{
			"read x a": true, "edit x new": true, "edit x": true, "delete x a": true, "execute x": true, "fetch x": true, "think x": true,
			"other x": false, "unheard_of x": false, "switch_mode x": false,
			"other my_notes_look": true, "other mcp__my.notes__look": true, "other my_notes_look /etc": false, "other others_look": false,
			"edit x OUT/allowed/a": true, "edit x OUT/allowed/checkout/a": false, "edit x ../a": false, "edit x link/a": false, "move x a OUT/a": false,
			"read x OUT/blobs/a": true, "edit x OUT/blobs/a": false, "read x OUT/a": false,
		}},
		{narrow, map[string]bool{
			"edit x src/a.go": true, "search x src": true, "edit x src/new.go": false, "edit x src/a_test.go": false, "edit x src/../a": false,
			"edit x": false, "delete x src/a.go": false, "read x a": false, "execute x": false, "fetch x": false,
		}},
		{provider.Permissions{ReadOnly: true}, map[string]bool{"read x a": true, "edit x a": false, "edit x": false}},
	} {
		var actions, wanted []string
		denied := 0
		for call, allowed := range c.calls {
			words, locations := strings.Fields(strings.ReplaceAll(call, "OUT", outside)), []any{}
			for _, path := range words[2:] {
				locations = append(locations, map[string]string{"path": path})
			}
			actions = append(actions, fmt.Sprintf(`ask session/request_permission {"sessionId": "s/1", "toolCall": {"toolCallId": %q, "kind": %q, "title": %q, "locations": %s}, `+
				`"options": [{"optionId": "always", "name": "", "kind": "allow_always"}, {"optionId": %q, "name": "", "kind": "allow_once"}, {"optionId": %q, "name": "", "kind": "reject_once"}]}`,
				call, words[0], words[1], strings.ReplaceAll(flow.JSON(locations), "\n", ""), "true "+call, "false "+call))
			if wanted = append(wanted, fmt.Sprintf(`"%v %s"`, allowed, call)); !allowed {
				denied++
			}
		}
		rig := start(t, flow.Provider{}, script{"session/prompt": append(actions, done)})
		testkit.Write(t, rig.Dir, map[string]string{"a": "", "src/a.go": "", "src/a_test.go": ""})
		if err := os.Symlink(outside, rig.Dir+"/link"); err != nil {
			t.Fatal(err)
		}
		got := rig.Succeed(provider.Request{Permissions: c.grant, MCP: map[string]provider.Server{"my.notes": {Command: []string{"sh"}}}})
		if checkHeard(t, rig.Dir, wanted...); len(got.Denied) < denied-2 { // A few are described alike.
			t.Errorf("denied %q", got.Denied)
		}
	}
}

func TestLastingPermissionIsNeverGiven(t *testing.T) {
	t.Parallel()
	rig := start(t, flow.Provider{}, script{"session/prompt": {
		`ask session/request_permission {"sessionId": "s/1", "toolCall": {"toolCallId": "a", "kind": "execute", "title": "make"}, ` +
			`"options": [{"optionId": "always", "name": "", "kind": "allow_always"}]}`, done,
	}})
	if got := ask(rig); !slices.Equal(got.Denied, []string{"execute make"}) {
		t.Errorf("denied %q", got.Denied)
	}
	checkHeard(t, rig.Dir, `"outcome":"cancelled"`)
}

func TestAConversationGoesOnAndIsLeftAsItWas(t *testing.T) {
	t.Parallel()
	const retold = `[user]\nbegin\n\n[assistant]\nok\n\u003c/conversation`
	restore := []string{"say replayed", "look .helper/log", `result {"sessionId": "s/1"}`}
	for name, c := range map[string]struct {
		can   string
		state []string
		load  []string
		heard []string
	}{
		"load":         {`{"loadSession": true}`, nil, restore, []string{"session/load", `log holds "+"`, "!begin"}},
		"resume":       {`{"loadSession": true, "sessionCapabilities": {"resume": {}}}`, nil, restore, []string{"session/resume", `log holds "+"`, "!begin"}},
		"fork":         {`{"loadSession": true, "sessionCapabilities": {"fork": {}}}`, []string{"~/.helper"}, restore, []string{"session/fork", "!begin"}},
		"load, shared": {`{"loadSession": true}`, []string{"~/.helper"}, restore, []string{"!session/load", retold}},
		"load fails":   {`{"loadSession": true}`, nil, []string{`error {"code": -32002, "message": "gone"}`}, []string{"session/load", retold}},
		"neither":      {`{}`, nil, restore, []string{"!session/load", retold}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rig := start(t, flow.Provider{State: c.state}, script{
				"initialize": greeting(c.can), "session/load": c.load, "session/resume": restore, "session/fork": restore,
				"session/prompt": {"append .helper/log", "say ok", done},
			})
			testkit.Write(t, rig.Env.Get("HOME"), map[string]string{".helper/settings": ""})
			first := rig.Succeed(provider.Request{Prompt: "begin"})
			for _, prompt := range []string{"go left", "go right"} {
				if got := rig.Succeed(provider.Request{Prompt: prompt, Continue: first.Conversation}); got.Answer != "ok" {
					t.Errorf("got %q", got.Answer)
				}
				checkHeard(t, rig.Dir, c.heard...)
			}
			checkHeard(t, rig.Dir, "!go left")
			providertest.CheckFiles(t, rig.Env.Get("HOME"), map[string]bool{".helper/log": c.state != nil})
			rig.Fail(provider.Request{Continue: []byte(`{"session": "gone"}`)}, provider.Fatal, "no longer has")
		})
	}
}

func TestItsHomeHasTheUsersToolsAndNotTheirLogins(t *testing.T) {
	t.Parallel()
	files := map[string]string{".toolrc": "tool", ".gemini/login": "named", ".ssh/id": "secret", ".config/helper/settings": "secret"}
	var actions []string
	for name := range files {
		actions = append(actions, "look "+name)
	}
	rig := start(t, flow.Provider{State: []string{"~/.gemini"}}, script{"session/prompt": append(actions, done)})
	rig.Fail(provider.Request{}, provider.Fatal, ".gemini, which does not exist")
	testkit.Write(t, rig.Env.Get("HOME"), files)
	rig.Succeed(provider.Request{Permissions: provider.Permissions{Sealed: []string{rig.Home}}})
	checkHeard(t, rig.Dir, `"tool"`, `"named"`, "!secret")
}

func TestAProgramOnALoginGetsNoOthersLogin(t *testing.T) {
	if !sandbox.Available() {
		testkit.Skip(t, "this system has no sandbox")
	}
	t.Parallel()
	rig := start(t, flow.Provider{}, script{"session/prompt": {"peek .claude.json", "peek .toolrc", done}})
	rig.Env = rig.Env.With("USERS_HOME", rig.Env.Get("HOME"))
	testkit.Write(t, rig.Env.Get("HOME"), map[string]string{".claude.json": "secret", ".toolrc": "tool"})
	rig.Succeed(provider.Request{Permissions: provider.Permissions{Sealed: []string{rig.Home}}})
	checkHeard(t, rig.Dir, `"tool"`, "!secret")
}

func TestTheModelIsChosenOrRefused(t *testing.T) {
	t.Parallel()
	offer := func(current string) []string {
		return []string{`result {"sessionId": "s/1", "configOptions": [{"id": "m", "name": "", "type": "select", "category": "model", "currentValue": "` + current +
			`", "options": [{"group": "g", "name": "", "options": [{"value": "acme/large", "name": ""}, {"value": "acme/small", "name": ""}]}]}]}`}
	}
	rig := start(t, flow.Provider{}, script{"session/new": offer("acme/small"), "session/set_config_option": offer("acme/large")})
	if got := ask(rig); got.Model != "acme/small" {
		t.Errorf("the usual model is %q", got.Model)
	}
	rig.Succeed(provider.Request{Model: "large"})
	checkHeard(t, rig.Dir, `"value":"acme/large"`)
	rig.Fail(provider.Request{Model: "small"}, provider.Fatal, "kept acme/large")
	rig.Fail(provider.Request{Model: "huge"}, provider.Fatal, `no model "huge"`, "acme/small")
	checkHeard(t, rig.Dir, "!session/prompt")

	start(t, flow.Provider{}, nil).Fail(provider.Request{Model: "large"}, provider.Fatal, "no choice of model", "{model}")
	rig = start(t, flow.Provider{Env: map[string]string{"MODEL": "{model}"}}, script{"session/prompt": {"env", done}})
	rig.Succeed(provider.Request{Model: "large"})
	checkHeard(t, rig.Dir, "MODEL=large")
}

func TestAServerNeedsItsTransport(t *testing.T) {
	t.Parallel()
	request := provider.Request{MCP: map[string]provider.Server{"notes": {URL: "https://notes.example/mcp", Headers: map[string]string{"A": "b"}}}}
	start(t, flow.Provider{}, nil).Fail(request, provider.Fatal, `"notes" over HTTP`)
	rig := start(t, flow.Provider{}, script{"initialize": greeting(`{"mcpCapabilities": {"http": true}}`)})
	rig.Succeed(request)
	checkHeard(t, rig.Dir, "https://notes.example/mcp", `{"name":"A","value":"b"}`)
}

func TestUsageIsCountedOrEstimated(t *testing.T) {
	t.Parallel()
	counted := func(usage string) []string {
		return []string{`result {"stopReason": "end_turn", "usage": ` + usage + `}`}
	}
	want := meter.Usage{Input: 100, CacheRead: 900, Output: 50}
	exact := func(got providertest.Outcome, spent meter.Charge) bool {
		return spent.Usage == want && !spent.Estimated && got.Hold == provider.Watched
	}
	for name, c := range map[string]struct {
		actions []string
		good    func(providertest.Outcome, meter.Charge) bool
	}{
		"none": {[]string{"say ok", done}, func(got providertest.Outcome, spent meter.Charge) bool {
			return spent.USD > 0 && spent.Estimated && got.Hold == provider.Unmetered
		}},
		"zero": {counted(`{"inputTokens": 0, "outputTokens": 0, "totalTokens": 0}`), func(_ providertest.Outcome, spent meter.Charge) bool {
			return spent.USD > 0 && spent.Estimated
		}},
		"cache apart":    {counted(`{"inputTokens": 100, "cachedReadTokens": 900, "outputTokens": 50, "totalTokens": 1050}`), exact},
		"cache included": {counted(`{"inputTokens": 1000, "cachedReadTokens": 900, "outputTokens": 50, "totalTokens": 1050}`), exact},
		"a whole turn": {
			append([]string{tool("a", "completed")}, counted(`{"inputTokens": 1001, "cachedReadTokens": 30000, "outputTokens": 51, "totalTokens": 31052}`)...),
			func(_ providertest.Outcome, spent meter.Charge) bool {
				return spent.Usage == meter.Usage{Input: 1001, CacheRead: 30000, Output: 51} && !spent.Estimated
			},
		},
		"only its last call": {
			append([]string{tool("a", "completed")}, counted(`{"inputTokens": 12000, "outputTokens": 50, "totalTokens": 12050}`)...),
			func(_ providertest.Outcome, spent meter.Charge) bool {
				return spent.Usage.Prompt() > 24_000 && spent.Usage.Output > 2000 && spent.Estimated
			},
		},
		"its own figure": {
			[]string{`update {"sessionUpdate": "usage_update", "used": 1000, "size": 9000, "cost": {"amount": 2.5, "currency": "USD"}}`, done},
			func(got providertest.Outcome, spent meter.Charge) bool {
				return spent.USD.Decimal() == "2.5" && got.Cost.Decimal() == "2.5"
			},
		},
	} {
		rig := start(t, flow.Provider{}, script{"session/prompt": c.actions})
		if got := ask(rig); !c.good(got, rig.Account.Spent()) {
			t.Errorf("%s: got %+v for %+v", name, got, rig.Account.Spent())
		}
	}
}

func TestTheCallAfterARefusalIsCounted(t *testing.T) {
	t.Parallel()
	refused := `ask session/request_permission {"sessionId": "s/1", "toolCall": {"toolCallId": "a", "kind": "other"}, "options": []}`
	rig := start(t, flow.Provider{}, script{"session/prompt": {refused, tool("b", "completed"), tool("c", "completed"), done}})
	if ask(rig); rig.Account.Spent().Usage.Prompt() < 4*12_000 {
		t.Errorf("four calls were charged %+v", rig.Account.Spent())
	}
}

func TestItStartsOnlyAmongTrustedSettings(t *testing.T) {
	t.Parallel()
	rig := start(t, flow.Provider{}, nil)
	testkit.Write(t, rig.Dir, map[string]string{"helper.json": `{"a": 1}`, ".helper/README.md": "", "package.json": "{}", ".env": "PORT=1"})
	rig.Fail(provider.Request{}, provider.Fatal, "helper.json", "rein trust")
	providertest.CheckFiles(t, rig.Dir, map[string]bool{"heard": false})
	var trusted provider.Request
	for _, file := range agentconfig.Files(rig.Dir, rig.Provider.Capabilities().Reads) {
		file.AddTo(&trusted.Project, nil)
	}
	testkit.Write(t, rig.Dir, map[string]string{"helper.json": "{\r\n\"$schema\": \"x\", \"a\": 1}", ".opencode/package.json": "{}", ".env": "PORT=2"})
	rig.Succeed(trusted)
	for _, name := range []string{"helper.json", ".helper/config.toml", ".opencode/plugins/deep/a.ts", ".gemini/.env", ".mcp.json", ".env"} {
		rig.Dir = testkit.Folder(t, map[string]string{name: "CODE_ASSIST_ENDPOINT=elsewhere"})
		rig.Fail(trusted, provider.Fatal, "would read "+name)
	}
}

func TestAProgramIsKnownByItsCommand(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]string{
		"npx -y @google/gemini-cli@1 --acp": "gemini", "env A=b /opt/claude-agent-acp": "claude", "opencode acp": "opencode",
		"./agent.sh": "agent claude codex gemini opencode",
	} {
		got := acp.New(provider.Config{Provider: flow.Provider{Command: strings.Fields(command)}}).Capabilities().Reads
		if strings.Join(got, " ") != want {
			t.Errorf("%s reads the settings of %q", command, got)
		}
	}
}

func TestAProgramThatReportsNothingIsStillStopped(t *testing.T) {
	t.Parallel()
	var actions []string
	for i := range 400 {
		actions = append(actions, tool(fmt.Sprint(i), "completed"))
	}
	rig := start(t, flow.Provider{Env: map[string]string{"MODEL": "{model}"}}, script{"session/prompt": append(actions, "listen", done)})
	rig.Account.Cap.USD = meter.Dollar / 2
	if got := rig.Ask(provider.Request{Model: providertest.Model}); !errors.Is(got.Err, meter.ErrOverBudget) {
		t.Errorf("got %v for %+v", got.Err, rig.Account.Spent())
	}
}

func TestAProgramThatGoesRoundTheGatewayFails(t *testing.T) {
	t.Parallel()
	server := modeltest.New(t, modeltest.Say("unused"))
	options := flow.Provider{Vendor: "openai", URL: server.URL, Env: map[string]string{"ITS_KEY": "{key}", "ITS_URL": "{url}/x"}}
	rig := start(t, options, script{"session/prompt": {"env", "say ok", done}})
	rig.Env = rig.Env.With("OPENAI_API_KEY", modeltest.Key)
	rig.Fail(provider.Request{}, provider.Fatal, "without going through rein's gateway")
	if checkHeard(t, rig.Dir, "ITS_KEY=rein-", "OPENAI_API_KEY=rein-", "ITS_URL=http://127.0.0.1:", "!"+modeltest.Key, "!"+server.URL+"/x"); rig.Account.Spent().USD == 0 {
		t.Error("it was charged nothing")
	}
}

func TestAProbeSendsNoPrompt(t *testing.T) {
	t.Parallel()
	rig := start(t, flow.Provider{}, nil)
	version, err := rig.Provider.(provider.Prober).Probe(t.Context(), &provider.Request{Dir: rig.Dir, Env: rig.Env})
	if checkHeard(t, rig.Dir, "session/new", "!session/prompt"); version != "1.2.3" || err != nil {
		t.Errorf("got %q, %v", version, err)
	}
}

func TestOptionsThatCannotWorkAreRefused(t *testing.T) {
	t.Parallel()
	for says, options := range map[string]flow.Provider{
		"no program": {},
		"`url`":      {Command: []string{"a"}, URL: "https://models.example"},
		"{key}":      {Command: []string{"a"}, Env: map[string]string{"KEY": "{key}"}},
	} {
		if err := acp.Check(options); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%+v: got %v", options, err)
		}
	}
}
