package flow

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"rein/internal/text/diag"
)

// Format renders a value for a template: a string as it is, nil as "", and anything else as compact JSON.
func Format(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	default:
		return JSON(value)
	}
}

// JSON encodes a value as compact JSON, without escaping <, > and &.
func JSON(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprint(value) // JSON cannot represent an infinity
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// EscapeJSON escapes text for use inside a JSON string.
func EscapeJSON(text string) string {
	quoted := JSON(text)
	return quoted[1 : len(quoted)-1]
}

// Follow returns the part of value at path. A part that is not there is an error.
func Follow(value any, path []string) (any, error) {
	for _, key := range path {
		switch outer := value.(type) {
		case map[string]any:
			inner, found := outer[key]
			if !found {
				return nil, missingKey(key, outer)
			}
			value = inner
		case []any:
			i, err := strconv.Atoi(key)
			if err != nil || i < 0 || i >= len(outer) {
				return nil, fmt.Errorf("a list of %d has no item %q (items count from 0)", len(outer), key)
			}
			value = outer[i]
		default:
			return nil, fmt.Errorf("%s has no part %q", describe(value), key)
		}
	}
	return value, nil
}

func missingKey(key string, object map[string]any) error {
	if len(object) == 0 {
		return fmt.Errorf("an empty object has no key %q", key)
	}
	return fmt.Errorf("there is no key %q (%s)", key, diag.Choose(key, slices.Sorted(maps.Keys(object))))
}

// describe names the type of a value for a message.
func describe(value any) string {
	switch value.(type) {
	case nil:
		return "nothing"
	case string:
		return "a text"
	case bool:
		return "true or false"
	case float64, int:
		return "a number"
	case []any:
		return "a list"
	default:
		return "an object"
	}
}
