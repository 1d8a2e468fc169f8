package flow

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema is the JSON Schema of an object with the given fields.
func Schema(fields []Field) map[string]any {
	properties, required := map[string]any{}, []any{}
	for _, field := range fields {
		properties[field.Name] = field.schema()
		if !field.Optional {
			required = append(required, field.Name)
		}
	}
	return map[string]any{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}

func (f Field) schema() map[string]any {
	schema := map[string]any{}
	switch f.Type {
	case FieldText:
		schema["type"] = "string"
	case FieldNumber:
		schema["type"] = "number"
	case FieldBool:
		schema["type"] = "boolean"
	case FieldObject:
		schema["type"] = "object"
	case FieldList:
		schema["type"], schema["items"] = "array", map[string]any{"type": "string"}
	case FieldChoice:
		schema["type"], schema["enum"] = "string", anys(f.Choices)
	}
	if f.Description != "" {
		schema["description"] = f.Description
	}
	return schema
}

func anys(words []string) []any {
	list := make([]any, len(words))
	for i, word := range words {
		list[i] = word
	}
	return list
}

// ParseFields finds the JSON object in a reply and validates it. The result has
// every field and no other key; an optional field that is absent or null is nil.
// The error is written for the model that replied.
func ParseFields(fields []Field, reply string) (map[string]any, error) {
	object, err := findObject(fields, reply)
	if err != nil {
		return nil, fmt.Errorf("%w; reply with one JSON object that fits this schema: %s", err, Format(Schema(fields)))
	}
	given, all := map[string]any{}, map[string]any{}
	for _, field := range fields {
		value, present := object[field.Name]
		all[field.Name] = value
		if present && (value != nil || !field.Optional) {
			given[field.Name] = value
		}
	}
	if err := validate(fields, given); err != nil {
		return nil, err
	}
	return all, nil
}

// findObject returns the JSON object in reply that has the most required fields. On a tie it takes the last, since a
// model's answer usually follows its examples.
func findObject(fields []Field, reply string) (map[string]any, error) {
	var best map[string]any
	bestScore, broken := -1, error(nil)
	for {
		open := strings.IndexByte(reply, '{')
		if open < 0 {
			break
		}
		reply = reply[open:]
		object, length, err := decodeObject(reply)
		if score := fit(fields, object); err == nil && score >= bestScore {
			best, bestScore = object, score
		} else if err != nil && strings.Contains(reply[:length], `"`) {
			broken = err
		}
		reply = reply[length:]
	}
	switch {
	case broken != nil && bestScore <= 0:
		return nil, fmt.Errorf("the JSON in the reply does not parse: %w", broken)
	case best == nil:
		return nil, errors.New("the reply holds no JSON object")
	default:
		return best, nil
	}
}

// decodeObject decodes the object at the start of text. It returns the number of bytes consumed, even on error.
func decodeObject(text string) (object map[string]any, length int, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	err = decoder.Decode(&object)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, min(max(int(syntax.Offset)-1, 1), len(text)), err
	}
	if err != nil {
		return nil, len(text), err
	}
	return object, int(decoder.InputOffset()), nil
}

func fit(fields []Field, object map[string]any) int {
	required, known := 0, 0
	for _, field := range fields {
		if _, present := object[field.Name]; present {
			known = 1
			if !field.Optional {
				required++
			}
		}
	}
	return required + known
}

// validate checks each field against its own schema, so that one error can tell the model about every mistake.
func validate(fields []Field, object map[string]any) error {
	var faults []string
	for _, field := range fields {
		value, present := object[field.Name]
		switch {
		case !present && !field.Optional:
			faults = append(faults, fmt.Sprintf("%q is missing", field.Name))
		case present && !fits(field.schema(), value):
			const longest = 80
			field.Description = ""
			faults = append(faults, fmt.Sprintf("%q is %.*s, and must fit %s", field.Name, longest, JSON(value), Format(field.schema())))
		}
	}
	if len(faults) > 0 {
		return fmt.Errorf("the JSON object does not fit its schema: %s", strings.Join(faults, "; "))
	}
	return nil
}

func fits(schema map[string]any, value any) bool {
	var parsed jsonschema.Schema
	if json.Unmarshal([]byte(Format(schema)), &parsed) != nil {
		return false
	}
	resolved, err := parsed.Resolve(nil)
	return err == nil && resolved.Validate(value) == nil
}
