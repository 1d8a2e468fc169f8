package gateway

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// object is a JSON object whose values stay as they were written, since a
// vendor's cache depends on their order. A repeated key keeps its last value, and
// only that is sent on.
type object map[string]gjson.Result

func objectOf(value gjson.Result) object {
	o := object{}
	if value.IsObject() {
		for key, member := range value.ForEach {
			o[key.Str] = member
		}
	}
	return o
}

func (o object) has(key string) bool { return o[key].Type != gjson.Null && o[key].Type != gjson.False }

// first returns the first of the keys that is set.
func (o object) first(keys ...string) string {
	if at := slices.IndexFunc(keys, o.has); at >= 0 {
		return keys[at]
	}
	return ""
}

func (o object) set(key string, value any) {
	if inner, nested := value.(object); nested {
		o[key] = gjson.Parse(inner.String())
		return
	}
	raw, _ := json.Marshal(value) // a number, a word or a truth
	o[key] = gjson.ParseBytes(raw)
}

func (o object) String() string {
	parts := []string{"{"}
	for i, key := range slices.Sorted(maps.Keys(o)) {
		if i > 0 {
			parts = append(parts, ",")
		}
		quoted, _ := json.Marshal(key)
		parts = append(parts, string(quoted), ":", o[key].Raw)
	}
	return strings.Join(append(parts, "}"), "")
}
