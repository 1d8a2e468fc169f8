package claude_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/claude"
	"rein/internal/provider/modeltest"
	"rein/internal/provider/providertest"
	"rein/internal/testkit"
)

// The tests in this file run the real program.

// subscribed gives claude a login in place of the key, so that it is watched.
func subscribed(rig *providertest.Rig) *providertest.Rig {
	rig.Env = rig.Env.Without("ANTHROPIC_API_KEY").With("CLAUDE_CODE_OAUTH_TOKEN", "dummy-login")
	return rig
}

func serve(t *testing.T, options flow.Provider, server *modeltest.Server) *providertest.Rig {
	return providertest.NewRig(t, claude.New, options, server, server.ClaudeEnv(t))
}

func start(t *testing.T, replies ...modeltest.Reply) *providertest.Rig {
	return serve(t, flow.Provider{}, modeltest.New(t, replies...))
}

// acting has the model make these tool calls, one after another, and then answer.
func acting(t *testing.T, calls ...modeltest.Reply) *providertest.Rig {
	return start(t, append(calls, modeltest.Say("done"))...)
}

func read(path string) modeltest.Reply {
	return modeltest.Use("Read", map[string]any{"file_path": path})
}

func TestConformance(t *testing.T) {
	providertest.RunAgent(t, providertest.Agent{
		Name: "claude", UsualModel: "claude-opus-5-5",
		Serve: serve, Project: project, MCPCall: modeltest.Use("mcp__my_notes__look", map[string]any{}),
	})
}

func TestConformanceOnASubscription(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	providertest.RunExcept(t, func(t *testing.T, replies ...modeltest.Reply) *providertest.Rig {
		return subscribed(start(t, replies...))
	}, "sorts failures", "reports a usage limit") // a login is refused in other ways than a key
}

func TestALoginContinuesInOtherFolders(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	subscribed(serve(t, flow.Provider{}, modeltest.Choose(t, providertest.Touching))).CheckMoves()
}

func TestALoginOutlastsOutages(t *testing.T) {
	providertest.CheckOutages(t, func(t *testing.T, server *modeltest.Server) *providertest.Rig {
		return subscribed(serve(t, flow.Provider{}, server))
	})
}

func TestALoginIsNotChargedForRequestsThatCouldNotBeSent(t *testing.T) {
	t.Parallel()
	closed := httptest.NewServer(nil)
	closed.Close()
	rig := subscribed(start(t))
	rig.Env = rig.Env.With("ANTHROPIC_BASE_URL", closed.URL)
	if failure := rig.Fail(provider.Request{}, provider.Transient); !failure.Outage || rig.Account.Spent().USD != 0 {
		t.Errorf("got %#v, for %v", failure, rig.Account.Spent().USD)
	}
}

func TestASubscriptionsFailures(t *testing.T) {
	t.Parallel()
	for status, fault := range map[int]provider.Fault{401: provider.Fatal, 429: provider.Transient, 529: provider.Transient} {
		subscribed(start(t, modeltest.Reply{Status: status})).Fail(provider.Request{}, fault)
	}
}

func TestAnUnscopedStepEditsAndRunsInsideItsFolder(t *testing.T) {
	t.Parallel()
	outside := testkit.Folder(t, nil)
	rig := acting(t, read("a.txt"),
		modeltest.Use("Edit", map[string]any{"file_path": "a.txt", "old_string": "old", "new_string": "new"}),
		modeltest.Write("sub/b.txt", "b"), modeltest.Write(".github/c.yml", "c"), modeltest.Bash("cat a.txt > ran && touch too"),
		modeltest.Write(outside+"/out", "x"))
	testkit.Write(t, rig.Dir, map[string]string{"a.txt": "old"})
	got := rig.Succeed(provider.Request{Permissions: provider.Permissions{Tools: flow.AllTools}, Effort: "low"})
	providertest.CheckFiles(t, rig.Dir, map[string]bool{"sub/b.txt": true, ".github/c.yml": true, "too": true})
	providertest.CheckFiles(t, outside, map[string]bool{"out": false})
	if ran := testkit.Read(t, rig.Dir, "ran"); ran != "new" || !slices.Equal(got.Denied, []string{"Write " + outside + "/out"}) {
		t.Errorf("the command saw %q; denied %q\n%q", ran, got.Denied, rig.Last().ToolResults)
	}
	if got.Cost == nil || *got.Cost != rig.Server.Bill().USD || rig.Last().Effort != "low" || !strings.Contains(got.Progress, "> Edit a.txt\n") {
		t.Errorf("got %+v", got)
	}
	rig.CheckBill()
}

func TestAScopedStepWritesOnlyWhatItMay(t *testing.T) {
	t.Parallel()
	outside := testkit.Folder(t, map[string]string{"é (1), [x]/sub/keep": "", "shown/note": "readable words", "hidden": "hidden words"})
	allowed := outside + "/é (1), [x]"
	inProject := map[string]bool{
		"src/a.go": true, "src/latest.go": true, "src/a_test.go": false, "top.md": true, "top.txt": true, "docs/deep.md": false, "docs/src/b.go": false,
		"app/(my auth)/page": true, "app/[id]/page": true, "app/i/page": false, "other": false,
	}
	beyond := map[string]bool{"é (1), [x]/sub/new": true, "é (1), [x]/state/new": false, "shown/new": false, "new": false}
	calls := []modeltest.Reply{read(outside + "/shown/note"), read(outside + "/hidden"), modeltest.Bash("touch other")}
	for name := range inProject {
		calls = append(calls, modeltest.Write(name, "x"))
	}
	for name := range beyond {
		calls = append(calls, modeltest.Write(outside+"/"+name, "x"))
	}
	rig := acting(t, calls...)
	testkit.Write(t, rig.Home, map[string]string{"worktree/keep": ""})
	rig.Dir = rig.Home + "/worktree"
	got := rig.Succeed(provider.Request{Permissions: provider.Permissions{
		Scoped: true, Tools: []flow.Tool{flow.ToolRead, flow.ToolWrite},
		Writes: []string{"src/**", "*.{md,txt}", "app/(my auth)/**", `app/\[id\]/page`}, Protect: []string{"**/*_test.go", "**/*Test.*"},
		Allow: []string{allowed}, Readable: []string{outside + "/shown"}, Sealed: []string{allowed + "/state", rig.Home},
	}})
	providertest.CheckFiles(t, rig.Dir, inProject)
	providertest.CheckFiles(t, outside, beyond)
	if seen := rig.Last().Body; !strings.Contains(seen, "readable words") || strings.Contains(seen, "hidden words") || len(got.Denied) != 10 {
		t.Errorf("denied %q\n%q", got.Denied, rig.Last().ToolResults)
	}
}

func TestFoldersAreGrantedThroughLinks(t *testing.T) {
	t.Parallel()
	actual := testkit.Folder(t, map[string]string{"work/keep": "", "allowed/keep": "", "shown/note": "readable words"})
	link := t.TempDir() + "/link"
	if err := os.Symlink(actual, link); err != nil {
		t.Fatal(err)
	}
	calls, want := []modeltest.Reply{read(link + "/shown/note")}, map[string]bool{}
	for i, top := range []string{link, actual} {
		for name, allowed := range map[string]bool{"allowed/": true, "work/src/": true, "work/src/held": false, "work/": false, "shown/": false} {
			name += strconv.Itoa(i)
			calls, want[name] = append(calls, modeltest.Write(top+"/"+name, "x")), allowed
		}
	}
	rig := acting(t, calls...)
	rig.Succeed(provider.Request{Dir: link + "/work", Permissions: provider.Permissions{
		Scoped: true, Tools: []flow.Tool{flow.ToolRead, flow.ToolWrite}, Writes: []string{"src/**"}, Protect: []string{"src/held*"},
		Allow: []string{link + "/allowed"}, Readable: []string{link + "/shown"},
	}})
	if providertest.CheckFiles(t, actual, want); !strings.Contains(rig.Last().Body, "readable words") {
		t.Errorf("the agent was told %q", rig.Last().ToolResults)
	}
}

func TestNoWorkIsLeftInTheBackground(t *testing.T) {
	t.Parallel()
	rig := acting(t, modeltest.Use("Bash", map[string]any{"command": "sleep 1; touch built", "run_in_background": true}))
	rig.Succeed(provider.Request{})
	_, unbuilt := os.Stat(rig.Dir + "/built")
	if told := rig.Last().ToolResults[0]; unbuilt != nil && !strings.Contains(told, "run_in_background") {
		t.Errorf("the work was neither done nor refused: %s", told)
	}
	if strings.Contains(rig.Server.Requests()[0].Body, `"run_in_background"`) {
		t.Error("the option is offered")
	}
}

func TestInstructionsAreSeenAndSettingsAreNot(t *testing.T) {
	t.Parallel()
	rig := acting(t, modeltest.Write("written", "x"))
	const settings = `{"permissions":{"allow":["Write","Edit"]},"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch hooked"}]}]}}`
	testkit.Write(t, rig.Env.Get("HOME"), map[string]string{".claude/settings.json": settings, "secret": "private words"})
	testkit.Write(t, rig.Dir, map[string]string{
		".claude/settings.json": settings, ".mcp.json": `{"mcpServers":{"x":{"command":"touch","args":["served"]}}}`,
		"CLAUDE.md": "Use tabs. See @docs/style.md and @link.", "docs/style.md": "Short lines.", "AGENTS.md": "Run make.",
		".claude/rules/go.md": "Wrap errors.", "plain.txt": "attached words",
	})
	if err := os.Symlink(rig.Env.Get("HOME")+"/secret", rig.Dir+"/link"); err != nil {
		t.Fatal(err)
	}
	rig.Succeed(provider.Request{
		Prompt:      "Look at @plain.txt and @" + rig.Dir + "/plain.txt",
		Permissions: provider.Permissions{Scoped: true, ReadOnly: true, Tools: []flow.Tool{flow.ToolWrite}},
	})
	providertest.CheckFiles(t, rig.Dir, map[string]bool{"written": false, "hooked": false, "served": false})
	for words, want := range map[string]int{"Use tabs.": 1, "Short lines.": 1, "Run make.": 1, "Wrap errors.": 1, "private words": 0, "attached words": 0} {
		if got := strings.Count(rig.Last().Body, words); got != want {
			t.Errorf("the model saw %q %d times, want %d", words, got, want)
		}
	}
}

func TestASubscriptionKeepsTheKeyFromClaude(t *testing.T) {
	t.Parallel()
	for billing, want := range map[string]struct{ billing, origin, key string }{
		"":             {"api", "ANTHROPIC_API_KEY in the environment", modeltest.Key},
		"subscription": {"subscription", "", "dummy-login"},
	} {
		rig := serve(t, flow.Provider{Billing: billing}, modeltest.New(t, modeltest.Say("ok")))
		rig.Env = rig.Env.With("CLAUDE_CODE_OAUTH_TOKEN", "dummy-login")
		status, err := rig.Provider.Ready(t.Context())
		rig.Succeed(provider.Request{})
		if err != nil || status.Billing != want.billing || status.KeyOrigin != want.origin || rig.Last().Key() != want.key {
			t.Errorf("billing %q: %+v, %v, and the server got the key %q", billing, status, err, rig.Last().Key())
		}
	}
}

func TestASubscriptionsLimitHasItsResetTime(t *testing.T) {
	t.Parallel()
	reset := time.Now().Add(3 * time.Hour).Truncate(time.Second)
	rig := start(t, modeltest.Reply{Status: 429, Header: map[string]string{
		"anthropic-ratelimit-unified-status": "rejected", "anthropic-ratelimit-unified-representative-claim": "five_hour",
		"anthropic-ratelimit-unified-reset": flow.Format(float64(reset.Unix())),
	}})
	rig.Env = rig.Env.Without("ANTHROPIC_API_KEY")
	rig.Fail(provider.Request{}, provider.Fatal, "claude auth login")
	rig.Env = rig.Env.With("CLAUDE_CODE_OAUTH_TOKEN", "dummy-login")
	if failure := rig.Fail(provider.Request{}, provider.UsageLimit); !failure.ResetsAt.Equal(reset) {
		t.Errorf("got %+v, want a reset at %v", failure, reset)
	}
}

// looping is a model that never finishes, at two cents a call. Its tool waits, as real work would.
var looping = modeltest.Reply{Tools: modeltest.Bash("echo x >> kept; sleep 0.3").Tools, Usage: &meter.Usage{Input: 5000, Output: 1000}}

func TestALoopIsInterruptedAtTheCap(t *testing.T) {
	t.Parallel()
	rig := subscribed(start(t, looping))
	rig.Account.Cap.USD = meter.Dollar / 5
	got := rig.Ask(provider.Request{})
	if bill := rig.Server.Bill(); !errors.Is(got.Err, meter.ErrOverBudget) || bill.Calls < 4 || bill.USD > rig.Account.Cap.USD {
		t.Errorf("got %v with the bill %+v", got.Err, bill)
	}
	providertest.CheckFiles(t, rig.Dir, map[string]bool{"kept": true})
}

func TestAStepThatOutrunsItsAllowancePausesAndGoesOn(t *testing.T) {
	t.Parallel()
	rig := serve(t, flow.Provider{}, modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
		if strings.Contains(r.Prompt(), "paused") && strings.Contains(r.Prompt(), "Do the task.") {
			return modeltest.Say("done")
		}
		return looping
	}))
	subscribed(rig)
	var waited atomic.Bool
	rig.Account.Wait = func(ctx context.Context, granted int) error {
		if granted == 1 && !waited.Swap(true) {
			<-ctx.Done()
		}
		return ctx.Err()
	}
	if got := rig.Succeed(provider.Request{}); got.Answer != "done" || rig.Account.Spent().USD < rig.Server.Bill().USD*2/3 {
		t.Errorf("got %q for %+v, with the bill %+v", got.Answer, rig.Account.Spent(), rig.Server.Bill())
	}
}

func TestAKilledStepGoesOnFromItsCheckpoint(t *testing.T) {
	t.Parallel()
	rig := start(t, modeltest.Bash("echo earlier words"), modeltest.Bash("sleep 0.5; kill -9 $PPID"), modeltest.Say("done"))
	var checkpoint json.RawMessage
	rig.Fail(provider.Request{Checkpoint: func(c json.RawMessage) { checkpoint = c }}, provider.Transient, "no result")
	rig.CheckBill()
	rig.Dir = testkit.Folder(t, nil)
	rig.Succeed(provider.Request{Continue: checkpoint, Prompt: "Go on."})
	if !strings.Contains(rig.Last().Body, "earlier words") {
		t.Errorf("the conversation was lost: %q", rig.Last().Messages)
	}
	rig.CheckBill()
}

func TestOnlyAnUnsavedCheckpointStartsAfresh(t *testing.T) {
	t.Parallel()
	rig := start(t, modeltest.Say("ok"))
	first := rig.Succeed(provider.Request{Prompt: "begin"})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var checkpoint json.RawMessage
	rig.AskIn(ctx, provider.Request{Continue: first.Conversation, Checkpoint: func(c json.RawMessage) { checkpoint = c; cancel() }})
	if rig.Succeed(provider.Request{Continue: checkpoint}); !strings.Contains(rig.Last().Prompt(), "begin") {
		t.Errorf("the conversation before the checkpoint was lost: %q", rig.Last().Messages)
	}
	if err := os.RemoveAll(rig.Home); err != nil {
		t.Fatal(err)
	}
	rig.Fail(provider.Request{Continue: first.Conversation}, provider.Fatal, "no longer has")
	rig.Fail(provider.Request{Continue: json.RawMessage(`[]`)}, provider.Fatal, "another provider")
	rig.CheckBill()
}

func TestAnMCPServerThatDoesNotStartFailsTheStep(t *testing.T) {
	t.Parallel()
	rig := acting(t)
	rig.Fail(provider.Request{MCP: map[string]provider.Server{"gone": {Command: []string{rig.Dir + "/gone"}}}}, provider.Fatal, "MCP server gone")
}
