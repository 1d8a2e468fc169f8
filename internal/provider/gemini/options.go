package gemini

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/provider/agent"
	"rein/internal/provider/agentconfig"
)

type object = map[string]any

var toolsOf = map[flow.Tool][]string{
	flow.ToolRead:    {"read_file", "read_many_files", "list_directory", "glob"},
	flow.ToolGrep:    {"grep_search"},
	flow.ToolWrite:   {"write_file"},
	flow.ToolEdit:    {"replace"},
	flow.ToolShell:   {"run_shell_command", "list_background_processes", "read_background_output"},
	flow.ToolBrowser: {"web_fetch"},
}

func setOptions(l *agent.Invocation, home string) error {
	grant, servers := l.Request.Permissions, serverNames(l.Request.Servers())
	policyFile, policyErr := l.WriteFile("policy.toml", policy(l, servers))
	l.Env = l.Env.Without("GEMINI_SANDBOX", "GEMINI_SYSTEM_MD", "GEMINI_CLI_TRUST_WORKSPACE").
		With("GEMINI_CLI_HOME", home).With("GEMINI_CLI_NO_RELAUNCH", "true").With("NO_BROWSER", "true")
	settingsFile, settingsErr := l.WriteFile("settings.json", []byte(flow.Format(settings(l))))
	// They may hold an MCP server's secrets, so only a link to them is kept with the session.
	linkErr := l.Unprepared(os.Symlink(settingsFile, filepath.Join(home, ".gemini", "settings.json")))
	var skillsErr error
	if skills := agent.Skills(l.Request, ".gemini/skills", ".agents/skills"); skills != "" {
		skillsErr = l.Unprepared(os.WriteFile(filepath.Join(home, ".gemini", "GEMINI.md"), []byte(skills), 0o600))
	}
	if l.Gateway != nil {
		l.Env = l.Env.With("GOOGLE_GEMINI_BASE_URL", l.Gateway.URL).With("GEMINI_API_KEY", l.Gateway.Token)
	} else if l.Config.URL != "" {
		l.Env = l.Env.With("GOOGLE_VERTEX_BASE_URL", l.Config.URL).With("CODE_ASSIST_ENDPOINT", l.Config.URL)
	}
	if l.Request.Terminal == nil {
		l.Option("--output-format", "stream-json")
	}
	l.Argv = append(l.Argv, "--skip-trust", "--approval-mode", "default", "--extensions", "none")
	l.Option("--model", l.Model)
	l.Option("--policy", policyFile)
	l.Option("--allowed-mcp-server-names", cmp.Or(strings.Join(servers, ","), "none"))
	for _, folder := range slices.Concat(grant.Allow, grant.Readable) {
		l.Option("--include-directories", filepath.Clean(folder))
	}
	return cmp.Or(policyErr, settingsErr, linkErr, skillsErr)
}

// policy denies every tool, allows what is granted, and then denies what the project does.
func policy(l *agent.Invocation, servers []string) []byte {
	const allow = "\n[[rule]]\ndecision = \"allow\"\npriority = 900\nallowRedirection = true\ntoolName = %q\n"
	grant := l.Request.Permissions
	rules := []byte("[[rule]]\ndecision = \"deny\"\npriority = 800\ntoolName = \"*\"\n")
	if l.Request.Terminal != nil { // A person has no grant, and gemini asks them.
		rules = nil
	}
	for _, tool := range flow.AllTools {
		writes := tool == flow.ToolWrite || tool == flow.ToolEdit
		if !grant.Has(tool) || writes && grant.ReadOnly && len(grant.Allow) == 0 {
			continue
		}
		for _, name := range toolsOf[tool] {
			rules = fmt.Appendf(rules, allow, name)
		}
	}
	if grant.Has(flow.ToolBrowser) && l.Gateway == nil { // the vendor runs it, at a cost that has no bound
		rules = fmt.Appendf(rules, allow, "google_web_search")
	}
	for _, server := range servers {
		rules = fmt.Appendf(rules, allow+"mcpName = %q\n", "*", server)
	}
	for _, rule := range l.Request.Project.Deny {
		tool, command := agentconfig.SplitRule(rule)
		rules = fmt.Appendf(rules, "\n[[rule]]\ndecision = \"deny\"\npriority = 950\ntoolName = %s\n", flow.JSON(cmp.Or(olderNames[tool], tool)))
		if command != "" && cmp.Or(olderNames[tool], tool) == "run_shell_command" {
			rules = fmt.Appendf(rules, "commandPrefix = %s\n", flow.JSON(command))
		}
	}
	return rules
}

// olderNames are what settings may still call gemini's tools.
var olderNames = map[string]string{
	"ShellTool": "run_shell_command", "ReadFileTool": "read_file", "WriteFileTool": "write_file", "EditTool": "replace",
	"WebFetchTool": "web_fetch", "search_file_content": "grep_search",
}

// settings are given as the user's. The project's own are not read, because gemini
// loads settings before --skip-trust makes it trust the folder.
func settings(l *agent.Invocation) object {
	auth := "oauth-personal"
	if l.Gateway != nil {
		auth = "gemini-api-key"
	} else if l.Access.Kind == agent.API {
		auth = "vertex-ai"
	}
	hooks := object{}
	for event, groups := range l.Request.Hooks() {
		hooks[event] = groups
	}
	return object{
		"security":     object{"auth": object{"selectedType": auth}},
		"general":      object{"enableAutoUpdate": false, "maxAttempts": 1, "sessionRetention": object{"enabled": false}},
		"privacy":      object{"usageStatisticsEnabled": false},
		"advanced":     object{"ignoreLocalEnv": true}, // a .env would give it the keys again
		"hooksConfig":  object{"enabled": len(hooks) > 0},
		"hooks":        hooks,
		"skills":       object{"enabled": false},
		"experimental": object{"enableAgents": false, "directWebFetch": true},
		"tools":        object{"sandbox": false, "discoveryCommand": "", "callCommand": ""},
		"context":      object{"fileName": []string{"GEMINI.md", "AGENTS.md", "CLAUDE.md"}},
		"mcpServers":   serverSettings(l),
	}
}

func serverNames(servers map[string]provider.Server) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		names = append(names, serverName(name))
	}
	return names
}

// serverName has no underscore, which gemini takes for the end of the name.
func serverName(name string) string {
	return strings.NewReplacer("_", "-", ".", "-", ",", "-", " ", "-").Replace(name)
}

func serverSettings(l *agent.Invocation) object {
	entries := object{}
	for name, s := range l.Request.Servers() {
		entry := object{"httpUrl": s.URL, "headers": orEmpty(s.Headers)}
		if len(s.Command) > 0 {
			entry = object{"command": s.Command[0], "args": s.Command[1:], "env": orEmpty(s.Env)}
		}
		entries[serverName(name)] = entry
	}
	return entries
}

func orEmpty(values map[string]string) map[string]string {
	if values == nil {
		return map[string]string{}
	}
	return values
}
