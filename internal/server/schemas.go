package server

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"rein/internal/app/builder"
	"rein/internal/app/flows"
	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/eval/compare"
	"rein/internal/flow"
	"rein/internal/journal"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/run/record"
	"rein/internal/settings/trust"
	"rein/internal/suite/evidence"
	"rein/internal/text/diag"
	"rein/internal/work/contract"
)

// componentTypes are described once each, under these names, and referred to wherever they appear.
func componentTypes() map[string]any {
	return map[string]any{
		"Failure": failure{}, "Problem": diag.Problem{}, "Excerpt": excerpt{},
		"TrustRequest": trust.Request{},
		"ListedFlow":   flows.Listed{}, "OpenedFlow": builder.Opened{}, "Section": flow.Section{},
		"RunSummary": journal.Summary{}, "Total": journal.Total{}, "Spend": record.Spend{}, "Pass": record.Pass{},
		"Evidence": evidence.Summary{}, "Step": branch{}, "Waiting": waiting{}, "Approval": approval{},
	}
}

// schemas turns Go types into JSON Schemas.
type schemas struct {
	options    jsonschema.ForOptions
	components map[string]*jsonschema.Schema
	names      map[string]string // of the components, by the JSON of their properties
}

func newSchemas() (s *schemas, err error) {
	s = &schemas{components: map[string]*jsonschema.Schema{}, names: map[string]string{}}
	// These types write their own JSON, or have only a few values.
	s.options.TypeSchemas = map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage]():   {Description: "Any JSON"},
		reflect.TypeFor[meter.Money]():       {Type: "number"},
		reflect.TypeFor[maxCost]():           {Types: []string{"number", "string"}},
		reflect.TypeFor[record.Text]():       {Type: "string"},
		reflect.TypeFor[contract.Optional](): {Types: []string{"null", "string"}},
		reflect.TypeFor[engine.RunStatus]():  oneOf(run.Statuses...),
		reflect.TypeFor[protocol.Status]():   oneOf(run.StepStatuses...),
		reflect.TypeFor[diag.Severity]():     oneOf(diag.Error, diag.Warning),
		reflect.TypeFor[compare.Status]():    oneOf(compare.Running, compare.Finished, compare.OverBudget, compare.Unfinished),
		reflect.TypeFor[edgeKind]():          oneOf(slices.Sorted(maps.Values(edgeKinds))...),
	}
	if s.options.TypeSchemas[reflect.TypeFor[diag.Problem]()], err = jsonschema.For[diag.ProblemJSON](&s.options); err != nil {
		return nil, err
	}
	for name, value := range componentTypes() {
		if s.components[name], err = s.inline(reflect.TypeOf(value)); err != nil {
			return nil, err
		}
		s.names[propertiesOf(s.components[name])] = name
	}
	for _, component := range s.components {
		changeParts(component, s.withRefs)
	}
	return s, nil
}

func oneOf[Word ~string](words ...Word) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, word := range words {
		schema.Enum = append(schema.Enum, string(word))
	}
	return schema
}

func (s *schemas) ofAnswer(t reflect.Type) (*jsonschema.Schema, error) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	schema, err := s.inline(t)
	if err != nil {
		return nil, err
	}
	return s.withRefs(schema), nil
}

// ofBody returns the schema of a request body, in which every key is optional and unknown keys are forbidden.
func (s *schemas) ofBody(t reflect.Type) (*jsonschema.Schema, error) {
	schema, err := s.inline(t)
	if err == nil {
		schema.Required, schema.AdditionalProperties = nil, &jsonschema.Schema{Not: &jsonschema.Schema{}}
	}
	return schema, err
}

func (s *schemas) inline(t reflect.Type) (*jsonschema.Schema, error) {
	schema, err := jsonschema.ForType(t, &s.options)
	if err != nil {
		return nil, err
	}
	return asSent(schema), nil
}

// asSent adjusts a schema that was derived from Go types to match real responses. An object may gain keys in a later
// release. A list or a map is never null, unless its description starts with "Null ". An optional key is omitted and is
// never null.
func asSent(schema *jsonschema.Schema) *jsonschema.Schema {
	changeParts(schema, asSent)
	if schema.Properties != nil {
		schema.AdditionalProperties = nil
	}
	for name, property := range schema.Properties {
		if !slices.Contains(schema.Required, name) {
			withoutNull(property)
		}
	}
	switch saysNull := strings.HasPrefix(schema.Description, "Null "); {
	case saysNull && schema.Type != "":
		schema.Type, schema.Types = "", []string{"null", schema.Type}
	case !saysNull && schema.Items != nil:
		withoutNull(schema)
		withoutNull(schema.Items)
	}
	return schema
}

func withoutNull(schema *jsonschema.Schema) {
	if len(schema.Types) == 2 && schema.Types[0] == "null" {
		schema.Type, schema.Types = schema.Types[1], nil
	}
}

// withRefs replaces each component in a schema by a reference to it.
func (s *schemas) withRefs(schema *jsonschema.Schema) *jsonschema.Schema {
	name, isComponent := s.names[propertiesOf(schema)]
	switch {
	case !isComponent:
		changeParts(schema, s.withRefs)
		return schema
	case slices.Contains(schema.Types, "null"):
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{refTo(name), {Type: "null"}}}
	default:
		return refTo(name)
	}
}

func refTo(component string) *jsonschema.Schema {
	return &jsonschema.Schema{Ref: "#/components/schemas/" + component}
}

func propertiesOf(schema *jsonschema.Schema) string {
	text, _ := json.Marshal(schema.Properties) // A schema that was made from a type always encodes.
	return string(text)
}

func changeParts(schema *jsonschema.Schema, change func(*jsonschema.Schema) *jsonschema.Schema) {
	for name, property := range schema.Properties {
		schema.Properties[name] = change(property)
	}
	for _, part := range []**jsonschema.Schema{&schema.Items, &schema.AdditionalProperties} {
		if *part != nil {
			*part = change(*part)
		}
	}
}
