// Package frontmatter reads the YAML block at the top of a Markdown file, and
// changes its keys without disturbing the rest.
package frontmatter

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"rein/internal/text/diag"
	"rein/internal/text/markdown"
	"rein/internal/text/yamledit"
	"rein/internal/text/yamlnode"
)

const maxSize = 64 << 10

// The kinds of Parse's problems.
const (
	Missing   = "no_front_matter"
	Malformed = "bad_front_matter"
)

// verbatim keys hold ids and hashes, which may happen to look like numbers.
var verbatim = []string{"active_work_item", "work_item", "git_commit", "starting_head", "branch"}

// Document is a text with front matter.
type Document struct {
	Fields   *yamlnode.Node // a map
	Body     string
	BodyLine int // the line on which Body starts

	name  string
	parts markdown.Split
}

// Parse splits text, as textfile gives it. Its error is a diag.Problem, and the
// Document then still has a Body.
func Parse(name, text string) (*Document, error) {
	d := &Document{name: name, Body: text, BodyLine: 1}
	top := diag.Pos{File: name, Line: 1}
	d.parts = markdown.SplitFrontMatter(text)
	if d.parts.Opening == "" {
		return d, diag.Errorf(top, Missing, "there is no front matter: the file must start with a line of ---")
	}
	if d.parts.Closing == "" {
		return d, diag.Errorf(top, Malformed, "the front matter never ends: close it with a line of ---")
	}
	d.Body, d.BodyLine = d.parts.Body, strings.Count(d.parts.Opening+d.parts.YAML, "\n")+2
	if len(d.parts.YAML) > maxSize {
		return d, diag.Errorf(top, Malformed, "the front matter is longer than %d KiB", maxSize>>10)
	}
	fields, problems := yamlnode.Parse(name, d.parts.PaddedYAML())
	if problem, found := problems.FirstError(); found {
		return d, diag.Errorf(problem.Pos, Malformed, "the front matter does not parse: %s", problem.Message)
	}
	if !fields.Is(yamlnode.Map) {
		return d, diag.Errorf(top, Malformed, "the front matter must be a map, with one key: value to a line")
	}
	d.Fields = fields
	return d, nil
}

// Text is a key's value as it is written, or "" unless that is a scalar.
func (d *Document) Text(key string) string {
	if node := d.Fields.Get(key); node.Is(yamlnode.Scalar) {
		return node.Text
	}
	return ""
}

// Line is where a key stands, or else where the front matter does.
func (d *Document) Line(key string) int {
	if node := d.Fields.Get(key); node != nil {
		return node.KeyPos.Line
	}
	return 1
}

// Data is the front matter as JSON would hold it.
func (d *Document) Data() map[string]any {
	fields, _ := Value(d.Fields).(map[string]any)
	return fields
}

// Value is a part of the front matter as JSON would hold it.
func Value(n *yamlnode.Node) any {
	switch {
	case n == nil:
		return nil
	case n.Is(yamlnode.Map):
		object := map[string]any{}
		for _, child := range n.Children {
			object[child.Key] = Value(child)
		}
		return object
	case n.Is(yamlnode.List):
		list := []any{}
		for _, child := range n.Children {
			list = append(list, Value(child))
		}
		return list
	case n.Is(yamlnode.Scalar) && slices.Contains(verbatim, n.Key):
		return n.Text
	default:
		return n.Words()
	}
}

// Field is a key with its value.
type Field struct {
	Key   string
	Value any
}

// ParseField reads a key=value. Booleans, null, numbers and JSON objects and lists are converted.
func ParseField(setting string) (field Field, ok bool) {
	key, text, ok := strings.Cut(setting, "=")
	field = Field{strings.TrimSpace(key), text}
	value := gjson.Parse(text)
	switch {
	case !gjson.Valid(text), value.Type == gjson.String:
	case value.Type == gjson.Number && slices.Contains(verbatim, field.Key):
	default:
		field.Value = json.RawMessage(text)
	}
	return field, ok && field.Key != ""
}

// With returns the whole text with the fields set. New keys go last.
func (d *Document) With(fields ...Field) (string, error) {
	old, err := yamledit.Read(d.name, d.parts.YAML)
	if err != nil {
		return "", err
	}
	var all []Field
	for key, value := range gjson.ParseBytes(old).ForEach {
		all = append(all, Field{key.Str, json.RawMessage(value.Raw)})
	}
	for _, field := range fields {
		if i := slices.IndexFunc(all, func(f Field) bool { return f.Key == field.Key }); i >= 0 {
			all[i] = field
		} else {
			all = append(all, field)
		}
	}
	object, err := marshal(all)
	if err != nil {
		return "", err
	}
	edited, err := yamledit.Apply(d.name, d.parts.YAML, object)
	return d.parts.Opening + asLines(edited) + asLines(d.parts.Closing) + d.Body, err
}

// New returns a text that has the fields and the body.
func New(body string, fields ...Field) (string, error) {
	parts := markdown.Split{Opening: markdown.Rule + "\n", Closing: markdown.Rule}
	return (&Document{Body: body, parts: parts}).With(fields...)
}

func asLines(text string) string { return strings.TrimSuffix(text, "\n") + "\n" }

func marshal(fields []Field) ([]byte, error) {
	members := make([]string, len(fields))
	for i, field := range fields {
		member, err := json.Marshal(map[string]any{field.Key: field.Value})
		if err != nil {
			return nil, err
		}
		members[i] = string(member[1 : len(member)-1])
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}
