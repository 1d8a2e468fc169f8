package claude

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/provider/agent"
	"rein/internal/provider/agentconfig"
)

// projectRules are the project's deny rules, with those about its own files moved to the step's folder.
func projectRules(request *provider.Request) (rules []string) {
	for _, rule := range request.Project.Deny {
		tool, what := agentconfig.SplitRule(rule)
		if slices.Contains(agentconfig.PathTools, tool) && strings.HasPrefix(what, "/") && !strings.HasPrefix(what, "//") {
			rule = tool + "(/" + path.Join(agent.QuotePath(filepath.ToSlash(request.Dir)), what) + ")"
		}
		rules = append(rules, rule)
	}
	return rules
}

// projectSettings has the deny rules that are among the flags too. Each way can lose some: claude
// splits a flag's rule that has brackets inside it, and ignores a whole file that it finds fault with.
func projectSettings(request *provider.Request) []byte {
	settings := map[string]any{}
	if rules := projectRules(request); len(rules) > 0 {
		settings["permissions"] = map[string]any{"deny": rules}
	}
	if hooks := request.Hooks(); len(hooks) > 0 {
		settings["hooks"] = hooks
	}
	if len(settings) == 0 {
		return nil
	}
	return []byte(flow.JSON(settings))
}
