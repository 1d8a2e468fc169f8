package flw

import (
	"strconv"
	"strings"

	"rein/internal/text/diag"
	"rein/internal/text/jsonnode"
	"rein/internal/text/limits"
)

// first returns the value of the first of the keys that is set, or nil.
func first(object *jsonnode.Node, keys ...string) *jsonnode.Node {
	for _, key := range keys {
		if value := object.Get(key); !value.Absent() && (value.Kind != jsonnode.String || value.Text != "") {
			return value
		}
	}
	return nil
}

// scalar returns a string or a number as text, and "" for anything else.
func scalar(n *jsonnode.Node) string {
	if !n.Is(jsonnode.String) && !n.Is(jsonnode.Number) {
		return ""
	}
	return strings.TrimSpace(n.Text)
}

// integer reads a whole number, which may be in quotes.
func integer(n *jsonnode.Node) (int, bool) {
	if n.Is(jsonnode.String) {
		i, err := strconv.Atoi(scalar(n))
		return i, err == nil
	}
	i, ok := n.Int()
	return int(i), ok
}

// items returns the items of a list, or any other value as the only one.
func items(n *jsonnode.Node) []*jsonnode.Node {
	switch {
	case n.Absent():
		return nil
	case n.Kind == jsonnode.Array:
		return n.Items
	default:
		return []*jsonnode.Node{n}
	}
}

// shown is a value as a message quotes it.
func shown(n *jsonnode.Node) string {
	switch n.Kind {
	case jsonnode.String:
		return strconv.Quote(n.Text)
	case jsonnode.Array, jsonnode.Object:
		return n.Kind.String()
	default:
		return n.Text
	}
}

// missingKey points at a misspelling of the key, if the object has one.
func missingKey(object *jsonnode.Node, subject, key, hint string) diag.Problem {
	problem := diag.Errorf(object.Pos, "missing_key", "%s has no %q", subject, key).WithHint("%s", hint)
	for _, m := range object.Members {
		if diag.Suggest(m.Key.Text, []string{key}) != "" {
			problem.Pos = m.Key.Pos
			return problem.OrSuggest(key)
		}
	}
	return problem
}

// settings returns a configuration with its dotted keys expanded, and without
// the keys that start with an underscore, which are the canvas's own.
func settings(config *jsonnode.Node) map[string]any {
	out := make(map[string]any, len(config.Members))
	for _, m := range config.Members {
		if !strings.HasPrefix(m.Key.Text, "_") {
			merge(out, strings.SplitN(m.Key.Text, ".", limits.Nesting), m.Value.Value())
		}
	}
	return out
}

func merge(into map[string]any, path []string, value any) {
	inner, exists := into[path[0]].(map[string]any)
	object, isObject := value.(map[string]any)
	switch {
	case len(path) > 1:
		if !exists {
			inner = map[string]any{}
			into[path[0]] = inner
		}
		merge(inner, path[1:], value)
	case exists && isObject:
		for key, member := range object {
			merge(inner, []string{key}, member)
		}
	default:
		into[path[0]] = value
	}
}

// setting returns the value at a dotted path of the node's configuration, or nil.
func (a *agent) setting(path string) any {
	var value any = a.settings
	for key := range strings.SplitSeq(path, ".") {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}
