package opencode

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"rein/internal/flow"
	"rein/internal/git"
	"rein/internal/provider"
	"rein/internal/provider/agent"
	"rein/internal/provider/agentconfig"
	"rein/internal/sys/paths"
)

const agentName = "rein"

type object = map[string]any

func configure(l *agent.Invocation, v vendor, id string) error {
	config := object{
		"autoupdate": false, "share": "disabled", "snapshot": false, "formatter": false, "lsp": false,
		"enabled_providers": []string{v.name},
		"provider":          object{v.name: vendorConfig(l, v, id)},
		"agent":             object{agentName: object{"mode": "primary", "permission": permissions(l.Request)}},
		"experimental":      object{"continue_loop_on_deny": true},
		"mcp":               servers(l.Request.Servers()),
	}
	skills := agent.Skills(l.Request, ".opencode/skills", ".opencode/skill", ".claude/skills", ".agents/skills")
	if text := agent.Instructions(l.Request) + skills; text != "" {
		path, err := l.WriteFile("instructions.md", []byte(text))
		if err != nil {
			return err
		}
		config["instructions"] = []string{path}
	}
	raw, _ := json.Marshal(config)
	// opencode would replace these, even inside a string, by a variable or a file.
	literal := strings.NewReplacer("{env:", `\u007benv:`, "{file:", `\u007bfile:`).Replace(string(raw))
	path, err := l.WriteFile("opencode.json", []byte(literal))
	l.Env = slices.Concat(l.Env.Without("OPENCODE_CONFIG_CONTENT", "OPENCODE_CONFIG_DIR", "OPENCODE_PERMISSION"), quiet, agent.Env{
		"OPENCODE_CONFIG=" + path, "OPENCODE_DISABLE_PROJECT_CONFIG=1", "OPENCODE_DISABLE_CLAUDE_CODE=1", "OPENCODE_DISABLE_EXTERNAL_SKILLS=1",
	})
	if l.Gateway != nil { // those plugins are for logins
		l.Env = l.Env.With("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1")
	}
	if l.Config.MaxTokens > 0 {
		l.Env = l.Env.With(outputLimit, strconv.FormatInt(l.Config.MaxTokens, 10))
	}
	return err
}

const outputLimit = "OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX"

// vendorConfig names the model, so that one newer than opencode's list can be called.
func vendorConfig(l *agent.Invocation, v vendor, id string) object {
	options := object{}
	if l.Gateway != nil {
		options = object{"baseURL": l.Gateway.URL + v.path, "apiKey": l.Gateway.Token, "timeout": false}
	} else if address := cmp.Or(l.Access.URL, l.Config.URL); address != "" {
		options["baseURL"] = address + v.path
	}
	return object{"models": object{id: object{}}, "options": options}
}

// rules is a JSON object whose order matters: the last rule that matches wins.
type rules []rule

type rule struct {
	pattern string
	action  any
}

func (r rules) MarshalJSON() ([]byte, error) {
	var members []string
	for _, rule := range r {
		pattern, _ := json.Marshal(rule.pattern)
		action, _ := json.Marshal(rule.action)
		members = append(members, string(pattern)+":"+string(action))
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

var permissionsOf = map[flow.Tool][]string{
	flow.ToolRead: {"read", "glob", "list"}, flow.ToolGrep: {"grep"}, flow.ToolShell: {"bash"}, flow.ToolBrowser: {"webfetch"},
}

func permissions(request *provider.Request) rules {
	grant := request.Permissions
	all, outside := rules{{"*", "deny"}}, rules{{"*", "deny"}}
	for _, tool := range flow.AllTools {
		for _, name := range permissionsOf[tool] {
			if grant.Has(tool) {
				all = append(all, rule{name, "allow"})
			}
		}
	}
	if grant.Has(flow.ToolWrite, flow.ToolEdit) {
		all = append(all, rule{"edit", editRules(request)})
	}
	for _, folder := range paths.Spellings(slices.Concat(grant.Allow, grant.Readable)...) {
		outside = append(outside, rule{filepath.Join(folder, "*"), "allow"})
	}
	for name := range request.Servers() {
		all = append(all, rule{regexp.MustCompile(`[^\w-]`).ReplaceAllString(name, "_") + "_*", "allow"})
	}
	all = append(all, rule{"external_directory", outside})
	if request.Terminal != nil { // A person has no grant, and opencode asks them.
		all = rules{{"*", "ask"}, {"glob", "allow"}, {"list", "allow"}}
	}
	for _, denied := range request.Project.Deny {
		all = all.denying(agentconfig.SplitRule(denied))
	}
	return all
}

// denying puts a denial last, where it wins. An empty pattern denies the whole tool.
func (r rules) denying(tool, pattern string) rules {
	var action any = "deny"
	if i := slices.IndexFunc(r, func(old rule) bool { return old.pattern == tool }); i >= 0 {
		patterns, has := r[i].action.(rules)
		if !has {
			patterns = rules{{"*", r[i].action}}
		}
		if r = slices.Delete(r, i, i+1); pattern != "" {
			action = patterns.denying(pattern, "")
		}
	} else if pattern != "" {
		action = rules{{pattern, "deny"}}
	}
	return append(r, rule{tool, action})
}

// editRules comes as near to the globs as it can without denying what they allow.
// Its patterns start at the top of the repository, or outside one at the root.
func editRules(request *provider.Request) rules {
	grant, edit := request.Permissions, rules{{"*", "deny"}}
	repository, _ := git.Around(request.Dir, nil)
	top := cmp.Or(repository.Root, "/")
	add := func(folder, pattern, action string) {
		relative, _ := filepath.Rel(top, folder)
		pattern = filepath.ToSlash(filepath.Join(relative, pattern))
		edit = append(slices.DeleteFunc(edit, func(r rule) bool { return r.pattern == pattern }), rule{pattern, action})
	}
	if !grant.ReadOnly && len(grant.Writes) == 0 {
		add(request.Dir, "*", "allow")
	}
	wider := regexp.MustCompile(`\*\*/?|\\.|\[.*\]`)
	for _, glob := range spelt(grant.Writes) {
		add(request.Dir, wider.ReplaceAllString(glob, "*"), "allow")
	}
	for _, folder := range paths.Spellings(grant.Allow...) {
		add(folder, "*", "allow")
	}
	exact := regexp.MustCompile(`^[^*?\[\\]*(\*\*|\*\*/\*[^*?\[\\/]*)?$`)
	for _, glob := range spelt(grant.Protect) {
		if exact.MatchString(glob) {
			add(request.Dir, wider.ReplaceAllString(glob, "*"), "deny")
		}
	}
	return edit
}

func spelt(globs []string) (plain []string) {
	for _, glob := range globs {
		plain = append(plain, agent.WithoutBraces(glob)...)
	}
	return plain
}

func servers(wanted map[string]provider.Server) object {
	type entry struct {
		Type        string            `json:"type"`
		Command     []string          `json:"command,omitempty"`
		Environment map[string]string `json:"environment,omitempty"`
		URL         string            `json:"url,omitempty"`
		Headers     map[string]string `json:"headers,omitempty"`
	}
	entries := object{}
	for name, s := range wanted {
		entries[name] = entry{Type: "remote", URL: s.URL, Headers: s.Headers}
		if len(s.Command) > 0 {
			entries[name] = entry{Type: "local", Command: s.Command, Environment: s.Env}
		}
	}
	return entries
}
