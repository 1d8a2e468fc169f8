package flw

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"rein/internal/text/plain"
)

//go:embed purposes.txt
var purposesText string

// purposes says what each built-in type does.
var purposes = sync.OnceValue(func() map[string]string {
	byType := map[string]string{}
	for line := range strings.Lines(strings.ReplaceAll(purposesText, "\n  ", " ")) {
		if name, purpose, _ := strings.Cut(strings.TrimSpace(line), " "); name != "" && name != "#" {
			byType[name] = purpose
		}
	}
	return byType
})

var flagMeanings = map[string]string{
	noInput: "nothing may lead to it", noOutput: "it leads nowhere", singleton: "a flow has at most one, never wired",
	neverStarts: "it never starts its targets", longRunning: "it runs until it is stopped",
}

// Roster has one short line for each type, for a model to select from.
func (c *Catalog) Roster() string {
	const longest = 240 // a catalog's purposes run to thousands of characters
	var out strings.Builder
	for _, name := range c.names {
		t := c.types[name]
		sentence, _, _ := strings.Cut(cmp.Or(purposes()[name], t.display), ". ")
		fmt.Fprintf(&out, "%s: %s\n", name, plain.Clip(cmp.Or(t.purpose, sentence), longest))
	}
	return out.String()
}

// Records says all that is known of the selected types, and nothing of the others.
func (s *Selection) Records() string {
	var out strings.Builder
	for _, t := range s.types {
		fmt.Fprintf(&out, "## %s\n", t.name)
		row := func(heading, separator string, words ...string) {
			if words = slices.DeleteFunc(slices.Compact(words), func(w string) bool { return w == "" }); len(words) > 0 {
				fmt.Fprintf(&out, "%s%s\n", heading, strings.Join(words, separator))
			}
		}
		row("", "\n", t.purpose, purposes()[t.name])
		var flags, keys []string
		for _, flag := range t.flags {
			flags = append(flags, flagMeanings[flag])
		}
		for _, key := range slices.Sorted(maps.Keys(t.schema)) {
			if !slices.Contains(t.inputs[:], key) && !slices.Contains(t.outputs[:], key) {
				keys = append(keys, fmt.Sprintf("%s (%s)", key, t.schema[key]))
			}
		}
		row("Note: ", "; ", flags...)
		if !t.is(noInput) {
			row("Inputs: ", ", ", slices.Clone(t.inputs[:])...)
		}
		if !t.is(noOutput) {
			row("Outputs: ", ", ", slices.Clone(t.outputs[:])...)
		}
		row("Settings: ", ", ", keys...)
		row("Fields: ", ", ", slices.Clone(t.fields)...)
		out.WriteString("\n")
	}
	return out.String()
}
