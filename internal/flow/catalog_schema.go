package flow

import (
	"encoding/json"
	"slices"
)

type object = map[string]any

// JSONSchema describes flow.yaml to an editor. It checks shapes; the loader and
// the checker have the last word.
func JSONSchema() map[string]any {
	c := Language()
	definitions := object{}
	var steps, gates []any
	for _, kind := range c.Kinds {
		steps = append(steps, stepSchema(kind, c.Common))
	}
	for _, gate := range c.Gates {
		named := choice("gate", gate.Description, gate.Name).required()
		gates = append(gates, mapSchema(gate.Description, append([]Key{named}, gate.Keys...)))
		if !slices.ContainsFunc(gate.Keys, func(k Key) bool { return k.Required }) {
			gates = append(gates, object{"const": gate.Name})
		}
	}
	for _, section := range c.Blocks {
		definitions[section.Name] = blockSchema(section)
	}
	for _, k := range c.Common.Keys {
		definitions["step."+k.Name] = k.schema()
	}
	definitions[string(TypeStep)], definitions[string(TypeGate)] = anyOf(steps...), anyOf(gates...)
	schema := mapSchema(c.Flow.Description, c.Flow.Keys)
	schema["$schema"], schema["title"] = "http://json-schema.org/draft-07/schema#", "rein flow"
	schema["definitions"], schema["patternProperties"] = definitions, object{"^x-": object{}}
	return schema
}

func stepSchema(kind, common Section) object {
	schema := mapSchema(kind.Description, kind.Keys)
	properties, _ := schema["properties"].(object)
	for _, k := range common.Keys {
		properties[k.Name] = reference("step." + k.Name)
	}
	var named []any
	for _, k := range kind.Keys {
		if k.NamesKind {
			named = append(named, object{"required": []any{k.Name}})
		}
	}
	schema["anyOf"] = named
	return schema
}

func blockSchema(section Section) object {
	schema := mapSchema(section.Description, section.Keys)
	switch section.Name {
	case "input":
		return anyOf(schema, ofType("string", "number", "boolean", "null"))
	case "field":
		types := []any{
			string(FieldText), string(FieldList), string(FieldJSON), string(FieldObject),
			string(FieldNumber), string(FieldBool),
		}
		return anyOf(schema, object{"enum": types}, ofType("array"))
	case "price":
		return anyOf(schema, ofType("string", "number"))
	case "invariant", "provider", "reply":
		return anyOf(schema, ofType("string"))
	default:
		return schema
	}
}

func mapSchema(description string, keys []Key) object {
	properties, required := object{}, []any{}
	for _, k := range keys {
		properties[k.Name] = k.schema()
		if k.Required {
			required = append(required, k.Name)
		}
	}
	schema := object{"type": "object", "description": description, "properties": properties, "additionalProperties": false}
	if len(required) > 0 {
		schema["required"] = required
	}
	return schema
}

func (k Key) schema() object {
	schema := k.valueSchema()
	switch {
	case k.Shape == ListOf:
		schema = anyOf(object{"type": "array", "items": schema}, k.valueSchema())
	case k.Shape == MapOf:
		schema = object{"type": "object", "additionalProperties": schema}
	case k.Type == TypeBlock || k.Type == TypeGate:
		schema = object{"allOf": []any{schema}} // the keys beside a $ref are not read
	}
	schema["description"] = k.Description
	if k.Default != "" {
		var value any
		if json.Unmarshal([]byte(k.Default), &value) != nil {
			value = k.Default
		}
		schema["default"] = value
	}
	return schema
}

func (k Key) valueSchema() object {
	switch k.Type {
	case TypeChoice:
		return object{"enum": anys(k.Choices)}
	case TypeBool:
		return object{"enum": []any{true, false, "yes", "no", "on", "off"}}
	case TypeInteger:
		return object{"type": "integer", "minimum": 0}
	case TypeNumber:
		return object{"type": "number", "minimum": 0}
	case TypeDollars, TypeDuration:
		return ofType("number", "string")
	case TypeCommand, TypeExpression:
		return ofType("string", "boolean", "array")
	case TypeBlock:
		return reference(k.Block)
	case TypeStep, TypeGate:
		return reference(string(k.Type))
	case TypeAny:
		return object{}
	default:
		return ofType("string", "number", "boolean")
	}
}

func anyOf(schemas ...any) object  { return object{"anyOf": schemas} }
func ofType(types ...any) object   { return object{"type": types} }
func reference(name string) object { return object{"$ref": "#/definitions/" + name} }
