package folder

import (
	"maps"
	"path/filepath"
	"slices"

	"rein/internal/flow"
	"rein/internal/text/diag"
	"rein/internal/text/yamlnode"
)

func (l *loader) inputs(n *yamlnode.Node) []flow.Input {
	var inputs []flow.Input
	for _, entry := range l.Entries(n) {
		b := l.shortBlock(entry, "input", "default")
		input := flow.Input{Name: entry.Key, Description: l.Text(b.get("description")), Pos: entry.KeyPos}
		if value := b.get("default"); value != nil {
			input.Default = new(l.textOrJSON(value))
		}
		inputs = append(inputs, input)
	}
	return inputs
}

func (l *loader) promises(n *yamlnode.Node) flow.Promises {
	b := l.namedBlock(n, "promises")
	promises := flow.Promises{Inputs: l.textOrJSON(b.get("inputs")), Outputs: l.textOrJSON(b.get("outputs"))}
	for _, item := range b.get("invariants").Items() {
		entry := l.shortBlock(item, "invariant", "text")
		invariant := flow.Invariant{Text: l.Text(entry.get("text")), Gate: l.gate(entry.get("gate")), Pos: item.Pos}
		if at, name := nextPlaceholder(invariant.Text); at >= 0 {
			l.add(diag.Warnf(item.Pos, "no_effect", "{%s} is not replaced in an invariant", name).WithHint("use it in instructions.md"))
		}
		promises.Invariants = append(promises.Invariants, invariant)
	}
	return promises
}

func (l *loader) tiers(n *yamlnode.Node, drafts []draft) map[string]string {
	entries := l.Entries(n)
	if len(entries) == 0 {
		return nil
	}
	roles, tiers := map[string]bool{}, map[string]string{}
	for _, d := range drafts {
		if d.role != "" {
			roles[d.role] = true
		}
	}
	speller := diag.Speller{Words: slices.Sorted(maps.Keys(roles))}
	for _, entry := range entries {
		tiers[entry.Key] = l.Choice(entry, flow.Tiers)
		if !roles[entry.Key] {
			l.add(diag.Warnf(entry.KeyPos, "no_effect", "no step has the role %q", entry.Key).WithHint("%s", speller.Choose(entry.Key)))
		}
	}
	return tiers
}

func (l *loader) context(n *yamlnode.Node) *flow.ContextServer {
	if n == nil {
		return nil
	}
	b := l.namedBlock(n, "context")
	server := &flow.ContextServer{
		Command: l.commandLine(b.get("command")), Tool: l.Text(b.or("tool")), Timeout: l.timeout(b.or("timeout")), Pos: n.KeyPos,
	}
	if arguments := b.get("arguments"); len(l.Entries(arguments)) > 0 {
		server.Arguments, _ = arguments.Data().(map[string]any)
	}
	return server
}

func (l *loader) watch(n *yamlnode.Node) (paths []string) {
	for _, item := range n.Items() {
		if path := l.Text(item); filepath.IsLocal(path) {
			paths = append(paths, path)
		} else {
			l.Mismatch(item, "a path inside the work folder", "notes")
		}
	}
	return paths
}

func (l *loader) triggers(top block) []flow.Trigger {
	zone := top.get("timezone")
	var triggers []flow.Trigger
	for _, item := range top.get("cron").Items() {
		triggers = append(triggers, flow.Trigger{Cron: l.Text(item), Timezone: l.Text(zone), Pos: item.Pos})
	}
	if zone != nil && len(triggers) == 0 {
		l.add(diag.Warnf(zone.KeyPos, "no_effect", "timezone has no effect without cron").WithHint("add cron, or remove timezone"))
	}
	return triggers
}
