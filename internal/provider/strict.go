package provider

import (
	"encoding/json"
	"strings"

	"rein/internal/flow"
)

// StrictSchema is the schema of fields in the form that the vendors' strict modes
// take, where every property is required and has a type. An optional field may be
// null, and a json or object field travels as text, which FromStrict undoes.
func StrictSchema(fields []flow.Field) map[string]any {
	properties, required := map[string]any{}, []string{}
	for _, field := range fields {
		property, description := strictType(field), field.Description
		if field.Optional {
			property = map[string]any{"anyOf": []any{property, map[string]any{"type": "null"}}}
		}
		switch field.Type {
		case flow.FieldJSON:
			description = strings.TrimSpace(description + " (Any value, written as JSON inside this string.)")
		case flow.FieldObject:
			description = strings.TrimSpace(description + " (An object, written as JSON inside this string.)")
		}
		if description != "" {
			property["description"] = description
		}
		properties[field.Name], required = property, append(required, field.Name)
	}
	return map[string]any{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}

func strictType(field flow.Field) map[string]any {
	switch field.Type {
	case flow.FieldList:
		return map[string]any{"type": "array", "items": map[string]any{"type": "string"}}
	case flow.FieldNumber:
		return map[string]any{"type": "number"}
	case flow.FieldBool:
		return map[string]any{"type": "boolean"}
	case flow.FieldChoice:
		return map[string]any{"type": "string", "enum": field.Choices}
	default:
		return map[string]any{"type": "string"}
	}
}

// FromStrict turns an answer to StrictSchema into one to flow.Schema. An answer
// that is not a JSON object is left for the caller to judge.
func FromStrict(fields []flow.Field, answer string) string {
	var object map[string]json.RawMessage
	if json.Unmarshal([]byte(answer), &object) != nil {
		return answer
	}
	changed := false
	for _, field := range fields {
		var text string
		switch value := object[field.Name]; {
		case field.Optional && string(value) == "null":
			delete(object, field.Name)
			changed = true
		case field.Type.IsJSON() && json.Unmarshal(value, &text) == nil && json.Valid([]byte(text)):
			object[field.Name], changed = json.RawMessage(text), true
		}
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if !changed || encoder.Encode(object) != nil {
		return answer
	}
	return strings.TrimSpace(out.String())
}
