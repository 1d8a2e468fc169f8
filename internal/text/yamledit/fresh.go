package yamledit

import (
	"slices"
	"strings"

	"rein/internal/text/yamlnode"
)

// longestInline is the longest list or map that is written in brackets by choice.
const longestInline = 100

func spaces(n int) string { return strings.Repeat(" ", n) }

// fresh writes a value that the file does not have, to follow a colon or a dash.
// A collection under a key starts with a line break.
func (e *editor) fresh(v *value, at place) string {
	switch {
	case v.kind == yamlnode.Null:
		return "null"
	case v.bare:
		return v.text
	case v.kind == yamlnode.Scalar:
		return e.scalar(v.text, at, at.column+e.unit)
	case at.inFlow || v.isEmpty():
		return e.freshFlow(v)
	}
	if at.compact || v.kind == yamlnode.List && !slices.ContainsFunc(v.items, (*value).isCollection) {
		if inline := e.freshFlow(v); len(inline) <= longestInline && !strings.Contains(inline, `\n`) {
			return inline
		}
	}
	if at.isItem {
		return e.freshBlock(v, at.column+len("- "))
	}
	return "\n" + spaces(at.column+e.unit) + e.freshBlock(v, at.column+e.unit)
}

func (e *editor) freshEntries(v *value, at place) []string {
	inMap, entries := v.kind == yamlnode.Map, []string{}
	for i, child := range v.children() {
		key := ""
		if inMap {
			key = v.keys[i]
		}
		entries = append(entries, e.freshEntry(key, child, at, inMap))
	}
	return entries
}

func (e *editor) freshBlock(v *value, column int) string {
	return strings.Join(e.freshEntries(v, place{column: column, isItem: v.kind == yamlnode.List}), "\n"+spaces(column))
}

func (e *editor) freshFlow(v *value) string {
	brackets := bracketsOf(v)
	return brackets[:1] + strings.Join(e.freshEntries(v, place{inFlow: true}), ", ") + brackets[1:]
}

func (e *editor) freshEntry(key string, v *value, at place, inMap bool) string {
	switch written := e.fresh(v, at); {
	case inMap && strings.HasPrefix(written, "\n"):
		return e.key(key) + ":" + written
	case inMap:
		return e.key(key) + ": " + written
	case at.inFlow:
		return written
	default:
		return "- " + written
	}
}

func (e *editor) key(name string) string { return e.scalar(name, place{inFlow: true}, 0) }
