package flow

import (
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

This page lists every key of the flow language, with its type and any default. [Writing flows](flows.md) explains the
language, and [flow.schema.json](flow.schema.json) describes it to an editor.

A duration is a number of seconds, or has units: ` + "`90s`, `1h30m`, `2d`" + `. A single value stands for a list of one. A
command is a shell string or an argument list, and may hold templates. A bool is false unless another default is given.
A step needs one of the keys in bold, which gives it its kind.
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
		page.WriteString("\n")
	}
	var unused []string
	for _, k := range section.Keys {
		if k.Ignored {
			unused = append(unused, code(k.Name))
			continue
		}
		fmt.Fprintf(page, "- %s (%s%s): %s\n", k.nameText(), k.typeText(), k.defaultText(), k.Description)
	}
	if len(unused) > 0 {
		fmt.Fprintf(page, "\nAccepted with a warning that they have no effect: %s.\n", strings.Join(unused, ", "))
	}
}

func (k Key) nameText() string {
	if k.NamesKind {
		return "**" + code(k.Name) + "**"
	}
	return code(k.Name)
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
	case k.NamesKind, k.Default == "false":
		return ""
	case k.Required:
		return ", required"
	case k.Default != "":
		return ", default " + code(k.Default)
	default:
		return ""
	}
}

func code(text string) string { return "`" + text + "`" }
