package flow

import (
	"cmp"
	"slices"
	"strings"

	"rein/internal/text/diag"
)

// Template is text with references in it. The format's reader parses it once. Neither the template nor a substituted
// value is scanned again, so a value cannot inject a reference.
type Template struct {
	Parts []Part   `json:"parts,omitempty"`
	Pos   diag.Pos `json:"pos,omitzero"`
}

// Part is literal text, or else a reference.
type Part struct {
	Text string `json:"text,omitempty"`
	Ref  *Ref   `json:"ref,omitempty"`
}

// Source is where a reference's value comes from.
type Source string

// The sources of values.
const (
	FromTask  Source = "task"
	FromInput Source = "inputs" // Name is the input
	FromItem  Source = "item"
	FromRound Source = "round"
	FromRun   Source = "run"   // Name is "id"
	FromStep  Source = "steps" // Name is the step, and Path starts with a field or one of the Part constants
	FromEnv   Source = "env"   // Name is a variable, which must be set
	FromFile  Source = "file"  // Name is a file in the work folder, whose text is the value
	FromNotes Source = "notes" // Name is a folder there, whose JSON Lines files end with the notes
	FromClock Source = "now"
)

// Ref names a value.
type Ref struct {
	Source Source   `json:"source"`
	Name   string   `json:"name,omitempty"`
	Path   []string `json:"path,omitempty"` // keys and list indexes inside the value
	Pos    diag.Pos `json:"pos,omitzero"`

	Or      *string `json:"or,omitempty"`      // fallback for a value that is nil or cannot be read
	Escaped bool    `json:"escaped,omitempty"` // escape it for use inside a JSON string
}

// Finish applies Or and Escaped to the result of reading the reference.
func (r Ref) Finish(value any, err error) (any, error) {
	if r.Or != nil && (err != nil || value == nil) {
		value, err = *r.Or, nil
	}
	if r.Escaped && err == nil {
		value = EscapeJSON(Format(value))
	}
	return value, err
}

// Lookup returns the value of a reference, after following its Path. The value is a string, float64, bool, nil, []any
// or map[string]any.
type Lookup func(Ref) (any, error)

// Literal returns a template with no references.
func Literal(text string, pos diag.Pos) Template { return Join(pos, Part{Text: text}) }

// Join returns a template of parts, with neighbouring texts joined and empty ones left out.
func Join(pos diag.Pos, parts ...Part) Template {
	t := Template{Pos: pos}
	texts := make([]string, 0, 16)
	endText := func() {
		if text := strings.Join(texts, ""); text != "" { // One text alone is shared, and not copied.
			t.Parts = append(t.Parts, Part{Text: text})
		}
		texts = texts[:0]
	}
	for _, part := range parts {
		if part.Ref == nil {
			texts = append(texts, part.Text)
			continue
		}
		endText()
		t.Parts = append(t.Parts, part)
	}
	endText()
	return t
}

// Paragraphs joins templates with blank lines. The result has the position of the first template that has one.
func Paragraphs(templates ...Template) Template {
	var pos diag.Pos
	parts := make([]Part, 0, 32) // which is mostly enough, and stays on the stack
	for _, t := range templates {
		if len(parts) > 0 && !t.Empty() {
			parts = append(parts, Part{Text: "\n\n"})
		}
		pos, parts = cmp.Or(pos, t.Pos), append(parts, t.Parts...)
	}
	return Join(pos, parts...)
}

// Trimmed drops the blank space at the end, so that a prompt with a final newline reads like one without.
func (t Template) Trimmed() Template {
	parts := Join(t.Pos, t.Parts...).Parts
	if last := len(parts) - 1; last >= 0 {
		parts[last].Text = strings.TrimRight(parts[last].Text, " \t\n")
	}
	return Join(t.Pos, parts...)
}

// Empty reports whether the template has neither text nor references.
func (t Template) Empty() bool { return len(t.Parts) == 0 }

// Expr is an expr-lang expression over the same names as a template.
type Expr struct {
	Source string   `json:"source"`
	Pos    diag.Pos `json:"pos,omitzero"`
}

// ReadsItem reports whether any of the references is to the item.
func ReadsItem(refs []Ref) bool {
	return slices.ContainsFunc(refs, func(ref Ref) bool { return ref.Source == FromItem })
}
