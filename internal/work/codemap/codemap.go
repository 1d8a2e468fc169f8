// Package codemap lists a project's files with their symbols, as map.json holds
// them, and searches that list.
package codemap

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"rein/internal/work/contract"
)

// Schema is the version of map.json.
const Schema = "flow-map-v1"

// Empty is the map of a project that has not been indexed.
const Empty = `{
  "schema_version": "` + Schema + `",
  "generated_at": null,
  "git_commit": null,
  "files": {},
  "summary": {
    "files_indexed": 0
  }
}
`

// Map is the content of map.json.
type Map struct {
	Schema      string            `json:"schema_version"`
	GeneratedAt string            `json:"generated_at"`
	Commit      contract.Optional `json:"git_commit"`
	Root        struct {
		Path  string `json:"path"`
		Scope string `json:"scope"`
	} `json:"root"`
	Repositories []Repository `json:"repositories"`
	Indexer      Indexer      `json:"indexer"`
	Summary      struct {
		Indexed   int            `json:"files_indexed"`
		Skipped   int            `json:"files_skipped"`
		Bytes     int64          `json:"bytes_indexed"`
		Languages map[string]int `json:"languages"`
	} `json:"summary"`
	Manifests   []string  `json:"manifests"`
	Entrypoints []string  `json:"entrypoints"`
	Skipped     []Skipped `json:"skipped_files"`
	Limitations []string  `json:"limitations"`
	Files       []File    `json:"-"` // Encode writes them
}

// Repository records a repository's commit and branch at the time of indexing.
type Repository struct {
	Root   string            `json:"root"`
	Commit contract.Optional `json:"git_commit"`
	Branch contract.Optional `json:"branch"`
}

// Indexer says what made a map.
type Indexer struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Mode    string `json:"mode"`
	Backend string `json:"backend"`
	Symbols bool   `json:"symbols"`
}

// Skipped is a file that is left out, and why.
type Skipped struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// File is one entry of a map.
type File struct {
	Path       string  `json:"-"`
	Kind       string  `json:"kind"`
	Language   *string `json:"language"`
	Extension  string  `json:"extension"`
	Size       int64   `json:"size_bytes"`
	LinkTarget string  `json:"link_target,omitempty"`
	Lines      *int    `json:"line_count,omitempty"`
	SHA256     string  `json:"sha256,omitempty"`
	Symbols
}

// Symbols are the names that a file declares, and what it imports.
type Symbols struct {
	Functions []string `json:"functions,omitempty"`
	Classes   []string `json:"classes,omitempty"`
	Includes  []string `json:"includes,omitempty"`
}

// Encode returns the text of map.json. Each file has one line, so that a change to it is a small diff.
func (m *Map) Encode() ([]byte, error) {
	head, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return nil, err
	}
	out := bytes.NewBuffer(append(bytes.TrimSuffix(head, []byte("\n}")), ",\n  \"files\": {"...))
	out.Grow(256 * len(m.Files))
	encoder := json.NewEncoder(out)
	put := func(before string, value any) {
		out.WriteString(before)
		_ = encoder.Encode(value) // strings and numbers always encode
		out.Truncate(out.Len() - len("\n"))
	}
	separator := "\n    "
	for i := range m.Files {
		put(separator, m.Files[i].Path)
		put(": ", &m.Files[i])
		separator = ",\n    "
	}
	out.WriteString("\n  }\n}\n")
	return out.Bytes(), nil
}

// Outline describes the map in about limit bytes, for a prompt. The files in first, and the manifests, are listed
// before the others.
func (m *Map) Outline(limit int, first []string) string {
	const mostNames = 12
	var lead, rest []File
	for _, file := range m.Files {
		if slices.Contains(first, file.Path) || slices.Contains(m.Manifests, file.Path) {
			lead = append(lead, file)
		} else {
			rest = append(rest, file)
		}
	}
	var out strings.Builder
	for i, file := range append(lead, rest...) {
		if out.Len() > limit {
			fmt.Fprintf(&out, "and %d more files\n", len(m.Files)-i)
			break
		}
		out.WriteString(file.Path)
		if names := slices.Concat(file.Classes, file.Functions); len(names) > 0 {
			out.WriteString(": " + strings.Join(names[:min(len(names), mostNames)], " "))
		}
		out.WriteString("\n")
	}
	return out.String()
}

// Check returns an error if text is not a valid map.json.
func Check(text string) error {
	if !gjson.Valid(text) {
		err := json.Unmarshal([]byte(text), new(any))
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return fmt.Errorf("line %d: %w", 1+strings.Count(text[:syntax.Offset], "\n"), err)
		}
		return errors.New("it is not JSON")
	}
	if gjson.Get(text, "schema_version").Str != Schema {
		return errors.New("schema_version must be " + Schema)
	}
	if !gjson.Get(text, "files").IsObject() {
		return errors.New("files must be an object")
	}
	return nil
}

// Match is a file that a search found.
type Match struct {
	Path      string            `json:"path"`
	Language  contract.Optional `json:"language"`
	InPath    bool              `json:"matched_path"`
	Functions []string          `json:"matched_functions"`
	Classes   []string          `json:"matched_classes"`
	Includes  []string          `json:"matched_includes"`
}

// Search finds query, in any letter case, in the paths and symbols of a map's text.
func Search(text, query string, most int) []Match {
	query = strings.ToLower(query)
	has := func(name string) bool { return strings.Contains(strings.ToLower(name), query) }
	among := func(list gjson.Result) []string {
		names := []string{}
		for _, name := range list.Array() {
			if has(name.Str) {
				names = append(names, name.Str)
			}
		}
		return names
	}
	matches := []Match{}
	for path, file := range gjson.Get(text, "files").ForEach {
		m := Match{
			Path: path.Str, Language: contract.Optional(file.Get("language").Str), InPath: has(path.Str),
			Functions: among(file.Get("functions")), Classes: among(file.Get("classes")), Includes: among(file.Get("includes")),
		}
		if m.InPath || len(m.Functions)+len(m.Classes)+len(m.Includes) > 0 {
			if matches = append(matches, m); len(matches) == most {
				break
			}
		}
	}
	return matches
}
