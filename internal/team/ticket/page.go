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
	if markdown.Level(p[0]) == 1 {
		return slices.Insert(p, 1, "", line)
	}
	if front := markdown.SplitFrontMatter(p.header().String()); front.Closing != "" {
		return slices.Insert(p, strings.Count(front.Opening+front.YAML, "\n")+1, line)
	}
	return slices.Insert(p, 0, line, "")
}

func isSection(line string) bool { return markdown.Level(line) == 2 }

// parts takes a code block that never ends for prose, so that it cannot hide the sections after it.
func (p page) parts() []markdown.Part {
	parts, unclosed := markdown.Parts(p)
	for i := unclosed; i >= 0 && i < len(parts); i++ {
		parts[i] = markdown.Outside
	}
	return parts
}

// after returns the lines after the heading of the first section with this title.
func (p page) after(title string) page {
	for i, part := range p.parts() {
		if level, found := markdown.Heading(p[i]); part == markdown.Outside && level == 2 && found == title {
			return p[i+1:]
		}
	}
	return nil
}

func (p page) unset(field string) page {
	for i := p.find(field); i >= 0; i = p.find(field) {
		p = slices.Delete(p, i, i+1)
	}
	return p
}

// usualSections are those of a new ticket.
var usualSections = []string{"context", "requirements", "acceptance criteria", "tasks", "comments"}

// written returns what people wrote, line by line and without the marks of headings and code blocks. The board's own
// fields, headings and placeholders are left out.
func (p page) written(id string) (lines []string) {
	if front := markdown.SplitFrontMatter(p.String()); front.Closing != "" {
		p = p[min(strings.Count(front.Opening+front.YAML, "\n")+1, len(p)):]
	}
	fields := len(p.header())
	for i, line := range p {
		level, heading := markdown.Heading(line)
		if line = strings.TrimSpace(line); level > 0 {
			line = heading
		}
		switch {
		case line == "", line == id, markdown.Opens(line), strings.HasSuffix(line, unwritten):
		case level == 0 && i < fields && isHead(line):
		case level == 2 && slices.Contains(usualSections, strings.ToLower(line)):
		default:
			lines = append(lines, line)
		}
	}
	return lines
}

// title is the heading. Where that only repeats the id, it is the start of the context, or else of the ticket.
func (p page) title(id string) string {
	for _, line := range p.header() {
		if level, heading := markdown.Heading(line); level == 1 && heading != id && heading != "" {
			return heading
		}
	}
	if comments := p.after("Comments"); comments != nil {
		p = p[:len(p)-len(comments)]
	}
	if context := p.after("Context"); context != nil {
		p = p[len(p)-len(context)-1:]
	}
	return append(p.written(id), id)[0]
}
