package armaflow

import (
	"slices"
	"strconv"
	"strings"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

// schema is a /complete block.
type schema struct {
	fields []flow.Field
	names  []string // of the fields, as written
	note   string   // tells the agent what its answer is for
	pipe   word
}

var fieldTypes = map[string]flow.FieldType{
	"string": flow.FieldText, "string[]": flow.FieldList, "number": flow.FieldNumber, "boolean": flow.FieldBool,
}

// readSchemas gives each /complete to the latest line that starts an agent.
func (c *compiler) readSchemas(lines []*line) map[*line]*schema {
	schemas := map[*line]*schema{}
	var latest *line
	var open *schema
	for _, l := range lines {
		switch {
		case l.verb == "complete":
			if latest == nil || schemas[latest] != nil {
				c.refuse(l.pos, "bad_block", "this /complete belongs to no agent", "put one /complete below the agent's /chain or /spawn")
			}
			open = newSchema(l)
			schemas[latest] = open
		case l.verb == "field" && open == nil:
			c.refuse(l.pos, "bad_block", "this /field belongs to no /complete", "put it directly below one")
		case l.verb == "field":
			c.field(open, l)
		case l.startsAgent():
			latest, open = l, nil
		default:
			open = nil
		}
	}
	for _, s := range schemas {
		s.rename()
	}
	return schemas
}

func newSchema(l *line) *schema {
	note := l.text("sticky_description")
	if purpose := l.text("purpose"); purpose != "" {
		note += "\nWhat your answer is for: " + purpose
	}
	return &schema{note: strings.TrimSpace(note), pipe: l.arg("pipe")}
}

func (c *compiler) field(s *schema, l *line) {
	if !c.has(l, `NAME TYPE [required] "DESCRIPTION"`, "name", "type") {
		return
	}
	kind := l.arg("type")
	field := flow.Field{Name: l.text("name"), Type: fieldTypes[kind.text], Optional: l.text("required") == "", Description: l.text("description"), Pos: l.pos}
	if choices, isEnum := enumChoices(kind.text); isEnum {
		field.Type, field.Choices = flow.FieldChoice, choices
	} else if field.Type == "" {
		field.Type = flow.FieldText
		c.warn(kind.pos, "unknown_type", "there is no type "+strconv.Quote(kind.text)+", so the field is a string",
			diag.Choose(kind.text, []string{"string", "string[]", "number", "boolean", "enum(a,b)"}))
	}
	s.fields, s.names = append(s.fields, field), append(s.names, composed(field.Name))
}

// rename adds a suffix to fields whose names are reserved.
func (s *schema) rename() {
	for i, name := range s.names {
		if slices.Contains(flow.ReservedFields, name) {
			for slices.Contains(s.names, name) {
				name += "_value"
			}
			s.fields[i].Name = name
		}
	}
}
