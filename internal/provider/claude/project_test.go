package claude_test

import (
	"strings"
	"testing"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/provider/modeltest"
	"rein/internal/provider/providertest"
	"rein/internal/testkit"
)

var project = providertest.Project{Program: "claude", Skills: ".claude/skills", Hooks: true, Files: map[string]string{
	".claude/settings.json": `{"permissions": {"deny": ["Bash(touch denied:*)"]},
		"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}}`,
	".mcp.json": `{"mcpServers": {"my.notes": {"command": "sh", "args": ["server"], "env": {"SECRET": "${WORD}"}},
		"broken": {"command": "false"}}}`,
}}

func TestDenyRulesHoldInACopyAndAllowRulesDoNot(t *testing.T) {
	t.Parallel()
	checkout := testkit.Folder(t, map[string]string{".git/HEAD": "", "app/a/x": "hidden words"})
	testkit.Write(t, checkout, map[string]string{
		".claude/settings.json":           `{"permissions": {"deny": ["Read(/app/top/**)"], "allow": ["Edit"]}}`,
		"app/.claude/settings.json":       `{"permissions": {"deny": ["Read(./a/**)", "Read(/b/**)", "Read(*.pem)"]}}`,
		"app/.claude/settings.local.json": `{"permissions": {"deny": ["Read(/` + checkout + `/app/c/**)", "Bash(echo $(id) x:*)"]}}`,
	})
	files, calls := map[string]string{"open": "plain words"}, []modeltest.Reply{read("open")}
	for _, name := range []string{"a/x", "b/x", "c/x", "top/x", "deep/key.pem", "users/x"} {
		files[name], calls = "hidden words", append(calls, read(name))
	}
	rig := acting(t, append(calls, modeltest.Bash("cat a/x"), modeltest.Bash("cat "+checkout+"/app/a/x"), modeltest.Write("new", "x"))...)
	rig.Dir = testkit.Folder(t, nil) + "/my [copy]/app"
	testkit.Write(t, rig.Dir, files)
	testkit.Write(t, rig.Env.Folder("CLAUDE_CONFIG_DIR", ".claude"), map[string]string{
		"settings.json": `{"permissions": {"deny": ["Read(users/**)"]}}`,
	})
	rig.Succeed(provider.Request{
		Project:     rig.ReadProject("claude", checkout+"/app"),
		Permissions: provider.Permissions{Scoped: true, ReadOnly: true, Tools: []flow.Tool{flow.ToolRead, flow.ToolWrite, flow.ToolShell}},
	})
	providertest.CheckFiles(t, rig.Dir, map[string]bool{"new": false})
	if last := rig.Last(); strings.Contains(last.Body, "hidden words") || !strings.Contains(last.Body, "plain words") {
		t.Errorf("the tools gave %q", last.ToolResults)
	}
}
