package claude

import (
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/provider/agent"
	"rein/internal/sys/paths"
	"rein/internal/text/plain"
)

var toolsOf = map[flow.Tool][]string{
	flow.ToolRead:    {"Read", "Glob"},
	flow.ToolGrep:    {"Grep"},
	flow.ToolWrite:   {"Write"},
	flow.ToolEdit:    {"Edit", "NotebookEdit"},
	flow.ToolShell:   {"Bash", "PowerShell"},
	flow.ToolBrowser: {"WebFetch", "WebSearch"},
}

// toolNames leaves out WebSearch behind the gateway: the vendor runs it, at a cost that has no bound.
func toolNames(l *agent.Invocation) (names []string) {
	for _, tool := range flow.AllTools {
		if l.Request.Permissions.Has(tool) {
			names = append(names, toolsOf[tool]...)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "WebSearch" && l.Gateway != nil })
}

// grantFlags turns a grant into claude's permissions. No settings file is read,
// because its allow rules and hooks would widen the grant. The run hands over what it may have of them.
func grantFlags(l *agent.Invocation) []string {
	request, grant := l.Request, l.Request.Permissions
	flags := []string{
		"--permission-mode", "dontAsk", "--restricted", "--setting-sources", "", "--strict-mcp-config", "--disable-slash-commands",
		"--tools", strings.Join(toolNames(l), ","),
	}
	add := func(flag string, values []string) {
		if len(values) > 0 {
			flags = append(append(flags, flag), values...)
		}
	}
	add("--allowedTools", allowRules(request))
	add("--disallowedTools", slices.Concat(denyRules(request), projectRules(request)))
	folders := slices.Concat(grant.Allow, grant.Readable, linkedWork(request))
	add("--add-dir", paths.Spellings(folders...))
	return flags
}

// allowRules needs none for reading, which claude allows inside its folders. An
// Edit rule covers every tool that changes a file.
func allowRules(request *provider.Request) (rules []string) {
	grant := request.Permissions
	if grant.Has(flow.ToolWrite, flow.ToolEdit) {
		switch {
		case grant.ReadOnly:
		case len(grant.Writes) == 0:
			rules = globRules(request, []string{"**"})
		default:
			rules = globRules(request, grant.Writes)
		}
		for _, folder := range paths.Spellings(grant.Allow...) {
			rules = append(rules, folderRule(folder))
		}
	}
	for _, tool := range []flow.Tool{flow.ToolShell, flow.ToolBrowser} {
		if grant.Has(tool) {
			rules = append(rules, toolsOf[tool]...)
		}
	}
	for _, server := range slices.Sorted(maps.Keys(request.Servers())) {
		rules = append(rules, "mcp__"+strings.Map(inToolName, server))
	}
	return rules
}

func inToolName(r rune) rune {
	if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
		return r
	}
	return '_'
}

// dependsOnCase matches a glob such as *Test.java. claude ignores letter case, and would deny
// latest.java with it, so such a glob is left to the comparison of trees.
var dependsOnCase = plain.Pattern(`\*\p{Lu}`)

func denyRules(request *provider.Request) []string {
	grant := request.Permissions
	rules := globRules(request, slices.DeleteFunc(slices.Clone(grant.Protect), dependsOnCase().MatchString))
	granted := append([]string{request.Dir}, grant.Allow...)
	for _, sealed := range paths.Spellings(slices.Concat(grant.Sealed, grant.Readable)...) {
		// A denial beats an allowance, so it would also close a granted folder inside it.
		if !slices.ContainsFunc(granted, func(folder string) bool { return paths.Holds(sealed, folder) }) {
			rules = append(rules, folderRule(sealed))
		}
	}
	return rules
}

// globRules anchors each glob at the work folder with a leading slash.
func globRules(request *provider.Request, globs []string) (rules []string) {
	links := linkedWork(request)
	for _, glob := range globs {
		for _, single := range agent.WithoutBraces(strings.TrimPrefix(glob, "./")) {
			for _, link := range links {
				rules = append(rules, ruleIn(link, single))
			}
			if single == "**" {
				rules = append(rules, "Edit(./**)")
			} else {
				rules = append(rules, editRule("/"+single))
			}
		}
	}
	return rules
}

// linkedWork has the work folder's name if there is a link in it. claude allows a path only if a rule matches it both as
// it is spelt and as it really is, and takes its own folder by the real name.
func linkedWork(request *provider.Request) []string {
	spellings := paths.Spellings(request.Dir)
	return spellings[:len(spellings)-1]
}

func folderRule(folder string) string { return ruleIn(folder, "**") }

// ruleIn has the two leading slashes of an absolute path.
func ruleIn(folder, glob string) string {
	path := filepath.ToSlash(folder)
	if runtime.GOOS == "windows" {
		path = "/" + strings.Replace(path, ":", "", 1)
	}
	return editRule("/" + strings.TrimSuffix(agent.QuotePath(path), "/") + "/" + glob)
}

func editRule(pattern string) string {
	// claude splits rules at a space or comma that follows a ")", until the next "(".
	if _, rest, _ := strings.Cut(pattern, ")"); strings.ContainsAny(rest, " ,") {
		pattern = strings.NewReplacer(`\)`, "[)(]", ")", "[)(]").Replace(pattern)
	}
	return "Edit(" + strings.NewReplacer(`\`, `\\`, `(`, `\(`, `)`, `\)`).Replace(pattern) + ")"
}
