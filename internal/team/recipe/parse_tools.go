package recipe

import (
	"slices"

	"rein/internal/text/diag"
	"rein/internal/text/yamlnode"
)

// toolsOf reads the tool policy of a recipe or a role. A misspelt key or denial is an error, because ignoring it would
// widen the permissions. Any other unknown key is a warning, since another host may support it.
func (r *reader) toolsOf(holder *yamlnode.Node) *Tools {
	n := holder.Get("tools")
	if n == nil {
		for _, entry := range holder.Children {
			r.refuseMisspelt(entry, []string{"tools"})
		}
	}
	entries := r.yaml.Entries(n)
	if len(entries) == 0 {
		return nil
	}
	for _, entry := range entries {
		if !slices.Contains(PolicyKeys, entry.Key) && !r.refuseMisspelt(entry, PolicyKeys) {
			r.warn(entry.KeyPos, "unknown_key", diag.Choose(entry.Key, PolicyKeys), "tools has no key %q, so it limits nothing", entry.Key)
		}
	}
	if allow := n.Get("allow"); allow.Is(yamlnode.Null) {
		r.warn(allow.KeyPos, "empty_value", "list the tools, or write []", "allow has no value, so it limits nothing")
	}
	return &Tools{Profile: r.text(n, "profile"), Allow: r.toolNames(n.Get("allow")), Deny: r.toolNames(n.Get("deny"))}
}

func (r *reader) refuseMisspelt(entry *yamlnode.Node, keys []string) (refused bool) {
	near := diag.Suggest(entry.Key, keys)
	if near != "" {
		r.problem(entry.KeyPos, "unknown_key", diag.DidYouMean(near), "there is no key %q, so it would limit no tool", entry.Key)
	}
	return near != ""
}

func (r *reader) toolNames(list *yamlnode.Node) []string {
	if given(list) == nil {
		return nil
	}
	names := []string{}
	for _, item := range list.Items() {
		name := r.yaml.Text(item)
		if near := meantTool(name); near != "" && list.Key == "deny" {
			r.problem(item.Pos, "unknown_tool", diag.DidYouMean(near), "%q names no tool that rein knows, so it would deny nothing", name)
		} else if near != "" {
			r.warn(item.Pos, "unknown_tool", diag.DidYouMean(near), "%q names no tool that rein knows, so it allows nothing", name)
		}
		names = append(names, name)
	}
	return names
}
