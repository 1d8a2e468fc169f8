package flow

import (
	"cmp"
	"fmt"
	"strings"
)

// Pages is the reference in pieces: one for each kind of step, by its name, and
// under "" all the rest.
func (c *Catalog) Pages() map[string]string {
	rest := *c
	rest.Kinds = nil
	pages := map[string]string{"": rest.Reference()}
	for _, kind := range c.Kinds {
		var page strings.Builder
		writeSection(&page, "### "+kind.Name+" step", kind)
		pages[kind.Name] = page.String()
	}
	return pages
}

// Reference is the catalog as a Markdown page.
func (c *Catalog) Reference() string {
	var page strings.Builder
	page.WriteString(`# Reference for flow.yaml

Every key of the flow language, generated from the catalog that the loader uses. [flows.md](flows.md) explains the
language, and [flow.schema.json](flow.schema.json) describes it to an editor.

A duration is a number of seconds, or has units: ` + "`90s`, `1h30m`, `2d`" + `. A single value stands for a list of one. A
command is a shell string or an argument list, and may hold templates. A top-level key that starts with ` + "`x-`" + ` is a
place for YAML anchors.
`)
	writeSection(&page, "## The flow", c.Flow)
	writeSection(&page, "## Steps", c.Common)
	for _, kind := range c.Kinds {
		writeSection(&page, "### "+kind.Name+" step", kind)
	}
	page.WriteString("\n## Gates\n\nA gate is a map of `gate: NAME` and its options, or just its name.\n")
	for _, gate := range c.Gates {
		writeSection(&page, "### "+gate.Name+" gate", gate)
	}
	page.WriteString("\n## Blocks\n")
	for _, section := range c.Blocks {
		writeSection(&page, "### "+section.Name, section)
	}
	return page.String()
}

func writeSection(page *strings.Builder, heading string, section Section) {
	fmt.Fprintf(page, "\n%s\n\n%s\n", heading, section.Description)
	if len(section.Keys) > 0 {
		page.WriteString("\n| Key | Type | Default | Meaning |\n|---|---|---|---|\n")
	}
	var unused []string
	for _, k := range section.Keys {
		if k.Ignored {
			unused = append(unused, code(k.Name))
			continue
		}
		fmt.Fprintf(page, "| `%s` | %s | %s | %s |\n", k.Name, k.typeText(), k.defaultText(), strings.ReplaceAll(k.Description, "|", `\|`))
	}
	if len(unused) > 0 {
		fmt.Fprintf(page, "\nAccepted with a warning that they have no effect: %s.\n", strings.Join(unused, ", "))
	}
}

func (k Key) typeText() string {
	text := string(k.Type)
	switch k.Type {
	case TypeChoice:
		text = code(strings.Join(k.Choices, "`, `"))
	case TypeBlock:
		text = fmt.Sprintf("[%s](#%[1]s)", k.Block)
	}
	if k.Shape != "" {
		return string(k.Shape) + " of " + text
	}
	return text
}

func (k Key) defaultText() string {
	switch {
	case k.NamesKind:
		return "names the kind"
	case k.Required:
		return "required"
	default:
		return cmp.Or(code(k.Default), "-")
	}
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}
