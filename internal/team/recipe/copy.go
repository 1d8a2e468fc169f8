package recipe

import (
	"strings"

	"rein/internal/text/json5"
	"rein/internal/text/yamledit"
)

// Renamed is the text of a recipe that works, under another id, which is also its
// name if it has none. Its comments and layout stay.
func (r *Recipe) Renamed(id string) (string, error) {
	if id == r.ID {
		return r.Text, nil
	}
	before, front, after, _ := split(r.Text)
	meaning, err := yamledit.Read(r.Path, front)
	if err != nil {
		return "", err
	}
	settings, err := json5.Open(r.Path, string(meaning))
	if err != nil {
		return "", err
	}
	if settings.Set(id, "id"); r.Name == "" {
		settings.Set(id, "name")
	}
	front, err = yamledit.Apply(r.Path, front, []byte(settings.Text))
	return before + front + after, err
}

// split cuts a recipe around its front matter. The lines of --- are in before and after.
func split(text string) (before, front, after string, found bool) {
	start, at := -1, 0
	for line := range strings.Lines(text) {
		isFence := strings.TrimRight(line, " \t\n") == "---"
		switch {
		case isFence && start >= 0:
			return text[:start], text[start:at], text[at:], true
		case isFence:
			start = at + len(line)
		case start < 0 && strings.TrimSpace(line) != "":
			return "", "", "", false
		}
		at += len(line)
	}
	return "", "", "", false
}
