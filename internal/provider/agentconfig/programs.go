package agentconfig

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"rein/internal/provider/agent"
	"rein/internal/text/diag"
	"rein/internal/text/jsonnode"
	"rein/internal/text/plain"
)

func (r *reader) claude() {
	users := r.env.Folder("CLAUDE_CONFIG_DIR", ".claude")
	r.claudeRules(r.json(filepath.Join(users, "settings.json"), diag.Error), users, r.dir)
	var disabled []string
	var hooks []*jsonnode.Node
	hooked := true
	for _, folder := range r.folders {
		for _, name := range []string{"settings.json", "settings.local.json"} {
			root := r.json(filepath.Join(folder, ".claude", name), diag.Error)
			if r.claudeRules(root, folder, folder); folder != r.dir {
				continue
			}
			hooks = append(hooks, root.Get("hooks"))
			if off := root.Get("disableAllHooks"); !off.Absent() {
				hooked = off.Text != "true"
			}
			if names := root.Get("disabledMcpjsonServers"); names != nil {
				for _, name := range names.Items {
					disabled = append(disabled, name.Text)
				}
			}
		}
	}
	for _, events := range hooks {
		if hooked {
			r.hooks(events, "PermissionRequest") // Its only use is to allow what a step was not given.
		}
	}
	r.servers(r.json(filepath.Join(r.dir, ".mcp.json"), diag.Warning).Get("mcpServers"), disabled...)
}

// claudeRules gives a rule about a path twice: for the checkout, and with one leading slash for whichever
// copy of the work folder a step has. In the file, /path starts at anchor and ./path at current.
func (r *reader) claudeRules(root *jsonnode.Node, anchor, current string) {
	r.rules(root.Get("permissions").Get("deny"), func(tool, what string) {
		var from string
		switch {
		case what == "" || !slices.Contains(PathTools, tool):
			r.deny(tool, what)
			return
		case strings.HasPrefix(what, "//"):
			from = "/"
		case strings.HasPrefix(what, "~/"):
			from, what = r.env.Folder("HOME", ""), what[1:]
		case strings.HasPrefix(what, "/"):
			from = anchor
		default:
			r.deny(tool, what) // claude knows best at which depths a bare name matches.
			from = current
		}
		whole := filepath.ToSlash(filepath.Join(agent.QuotePath(from), what))
		r.deny(tool, "/"+whole)
		if top := agent.QuotePath(r.folders[0]); strings.HasPrefix(whole, top+"/") {
			up, _ := filepath.Rel(r.dir, r.folders[0]) // Both are absolute.
			r.deny(tool, "/"+filepath.ToSlash(up)+strings.TrimPrefix(whole, top))
		}
	})
}

// PathTools are claude's tools whose rules are about paths.
var PathTools = []string{"Read", "Edit", "Write", "MultiEdit", "NotebookEdit", "Glob", "Grep"}

func (r *reader) gemini() {
	for _, folder := range append([]string{r.env.Folder("GEMINI_CLI_HOME", "")}, r.folders...) {
		root := r.json(filepath.Join(folder, ".gemini", "settings.json"), diag.Error)
		r.rules(root.Get("tools").Get("exclude"), r.deny)
		r.rules(root.Get("excludeTools"), r.deny)
		if folder != r.dir {
			continue
		}
		if on := root.Get("hooksConfig").Get("enabled"); on == nil || on.Text != "false" {
			r.hooks(root.Get("hooks"))
		}
		r.servers(root.Get("mcpServers"))
	}
}

func (r *reader) opencode() {
	folders := []string{filepath.Join(r.env.Folder("XDG_CONFIG_HOME", ".config"), "opencode")}
	for _, folder := range r.folders {
		folders = append(folders, folder, filepath.Join(folder, ".opencode"))
	}
	for i, folder := range folders {
		for _, name := range []string{"opencode.json", "opencode.jsonc"} {
			root := r.json(filepath.Join(folder, name), diag.Error)
			if r.opencodeRules(root.Get("permission")); i >= len(folders)-2 {
				r.servers(root.Get("mcp"))
			}
		}
	}
}

// opencodeRules takes the denials, and none of the exceptions to them.
func (r *reader) opencodeRules(permission *jsonnode.Node) {
	denies := func(n *jsonnode.Node) bool { return n.Is(jsonnode.String) && n.Text == "deny" }
	for _, tool := range members(permission) {
		if denies(tool.Value) && tool.Key.Text != "*" {
			r.deny(tool.Key.Text, "")
		}
		for _, pattern := range tool.Value.Members {
			if denies(pattern.Value) {
				r.deny(tool.Key.Text, pattern.Key.Text)
			}
		}
	}
	for _, tool := range []string{"read", "glob", "list", "grep", "edit", "bash", "webfetch"} {
		if denies(permission) || denies(permission.Get("*")) && permission.Get(tool) == nil {
			r.deny(tool, "")
		}
	}
}

var (
	// starlarkCall also matches a comment, so that a rule inside one is passed over.
	starlarkCall = plain.Pattern(`#.*|prefix_rule\((?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|#.*|[^)])*\)`)
	forbidden    = plain.Pattern(`decision\s*=\s*["']forbidden["']`)
)

func (r *reader) codex() {
	folders := []string{r.env.Folder("CODEX_HOME", ".codex")}
	for _, folder := range r.folders {
		folders = append(folders, filepath.Join(folder, ".codex"))
	}
	for _, folder := range folders {
		entries, _ := os.ReadDir(filepath.Join(folder, "rules")) // Most have none.
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) != ".rules" {
				continue
			}
			for _, call := range starlarkCall().FindAllString(r.text(filepath.Join(folder, "rules", entry.Name()), diag.Error), -1) {
				if call[0] != '#' && forbidden().MatchString(call) {
					r.Deny = append(r.Deny, call)
				}
			}
		}
	}
	path := filepath.Join(r.dir, ".codex", "config.toml")
	var config struct {
		Servers map[string]any `toml:"mcp_servers"`
	}
	if _, err := toml.Decode(r.text(path, diag.Warning), &config); err != nil {
		r.unreadable(path, err, diag.Warning)
	}
	for _, name := range slices.Sorted(maps.Keys(config.Servers)) {
		r.server(diag.Pos{File: path}, name, config.Servers[name])
	}
}
