package flow

import (
	"fmt"
	"strconv"
	"strings"
)

// Render replaces each reference with its value, once.
func (t Template) Render(lookup Lookup) (string, error) {
	var out strings.Builder
	for _, part := range t.Parts {
		if part.Ref == nil {
			out.WriteString(part.Text)
			continue
		}
		value, err := lookup(*part.Ref)
		if err != nil {
			return "", fmt.Errorf("%s: %w", part.Ref.Pos, err)
		}
		out.WriteString(Format(value))
	}
	return out.String(), nil
}

// Refs lists the template's references in order.
func (t Template) Refs() []Ref {
	var refs []Ref
	for _, part := range t.Parts {
		if part.Ref != nil {
			refs = append(refs, *part.Ref)
		}
	}
	return refs
}

// String formats the template in flow.yaml syntax.
func (t Template) String() string {
	var out strings.Builder
	for _, part := range t.Parts {
		switch ref := part.Ref; {
		case ref == nil:
			out.WriteString(part.Text)
		case ref.Source == FromEnv:
			out.WriteString("{" + ref.Name + "}")
		default:
			out.WriteString("{{ " + ref.String() + " }}")
		}
	}
	return out.String()
}

// String formats the reference in flow.yaml syntax, without the braces.
func (r Ref) String() string {
	text := string(r.Source)
	switch {
	case r.Source == FromStep && isName(r.Name) && !IsReserved(r.Name):
		text = r.Name
	case r.Source == FromClock:
		text = "run." + text
	case r.Source == FromFile || r.Source == FromNotes:
		text = "run." + text + "[" + strconv.Quote(r.Name) + "]"
	case r.Name != "":
		text += selector(r.Name)
	}
	parts := []string{text}
	for _, key := range r.Path {
		parts = append(parts, selector(key))
	}
	if r.Or != nil {
		parts = append(parts, " ?? ", strconv.Quote(*r.Or))
	}
	if r.Escaped {
		parts = append(parts, " | ", escapeFilter)
	}
	return strings.Join(parts, "")
}

func selector(key string) string {
	if _, err := strconv.ParseUint(key, 10, 31); err == nil {
		return "[" + key + "]"
	}
	if isName(key) {
		return "." + key
	}
	return "[" + strconv.Quote(key) + "]"
}
