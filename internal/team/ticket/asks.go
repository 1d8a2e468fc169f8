package ticket

import (
	"slices"
	"strings"
)

// Asks returns a ticket's request and its acceptance criteria, each joined into one line.
func (c *Content) Asks() (rest, criteria string) {
	var asked, accepted []string
	section, heading := "", ""
	for line := range strings.Lines(c.Text) {
		line = strings.TrimSpace(line)
		if title, found := strings.CutPrefix(line, "## "); found {
			section, heading = strings.ToLower(title), "["+title+"] "
			continue
		}
		switch {
		case line == "", strings.HasSuffix(line, unwritten), section == "comments", section == "" && isHead(line):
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
	return strings.HasPrefix(line, "# ") || slices.Contains([]string{"created", "owner", "status", "completed", "inbox", "assignment"}, key)
}
