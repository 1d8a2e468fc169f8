package codemap

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// IsEmpty reports whether the text of a map lists no file.
func IsEmpty(text string) bool {
	empty := true
	gjson.Get(text, "files").ForEach(func(_, _ gjson.Result) bool { empty = false; return false })
	return empty
}

// OptionsOf returns options that index at least what the text of a map has. The format records only the scope, so
// the rest is read from its files.
func OptionsOf(text string) Options {
	options := Options{Symbols: true}
	if scopes := strings.Split(gjson.Get(text, "root.scope").Str, ","); !slices.Contains(scopes, ".") {
		options.Scopes = slices.DeleteFunc(scopes, func(scope string) bool { return !filepath.IsLocal(scope) })
	}
	gjson.Get(text, "files").ForEach(func(name, file gjson.Result) bool {
		options.Hash = options.Hash || file.Get("sha256").Exists()
		options.IncludeHidden = options.IncludeHidden || strings.Contains("/"+name.Str, "/.")
		return true
	})
	return options
}
