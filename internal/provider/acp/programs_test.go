package acp_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"rein/internal/flow"
	"rein/internal/format/folder"
	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/acp"
	"rein/internal/provider/modeltest"
	"rein/internal/provider/providertest"
	"rein/internal/testkit"
	"rein/internal/text/yamlnode"
)

// documented is the manual's entry for a program, so that the suite tests what users are told to write.
func documented(t *testing.T, program string) flow.Provider {
	t.Helper()
	_, section, _ := strings.Cut(testkit.Read(t, "../../../docs", "providers.md"), "\n## acp\n")
	root, problems := yamlnode.Parse("providers.md", strings.TrimPrefix(strings.Split(section, "```")[1], "yaml"))
	block, more := folder.ReadProvider(root.Get("providers").Get(program + "-acp"))
	if block == nil || len(problems)+len(more) > 0 {
		t.Fatalf("the manual's entry for %s: %v %v", program, problems, more)
	}
	return *block
}

// rein passes such a program no flag, and reads none of its files.
var inapplicable = []string{"has lost no flag", "honours the project"}

var gemini = providertest.Agent{
	Name: "gemini", UsualModel: "gemini-3.8-flash", Slow: true, Except: inapplicable,
	Serve: func(t *testing.T, _ flow.Provider, server *modeltest.Server) *providertest.Rig {
		rig := providertest.NewRig(t, acp.New, documented(t, "gemini"), server, server.GeminiEnv(t))
		rig.Model = "gemini-3.8-flash"
		return rig
	},
	MCPCall: modeltest.Use("mcp_my.notes_look", map[string]any{}),
}

var opencode = providertest.Agent{
	Name: "opencode", UsualModel: "claude-sonnet-5-5", Slow: true, Except: inapplicable,
	Serve: func(t *testing.T, _ flow.Provider, server *modeltest.Server) *providertest.Rig {
		return providertest.NewRig(t, acp.New, documented(t, "opencode"), server, server.OpencodeEnv(t))
	},
	MCPCall: modeltest.Use("my_notes_look", map[string]any{}),
}

func TestGemini(t *testing.T)   { providertest.RunAgent(t, gemini) }
func TestOpencode(t *testing.T) { providertest.RunAgent(t, opencode) }

func TestRealProgramsAreAnsweredFromTheGrant(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	for _, c := range []struct {
		providertest.Agent
		write, path, shell string
	}{{gemini, "write_file", "file_path", "run_shell_command"}, {opencode, "write", "filePath", "bash"}} {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			write := func(path string) modeltest.Reply {
				return modeltest.Use(c.write, map[string]any{c.path: path, "content": "x"})
			}
			rig := c.Start(t, write("src/a.go"), write("src/a_test.go"), write("other"),
				modeltest.Use(c.shell, map[string]any{"command": "touch ran"}), modeltest.Say("done"))
			got := rig.Succeed(provider.Request{Permissions: provider.Permissions{
				Scoped: true, Tools: []flow.Tool{flow.ToolWrite}, Writes: []string{"src/**"}, Protect: []string{"**/*_test.go"},
			}})
			providertest.CheckFiles(t, rig.Dir, map[string]bool{"src/a.go": true, "src/a_test.go": false, "other": false, "ran": false})
			if want := []string{"edit src/a_test.go", "edit other", "execute touch ran"}; !slices.Equal(got.Denied, want) || got.Answer != "done" {
				t.Errorf("denied %q, and answered %q", got.Denied, got.Answer)
			}
		})
	}
}

func TestRealProgramsWithNoGatewayAreStoppedNearTheCap(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	for name, hold := range map[string]provider.Hold{"gemini": provider.Watched, "opencode": provider.Unmetered} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, options := modeltest.Choose(t, providertest.Looping), documented(t, name)
			env, model := server.OpencodeEnv, "claude-sonnet-5-5"
			if name == "gemini" {
				env, model = server.GeminiEnv, "gemini-3.8-flash"
			}
			options.Billing = "subscription"
			options.Env["ANTHROPIC_API_KEY"], options.Env["GEMINI_API_KEY"] = "its-own", "its-own"
			rig := providertest.NewRig(t, acp.New, options, server, env(t))
			rig.Account.Cap.USD = meter.Dollar / 4
			got, spent, bill := rig.Ask(provider.Request{Model: model}), rig.Account.Spent(), server.Bill()
			t.Logf("charged %v, billed %v for %d calls", spent.USD, bill.USD, bill.Calls)
			if !errors.Is(got.Err, meter.ErrOverBudget) || got.Hold != hold || bill.Calls < 2 || !spent.Estimated || spent.USD < bill.USD || bill.USD > rig.Account.Cap.USD {
				t.Errorf("got %v and %s, charged %+v, with the bill %+v", got.Err, got.Hold, spent, bill)
			}
		})
	}
}
