package server

import (
	"net/http"
	"regexp"
	"strings"
)

type object = map[string]any

// describe makes the OpenAPI document from the routes' own types.
func (api *router) describe(*http.Request) (object, error) {
	schemas, err := newSchemas()
	if err != nil {
		return nil, err
	}
	paths := map[string]object{}
	for _, r := range api.routes {
		method, path, _ := strings.Cut(r.pattern, " ")
		if paths[path] == nil {
			paths[path] = object{}
		}
		if paths[path][strings.ToLower(method)], err = r.operation(schemas); err != nil {
			return nil, err
		}
	}
	return object{
		"openapi": "3.1.0", "info": object{"title": "rein", "version": "1"},
		"security": []object{{"token": []string{}}}, "paths": paths,
		"components": object{
			"schemas": schemas.components, "securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}},
		},
	}, nil
}

func (r route) operation(s *schemas) (object, error) {
	asJSON := func(schema any) object { return object{"application/json": object{"schema": schema}} }
	answer := object{"text/event-stream": object{}}
	if r.answer != nil {
		schema, err := s.ofAnswer(r.answer)
		if err != nil {
			return nil, err
		}
		answer = asJSON(schema)
	}
	operation := object{"summary": r.summary, "parameters": r.parameters(), "responses": object{
		"200":     object{"description": "Done", "content": answer},
		"default": object{"description": "Refused, or failed", "content": asJSON(refTo("Failure"))},
	}}
	if r.body == nil {
		return operation, nil
	}
	body, err := s.ofBody(r.body)
	operation["requestBody"] = object{"content": asJSON(body)}
	return operation, err
}

func (r route) parameters() []object {
	list, text := []object{}, object{"type": "string"}
	for _, wildcard := range regexp.MustCompile(`\{(\w+)\}`).FindAllStringSubmatch(r.pattern, -1) {
		list = append(list, object{"name": wildcard[1], "in": "path", "required": true, "schema": text})
	}
	for _, key := range r.query {
		schema := text
		if key == repeatableKey {
			schema = object{"type": "array", "items": text}
		}
		list = append(list, object{"name": key, "in": "query", "schema": schema})
	}
	return list
}
