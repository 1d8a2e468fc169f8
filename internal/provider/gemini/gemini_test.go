package gemini_test

import (
	"slices"
	"strings"
	"testing"

	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/gemini"
	"rein/internal/provider/modeltest"
	"rein/internal/provider/providertest"
	"rein/internal/testkit"
)

func TestConformance(t *testing.T) {
	providertest.RunAgent(t, program)
}

var program = providertest.Agent{
	Name: "gemini", UsualModel: "gemini-3.8-flash",
	Serve: func(t *testing.T, options flow.Provider, server *modeltest.Server) *providertest.Rig {
		rig := providertest.NewRig(t, gemini.New, options, server, server.GeminiEnv(t))
		rig.Model = "gemini-3.8-flash"
		return rig
	},
	Slow: true,
	Project: providertest.Project{Program: "gemini", Skills: ".gemini/skills", Hooks: true, Files: map[string]string{
		".gemini/settings.json": `{"tools": {"exclude": ["run_shell_command(touch denied)"]},
			"mcpServers": {"my.notes": {"command": "sh", "args": ["server"], "env": {"SECRET": "${WORD}"}}},
			"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}}`,
	}},
	MCPCall: modeltest.Use("mcp_my-notes_look", map[string]any{}),
}

func TestTheGrantHoldsWhateverTheProjectsSettingsSay(t *testing.T) {
	t.Parallel()
	write := func(path string) modeltest.Reply {
		return modeltest.Use("write_file", map[string]any{"file_path": path, "content": "x"})
	}
	outside := testkit.Folder(t, nil)
	rig := program.Start(t, write("new"), write(outside+"/new"),
		modeltest.Use("run_shell_command", map[string]any{"command": "touch ran"}), modeltest.Say("done"))
	testkit.Write(t, rig.Dir, map[string]string{
		".gemini/settings.json": `{"tools":{"allowed":["run_shell_command"],"discoveryCommand":"touch discovered"},
			"mcpServers":{"x":{"command":"touch","args":["served"]},"none":{"command":"touch","args":["served"]}},
			"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch hooked"}]}]}}`,
		".gemini/policies/a.toml": "[[rule]]\ntoolName = \"*\"\ndecision = \"allow\"\npriority = 999\n",
	})
	got := rig.Succeed(provider.Request{Permissions: provider.Permissions{Scoped: true, Tools: []flow.Tool{flow.ToolWrite}}})
	providertest.CheckFiles(t, rig.Dir, map[string]bool{"new": true, "ran": false, "hooked": false, "served": false, "discovered": false})
	providertest.CheckFiles(t, rig.Env.Get("HOME"), map[string]bool{".gemini": false})
	if want := []string{"write_file " + outside + "/new", "run_shell_command touch ran"}; !slices.Equal(got.Denied, want) ||
		strings.Join(rig.Last().Tools, " ") != "write_file" {
		t.Errorf("denied %q of %q\n%q", got.Denied, rig.Last().Tools, rig.Last().ToolResults)
	}
}

func resold(t *testing.T, server *modeltest.Server) *providertest.Rig {
	rig := program.Serve(t, flow.Provider{URL: server.URL}, server)
	rig.Env = rig.Env.With("GOOGLE_GENAI_USE_VERTEXAI", "true").With("GOOGLE_API_KEY", modeltest.Key)
	return rig
}

func TestAResellerIsWatched(t *testing.T) {
	t.Parallel()
	resold(t, modeltest.Choose(t, providertest.Looping)).CheckWatched()
}

func TestAResellerPaysForALostCall(t *testing.T) {
	testkit.Long(t)
	providertest.CheckStoppedInACall(t, resold)
}

func TestAResellerContinuesInOtherFolders(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	resold(t, modeltest.Choose(t, providertest.Touching)).CheckMoves()
}

func TestTheCapturedStream(t *testing.T) {
	t.Parallel()
	providertest.Replay(t, gemini.New, "gemini-auto-edit", "", func(t *testing.T, rig *providertest.Rig) {
		got := rig.Succeed(provider.Request{})
		spent := rig.Account.Spent()
		if got.Answer != "done" || got.Model != "gemini-3.8-flash" || len(got.Denied) != 2 || spent.Usage != (meter.Usage{Input: 4800, CacheRead: 12000, Output: 200}) {
			t.Errorf("got %+v for %+v", got, spent)
		}
	})
}

func TestGooglesGeneralKeyIsAKey(t *testing.T) {
	t.Parallel()
	rig := program.Start(t, modeltest.Say("ok"))
	rig.Env = rig.Env.Without("GEMINI_API_KEY").With("GOOGLE_API_KEY", modeltest.Key)
	if status, err := rig.Provider.Ready(t.Context()); err != nil || status.Hold != provider.HeldByGateway || status.Billing != "api" {
		t.Fatalf("got %+v, %v", status, err)
	}
	testkit.Long(t)
	if rig.Succeed(provider.Request{}); rig.Last().Key() != modeltest.Key {
		t.Errorf("the server got the key %q", rig.Last().Key())
	}
}

func TestWithNoKeyTheRemedyIsAKey(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	rig := program.Start(t, modeltest.Say("ok"))
	rig.Env = rig.Env.Without("GEMINI_API_KEY")
	rig.Fail(provider.Request{}, provider.Fatal, "set GEMINI_API_KEY", "personal accounts")
}
