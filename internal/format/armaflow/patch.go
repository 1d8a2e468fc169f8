package armaflow

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/text/jsonnode"
)

// patched returns the JSON file's text after an edit. If the set of nodes and edges is the same, only the edited values
// change. Otherwise the whole drawing is written into the file.
func (doc *Document) patched(edited Drawing) string {
	// Both have already been encoded as JSON, so these calls cannot fail.
	before, _ := generic(doc.opened)
	after, _ := generic(edited)
	root, text := doc.source.root, doc.JSON.Text
	switch {
	case doc.JSON.Digest != "" && reflect.DeepEqual(before, after):
		return text
	case root == nil:
		return encode(after, "") + "\n"
	}
	stored := object(valueOf(root))
	want := takeOn(stored, object(after))
	if doc.holdsSameGraph(edited) {
		want = carry(stored, object(before), object(after))
	}
	return root.Replace(text, patch(text, root, want))
}

func (doc *Document) holdsSameGraph(edited Drawing) bool {
	return maps.Equal(setOf(doc.opened.Edges), setOf(edited.Edges)) &&
		slices.EqualFunc(doc.opened.Nodes, edited.Nodes, func(a, b Node) bool {
			return a.ID == b.ID && a.kind() == b.kind() && (doc.source.nodes[a.ID] != nil || reflect.DeepEqual(a, b))
		})
}

func setOf(edges []Edge) map[Edge]bool {
	set := map[Edge]bool{}
	for _, e := range edges {
		set[e] = true
	}
	return set
}

func items(value any) []any {
	list, _ := value.([]any)
	return list
}

// identity returns a key that identifies a node or an edge in its list.
func identity(value any) string {
	c := object(value)
	return c.text("id") + "\x00" + c.text("from") + "\x00" + c.text("to")
}

func byIdentity(list any) map[string]any {
	index := map[string]any{}
	for _, item := range slices.Backward(items(list)) {
		index[identity(item)] = item
	}
	return index
}

// carry applies the differences between before and after to a copy of stored.
func carry(stored, before, after Config) map[string]any {
	changed := func(stored, before, after any) any {
		if object(stored) == nil || object(before) == nil || object(after) == nil {
			return after
		}
		return carry(object(stored), object(before), object(after))
	}
	want := maps.Clone(stored)
	for key := range before {
		if _, stays := after[key]; !stays {
			delete(want, key)
		}
	}
	for key, value := range after {
		if key != "edges" && key != "nodes" && !reflect.DeepEqual(before[key], value) {
			want[key] = changed(stored[key], before[key], value)
		}
	}
	if nodes := slices.Clone(items(stored["nodes"])); nodes != nil {
		was, is := byIdentity(before["nodes"]), byIdentity(after["nodes"])
		for i, n := range nodes {
			if id := identity(n); is[id] != nil {
				nodes[i] = changed(n, was[id], is[id])
			}
		}
		want["nodes"] = nodes
	}
	return want
}

// takeOn returns the whole drawing, plus the keys of stored that a Drawing does not model.
func takeOn(stored, drawing Config) map[string]any {
	over := func(stored, value Config, own ...string) map[string]any {
		want := map[string]any{}
		maps.Copy(want, stored)
		maps.DeleteFunc(want, func(key string, _ any) bool { return slices.Contains(own, key) })
		maps.Copy(want, value)
		return want
	}
	want := over(stored, drawing, append([]string{"allowPaths"}, headers...)...)
	if trigger := object(drawing["trigger"]); len(trigger) == 1 && trigger["type"] == stored["trigger"] {
		want["trigger"] = stored["trigger"]
	}
	for _, key := range []string{"nodes", "edges"} {
		twins, list := byIdentity(stored[key]), slices.Clone(items(drawing[key]))
		for i, item := range list {
			twin := object(twins[identity(item)])
			list[i] = over(twin, object(item), "label")
			if isOutcome(twin.text("condition")) || isOutcome(twin.text("sourceHandle")) {
				list[i] = over(twin, object(item), "label", "condition", "sourceHandle")
			}
		}
		want[key] = list
	}
	return want
}

// patch returns the JSON text for want, and reuses the source bytes of any part of n that is unchanged.
func patch(text string, n *jsonnode.Node, want any) string {
	indent := indentAt(text, n.Start)
	switch {
	case reflect.DeepEqual(valueOf(n), want):
		return text[n.Start:n.End]
	case len(n.Members) > 0 && len(object(want)) > 0:
		return around(text, n, n.Members[0].Key, n.Members[len(n.Members)-1].Value, patchMembers(text, n, object(want)))
	case len(n.Items) > 0 && len(items(want)) > 0:
		return around(text, n, n.Items[0], n.Items[len(n.Items)-1], patchItems(text, n, items(want)))
	default:
		return encode(want, indent)
	}
}

// around puts parts between n's brackets, spaced as its own first and last parts are.
func around(text string, n, first, last *jsonnode.Node, parts []string) string {
	gap := text[n.Start+1 : first.Start]
	between := gap
	if gap == "" && strings.Contains(text[n.Start:n.End], `": `) || gap == "" && strings.Contains(text[n.Start:n.End], `", "`) {
		between = " "
	}
	return text[n.Start:first.Start] + strings.Join(parts, ","+between) + text[last.End:n.End]
}

func patchMembers(text string, n *jsonnode.Node, want Config) (parts []string) {
	had := map[string]bool{}
	for _, m := range n.Members {
		if value, stays := want[m.Key.Text]; stays {
			had[m.Key.Text] = true
			parts = append(parts, text[m.Key.Start:m.Value.Start]+patch(text, m.Value, value))
		}
	}
	var added []string
	for _, key := range sortedKeys(want) {
		if !had[key] {
			added = append(added, member(key, want[key], indentAt(text, n.Members[0].Key.Start)))
		}
	}
	// Insert new members before the last one, so that its line does not gain a comma.
	return slices.Insert(parts, max(len(parts)-1, 0), added...)
}

func patchItems(text string, n *jsonnode.Node, want []any) (parts []string) {
	alike := map[string][]*jsonnode.Node{}
	for _, item := range n.Items {
		id := identity(valueOf(item))
		alike[id] = append(alike[id], item)
	}
	for _, value := range want {
		if id := identity(value); len(alike[id]) > 0 {
			parts, alike[id] = append(parts, patch(text, alike[id][0], value)), alike[id][1:]
		} else {
			parts = append(parts, encode(value, indentAt(text, n.Items[0].Start)))
		}
	}
	return parts
}

func indentAt(text string, at int) string {
	row := text[strings.LastIndexByte(text[:at], '\n')+1 : at]
	return row[:len(row)-len(strings.TrimLeft(row, " \t"))]
}

// keyOrder is that of ArmaFlow's own files. Other keys follow, by the alphabet.
var keyOrder = strings.Fields(`id name type required description trigger action agentName agentNames source script target role task
	from to label fields budget timeout nodes edges`)

func sortedKeys(c Config) []string {
	rank := func(key string) uint { return uint(slices.Index(keyOrder, key)) }
	return slices.SortedFunc(maps.Keys(c), func(a, b string) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b)) })
}

func member(key string, value any, indent string) string {
	return encode(key, "") + ": " + encode(value, indent)
}

// encode writes a value with two-space indents, on a line that has the given one.
func encode(value any, indent string) string {
	var parts []string
	inner, brackets := indent+"  ", "[]"
	for _, item := range items(value) {
		parts = append(parts, encode(item, inner))
	}
	for _, key := range sortedKeys(object(value)) {
		parts, brackets = append(parts, member(key, object(value)[key], inner)), "{}"
	}
	if len(parts) == 0 {
		return flow.JSON(value)
	}
	return brackets[:1] + "\n" + inner + strings.Join(parts, ",\n"+inner) + "\n" + indent + brackets[1:]
}
