package agentconfig

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rein/internal/provider"
	"rein/internal/testkit"
)

func FuzzRead(f *testing.F) {
	files := [][3]string{ // the program, its file, and a seed
		{"claude", ".claude/settings.json", `{"permissions": {"deny": ["Read(/a/**)", "Bash(b:*)", 1]}, "hooks": {"Stop": [{"hooks": [{"command": "c", "timeout": 5}]}]}}`},
		{"claude", ".mcp.json", `{"mcpServers": {"a": {"command": "b", "args": ["${SET:-c}", "${UNSET:-d}"], "env": {"E": "{env:SET}"}}}}`},
		{"gemini", ".gemini/settings.json", `{"tools": {"exclude": ["a(b)"]}, "mcpServers": {"c": {"httpUrl": "d", "headers": {"e": "f"}}}}`},
		{"opencode", "opencode.json", `{"permission": {"*": "deny", "bash": {"a *": "deny"}}, "mcp": {"b": {"command": ["c"], "enabled": true}}}`},
		{"codex", ".codex/rules/a.rules", "# a\nprefix_rule(pattern = ['b)'], decision = \"forbidden\")\n"},
		{"codex", ".codex/config.toml", "[mcp_servers.a]\ncommand = 'b'\nargs = ['c']\n"},
	}
	var dirs []string
	for i, file := range files {
		f.Add(uint8(i), file[2])
		dirs = append(dirs, testkit.Folder(f, nil))
	}
	f.Add(uint8(1), `{"mcpServers": {"a": {"command": "b", "args": ["${SET:-", "c"]}}}`)
	f.Fuzz(func(t *testing.T, choice uint8, text string) {
		program, file, dir := files[int(choice)%len(files)][0], files[int(choice)%len(files)][1], dirs[int(choice)%len(files)]
		_ = os.Remove(filepath.Join(dir, file)) // Writing over a file waits for the disk.
		testkit.Write(t, dir, map[string]string{file: text})
		readFile(dir, file)
		config := Read(program, dir, []string{"HOME=" + filepath.Join(dir, "home")})
		for _, rule := range config.Deny {
			if program != "opencode" && strings.HasPrefix(rule, "-") { // opencode's rules are not arguments
				t.Errorf("the rule %q would be a flag", rule)
			}
		}
		project := &provider.Project{Hooks: map[string][]json.RawMessage{}, Servers: map[string]provider.Server{}}
		for _, extra := range config.Extras {
			extra.AddTo(project, func(name string) string { return map[string]string{"SET": `"\`}[name] })
			if extra.Server != nil && len(project.Servers[extra.Name].Command) != len(extra.Server.Command) {
				t.Errorf("the server %+v became %+v", extra.Server, project.Servers[extra.Name])
			}
		}
		if _, err := json.Marshal(project); err != nil {
			t.Errorf("the program cannot be given what was read: %v", err)
		}
	})
}
