package claude

import (
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/provider"
)

var toolsOf = map[flow.Tool][]string{
	flow.ToolRead:    {"Read", "Glob"},
	flow.ToolGrep:    {"Grep"},
	flow.ToolWrite:   {"Write"},
	flow.ToolEdit:    {"Edit", "NotebookEdit"},
	flow.ToolShell:   {"Bash", "PowerShell"},
	flow.ToolBrowser: {"WebFetch", "WebSearch"},
}

func toolNames(grant provider.Grant) (names []string) {
	for _, tool := range flow.AllTools {
		if has(grant, tool) {
			names = append(names, toolsOf[tool]...)
		}
	}
	return names
}

func has(grant provider.Grant, tool flow.Tool) bool {
	return slices.Contains(grant.Tools, tool) || len(grant.Tools) == 0 && !grant.Scoped
}

// grantFlags turns a grant into claude's permissions. No settings file is read,
// because its allow rules and hooks would widen the grant.
func grantFlags(request *provider.Request) []string {
	grant := request.Grant
	flags := []string{
		"--permission-mode", "dontAsk", "--restricted", "--setting-sources", "", "--strict-mcp-config", "--disable-slash-commands",
		"--tools", strings.Join(toolNames(grant), ","),
	}
	add := func(flag string, values []string) {
		if len(values) > 0 {
			flags = append(append(flags, flag), values...)
		}
	}
	add("--allowedTools", allowRules(request))
	add("--disallowedTools", denyRules(request))
	add("--add-dir", slices.Concat(grant.Allow, grant.Readable))
	return flags
}

// allowRules needs none for reading, which claude allows inside its folders. An
// Edit rule covers every tool that changes a file.
func allowRules(request *provider.Request) (rules []string) {
	grant := request.Grant
	if has(grant, flow.ToolWrite) || has(grant, flow.ToolEdit) {
		switch {
		case grant.ReadOnly:
		case len(grant.Writes) == 0:
			rules = append(rules, "Edit(./**)")
		default:
			rules = append(rules, globRules(grant.Writes)...)
		}
		for _, folder := range grant.Allow {
			rules = append(rules, folderRule(folder))
		}
	}
	for _, tool := range []flow.Tool{flow.ToolShell, flow.ToolBrowser} {
		if has(grant, tool) {
			rules = append(rules, toolsOf[tool]...)
		}
	}
	for _, server := range slices.Sorted(maps.Keys(request.MCP)) {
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

func denyRules(request *provider.Request) []string {
	grant := request.Grant
	rules := globRules(grant.Protect)
	granted := append([]string{request.Dir}, grant.Allow...)
	for _, sealed := range slices.Concat(grant.Sealed, grant.Readable) {
		// A denial beats an allowance, so it would also close a granted folder inside it.
		if !slices.ContainsFunc(granted, func(folder string) bool { return inside(folder, sealed) }) {
			rules = append(rules, folderRule(sealed))
		}
	}
	return rules
}

func inside(path, folder string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// globRules anchors each glob at the work folder with a leading slash.
func globRules(globs []string) (rules []string) {
	for _, glob := range globs {
		for _, plain := range withoutBraces(strings.TrimPrefix(glob, "./")) {
			if plain == "**" {
				rules = append(rules, "Edit(./**)")
			} else {
				rules = append(rules, editRule("/"+plain))
			}
		}
	}
	return rules
}

// folderRule has the two leading slashes of an absolute path.
func folderRule(folder string) string {
	path := filepath.ToSlash(folder)
	if runtime.GOOS == "windows" {
		path = "/" + strings.Replace(path, ":", "", 1)
	}
	literal := strings.NewReplacer(`\`, `\\`, `*`, `\*`, `[`, `\[`, `]`, `\]`).Replace(path)
	return editRule("/" + strings.TrimSuffix(literal, "/") + "/**")
}

func editRule(pattern string) string {
	// claude splits rules at a space or comma that follows a ")", until the next "(".
	if _, rest, _ := strings.Cut(pattern, ")"); strings.ContainsAny(rest, " ,") {
		pattern = strings.NewReplacer(`\)`, "[)(]", ")", "[)(]").Replace(pattern)
	}
	return "Edit(" + strings.NewReplacer(`\`, `\\`, `(`, `\(`, `)`, `\)`).Replace(pattern) + ")"
}

// withoutBraces spells out {a,b}, which claude's patterns lack.
func withoutBraces(glob string) (globs []string) {
	var cuts []int // of the first outermost pair: its opening, commas and end
	depth := 0
	for i := 0; i < len(glob); i++ {
		switch c := glob[i]; {
		case c == '\\':
			i++
		case c == '{' && depth == 0, c == ',' && depth == 1:
			cuts, depth = append(cuts, i), 1
		case c == '{':
			depth++
		case c == '}' && depth > 1:
			depth--
		case c == '}' && depth == 1:
			for n, end := range append(cuts[1:], i) {
				globs = append(globs, withoutBraces(glob[:cuts[0]]+glob[cuts[n]+1:end]+glob[i+1:])...)
			}
			return globs
		}
	}
	return []string{glob}
}
