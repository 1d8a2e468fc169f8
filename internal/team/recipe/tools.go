package recipe

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

// Tools is a tool policy. A nil list means that the key is absent, and an empty one clears the existing list.
type Tools struct {
	Profile string   `json:"profile,omitempty"`
	Allow   []string `json:"allow,omitzero"`
	Deny    []string `json:"deny,omitzero"`
}

// PolicyKeys are the keys of a tool policy that rein acts on.
var PolicyKeys = []string{"profile", "allow", "deny"}

// policyNames is the names in a tool policy that stand for each of rein's tools.
var policyNames = []struct {
	tool  flow.Tool
	names []string
}{
	{flow.ToolRead, []string{"group:fs", "read"}},
	{flow.ToolGrep, []string{"group:fs", "read", "grep"}},
	{flow.ToolWrite, []string{"group:fs", "write"}},
	{flow.ToolEdit, []string{"group:fs", "edit", "apply_patch"}},
	{flow.ToolShell, []string{"group:runtime", "exec", "bash", "shell"}},
	{flow.ToolBrowser, []string{"group:web", "web_fetch", "web_search", "browser"}},
}

// Grant translates the policy, which may be nil, into rein's tools. A name or a profile that rein does not know grants
// nothing.
func (t *Tools) Grant() []flow.Tool {
	policy := cmp.Or(t, &Tools{})
	allow := policy.Allow
	if len(allow) == 0 {
		switch strings.ToLower(policy.Profile) {
		case "":
			if allow == nil { // an explicit empty list must not allow everything
				allow = []string{"*"}
			}
		case "full":
			allow = []string{"*"}
		case "coding":
			allow = []string{"group:fs", "group:runtime"}
		}
	}
	tools := []flow.Tool{}
	for _, known := range policyNames {
		if namesAny(allow, known.names) && !namesAny(policy.Deny, known.names) {
			tools = append(tools, known.tool)
		}
	}
	return tools
}

func namesAny(patterns, names []string) bool {
	for _, pattern := range patterns {
		if slices.ContainsFunc(names, func(name string) bool {
			matched, _ := path.Match(strings.ToLower(strings.TrimSpace(pattern)), name) // a bad pattern matches nothing
			return matched
		}) {
			return true
		}
	}
	return false
}

// MisspeltDenial finds a name in Deny that denies nothing, and the one that was probably meant.
func (t *Tools) MisspeltDenial() (name, meant string) {
	for _, name := range t.Deny {
		if meant := meantTool(name); meant != "" {
			return name, meant
		}
	}
	return "", ""
}

const groupPrefix = "group:"

// meantTool is the known name that a name is probably a misspelling of, or "".
func meantTool(name string) string {
	// Groups are compared without their prefix, or all short ones would look alike.
	word, isGroup := strings.CutPrefix(strings.ToLower(strings.TrimSpace(name)), groupPrefix)
	var words []string
	for _, known := range policyNames {
		if namesAny([]string{name}, known.names) {
			return ""
		}
		for _, candidate := range known.names {
			if rest, grouped := strings.CutPrefix(candidate, groupPrefix); grouped && isGroup {
				words = append(words, rest)
			} else if grouped && word == rest {
				return candidate
			} else if !isGroup {
				words = append(words, candidate)
			}
		}
	}
	near := diag.Suggest(word, words)
	if isGroup && near != "" {
		return groupPrefix + near
	}
	return near
}
