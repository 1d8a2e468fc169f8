package ticket

import (
	"slices"
	"strings"

	"rein/internal/text/markdown"
)

// Asks returns a ticket's request and its acceptance criteria, each joined into one line.
func (c *Content) Asks() (rest, criteria string) {
	var asked, accepted []string
	section, heading := "", ""
	lines := pageOf(c.Text)
	for i, part := range lines.parts() {
		line, isProse := strings.TrimSpace(lines[i]), part == markdown.Outside
		if level, title := markdown.Heading(line); isProse && level == 2 {
			section, heading = strings.ToLower(title), "["+title+"] "
			continue
		}
		switch {
		case line == "", strings.HasSuffix(line, unwritten), section == "comments", section == "" && isProse && isHead(line):
		case section == "acceptance criteria":
			accepted = append(accepted, line)
		default:
			asked, heading = append(asked, heading+line), ""
		}
	}
	return strings.Join(asked, " "), strings.Join(accepted, " ")
}

// isHead reports whether a line is the title or the board's bookkeeping.
func isHead(line string) bool {
	key, _, _ := strings.Cut(strings.ToLower(line), ":")
	return markdown.Level(line) == 1 || slices.Contains([]string{"created", "owner", "status", "completed", "inbox", "assignment"}, key)
}
