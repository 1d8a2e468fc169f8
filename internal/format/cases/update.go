package cases

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"rein/internal/text/textfile"
	"rein/internal/text/yamledit"
)

// Change is a new value for one key of a case.
type Change struct {
	Path  []string // of keys, from the top of the file
	Value any      // nil removes the key
	// Prompt says that the path ends at a step's replies, and that the value is the prompt of the one at Index.
	Prompt bool
	Index  int
}

// StepsValue is a list of expected steps, as a Change has it.
func StepsValue(steps []string) []any {
	items := []any{}
	for _, entry := range steps {
		if path, how, found := strings.Cut(entry, ": "); found {
			items = append(items, map[string]any{path: FieldValue(how)})
		} else {
			items = append(items, entry)
		}
	}
	return items
}

// FieldValue is an expected field, as a Change has it.
func FieldValue(field string) any {
	if field == "true" || field == "false" {
		return field == "true"
	}
	return field
}

// Update makes changes in the case file at path, and keeps its comments and layout.
func Update(path string, changes []Change) error {
	file, err := textfile.Read(path)
	if err != nil {
		return err
	}
	data, err := yamledit.Read(path, file.Text)
	if err != nil {
		return err
	}
	var document map[string]any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&document); err != nil {
		return err
	}
	for _, change := range changes {
		change.applyTo(document, 0)
	}
	if data, err = json.Marshal(document); err != nil {
		return err
	}
	text, err := yamledit.Apply(path, file.Text, data)
	if err != nil {
		return fmt.Errorf("updating %s: %w", path, err)
	}
	return file.Save(text)
}

// applyTo makes the change in the map that the first depth keys of its path lead to.
func (c Change) applyTo(within map[string]any, depth int) {
	switch key := c.Path[depth]; {
	case depth < len(c.Path)-1:
		inner, isMap := within[key].(map[string]any)
		if !isMap {
			inner = map[string]any{}
			within[key] = inner
		}
		if c.applyTo(inner, depth+1); len(inner) == 0 && depth > 0 { // A step with no fields left would be an error.
			delete(within, key)
		}
	case c.Prompt:
		c.setPrompt(within[key])
		c.setPrompt(within[key+".md"])
	case c.Value == nil:
		delete(within, key)
	default:
		within[key] = c.Value
	}
}

func (c Change) setPrompt(replies any) {
	if several, isList := replies.([]any); isList && c.Index < len(several) {
		replies = several[c.Index]
	}
	if reply, isMap := replies.(map[string]any); isMap {
		reply["prompt"] = c.Value
	}
}
