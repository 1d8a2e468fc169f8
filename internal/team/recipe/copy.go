package recipe

import (
	"rein/internal/text/jsonnode"
	"rein/internal/text/markdown"
	"rein/internal/text/yamledit"
)

// Renamed returns the text of a valid recipe with a new id, which also becomes its name if it has none. Comments and
// layout are preserved.
func (r *Recipe) Renamed(id string) (string, error) {
	if id == r.ID {
		return r.Text, nil
	}
	parts := markdown.SplitFrontMatter(r.Text)
	meaning, err := yamledit.Read(r.Path, parts.YAML)
	if err != nil {
		return "", err
	}
	settings, err := jsonnode.Open(r.Path, string(meaning))
	if err != nil {
		return "", err
	}
	if settings.Set(id, "id"); r.Name == "" {
		settings.Set(id, "name")
	}
	front, err := yamledit.Apply(r.Path, parts.YAML, []byte(settings.Text))
	return parts.Opening + front + parts.Closing + parts.Body, err
}
