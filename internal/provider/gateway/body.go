package gateway

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// object is a JSON object whose values are kept byte for byte, because a vendor's prompt cache depends on the order of
// keys within them. If a key is repeated, only its last value is kept and forwarded.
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

func (o object) only(keys ...string) object {
	kept := maps.Clone(o)
	maps.DeleteFunc(kept, func(key string, _ gjson.Result) bool { return !slices.Contains(keys, key) })
	return kept
}

func (o object) set(key string, value any) {
	if inner, nested := value.(object); nested {
		o[key] = gjson.Parse(inner.String())
		return
	}
	raw, _ := json.Marshal(value) // a number, string or boolean always marshals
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
