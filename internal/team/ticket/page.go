package ticket

import (
	"slices"
	"strings"

	"rein/internal/text/markdown"
)

const (
	ownerField     = "Owner"
	statusField    = "Status"
	completedField = "Completed"
)

// page is a ticket's lines. A field is a line of its header, such as "Owner: dev".
type page []string

func pageOf(text string) page { return strings.Split(text, "\n") }

func (p page) String() string { return strings.Join(p, "\n") }

// header returns the lines before the first section or code block. After that, a line that looks like a field is part
// of a request or a comment.
func (p page) header() page {
	for i, line := range p {
		if isSection(line) || markdown.Opens(line) {
			return p[:i]
		}
	}
	return p
}

func (p page) find(field string) int {
	for i, line := range p.header() {
		key, value, found := strings.Cut(line, ":")
		if found && strings.EqualFold(key, field) && (value == "" || value[0] == ' ' || value[0] == '\t') {
			return i
		}
	}
	return -1
}

func (p page) get(field string) string {
	if i := p.find(field); i >= 0 {
		return strings.TrimSpace(p[i][len(field)+1:])
	}
	return ""
}

func (p page) set(field, value string) page {
	line := field + ": " + value
	if i := p.find(field); i >= 0 {
		p[i] = line
		return p
	}
	if i := p.find(statusField); i >= 0 && field == completedField {
		return slices.Insert(p, i+1, line)
	}
	if strings.HasPrefix(p[0], "# ") {
		return slices.Insert(p, 1, "", line)
	}
	if front := markdown.SplitFrontMatter(p.header().String()); front.Closing != "" {
		return slices.Insert(p, strings.Count(front.Opening+front.YAML, "\n")+1, line)
	}
	return slices.Insert(p, 0, line, "")
}

func isSection(line string) bool { return strings.HasPrefix(line, "## ") }

// title is the heading or, where that only repeats the id, the start of the context.
func (p page) title(id string) string {
	if heading, found := strings.CutPrefix(p[0], "# "); found && strings.TrimSpace(heading) != id {
		return strings.TrimSpace(heading)
	}
	if i := slices.Index(p, "## Context"); i >= 0 {
		for _, line := range p[i+1:] {
			if isSection(line) {
				break
			}
			if line = strings.TrimSpace(line); line != "" {
				return line
			}
		}
	}
	return id
}
