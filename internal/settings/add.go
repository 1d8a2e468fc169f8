package settings

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"rein/internal/text/textfile"
	"rein/internal/text/yamledit"
)

// Add puts new keys at the end of a settings file, which it makes if need be. The rest of the
// file stays as it is, comments included. The caller knows that the file lacks these keys.
func Add(path string, values map[string]any) error {
	file, err := textfile.ReadOrNew(path)
	if err != nil {
		return err
	}
	var present map[string]any
	if yaml.Unmarshal([]byte(file.Text), &present) == nil && present == nil { // it has at most comments
		added, err := yaml.Marshal(values)
		if err != nil {
			return err
		}
		return file.Save(strings.TrimLeft(strings.TrimRight(file.Text, "\n")+"\n", "\n") + string(added))
	}
	document, err := yamledit.Read(path, file.Text)
	if err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		entry, err := json.Marshal(map[string]any{key: values[key]})
		if err != nil {
			return err
		}
		document = appendEntry(document, entry)
	}
	text, err := yamledit.Apply(path, file.Text, document)
	if err != nil {
		return err
	}
	return file.Save(text)
}

// appendEntry joins two JSON objects as text, since decoding them would lose the order of their keys.
func appendEntry(object, entry []byte) []byte {
	if bytes.Equal(object, []byte("{}")) {
		return entry
	}
	return slices.Concat(object[:len(object)-1], []byte(","), entry[1:])
}
