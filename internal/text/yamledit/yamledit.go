// Package yamledit lets a program edit a YAML file as plain JSON. Read returns the file's value, and Apply splices an
// edited value into the file's text, so that everything else keeps its comments and layout.
package yamledit

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"rein/internal/text/diag"
	"rein/internal/text/jsonnode"
	"rein/internal/text/yamlnode"
)

// Read returns the map in text as a JSON object, with its keys in order and its
// aliases and merge keys resolved. A scalar that JSON would respell, such as 1.10
// or yes, is a string. The error is a diag.List.
func Read(file, text string) ([]byte, error) {
	root, err := parse(file, text)
	if err != nil {
		return nil, err
	}
	return meanings{}.ofRoot(root).appendJSON(nil), nil
}

// Apply returns text with the smallest change that makes its value equal to the JSON object edited.
func Apply(file, text string, edited []byte) (string, error) {
	root, err := parse(file, text)
	if err != nil {
		return "", err
	}
	node, problems := jsonnode.Parse("the edited document", string(edited))
	if problems.HasErrors() {
		return "", problems
	} else if !node.Is(jsonnode.Object) {
		return "", errors.New("the edited document must be a JSON object")
	}
	want, known := fromJSON(node), meanings{}
	if known.ofRoot(root).equal(want) {
		return text, nil
	}
	for _, cautious := range []bool{false, true} {
		e := &editor{source: newSource(text), meanings: known, anchors: map[string]*value{}, unit: indentUnit(root), cautious: cautious}
		result := e.document(root, want)
		if reread, err := parse(file, result); err == nil && (meanings{}).ofRoot(reread).equal(want) {
			return result, nil
		}
	}
	return "", fmt.Errorf("%s: this edit cannot be written without changing the meaning of the rest of the file; make it in a text editor", file)
}

// parse returns the top-level map, or nil for a file that holds nothing.
func parse(file, text string) (*yaml.Node, error) {
	checked, problems := yamlnode.Parse(file, text) // enforces the input limits, and gives better errors
	switch {
	case problems.HasErrors():
		return nil, problems
	case checked.Is(yamlnode.Null):
		return nil, nil
	case !checked.Is(yamlnode.Map):
		return nil, diag.List{diag.Errorf(checked.Pos, "bad_value", "the file must hold a map").WithHint("write one key: value to a line")}
	}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			return nil, diag.List{diag.Errorf(checked.Pos, "syntax", "%v", err).WithHint("edit this file in a text editor")}
		} else if len(document.Content) > 0 && document.Content[0].Kind == yaml.MappingNode {
			return document.Content[0], nil
		}
	}
}

// indentUnit is how far the file indents a map under a key.
func indentUnit(root *yaml.Node) int {
	if root != nil {
		for _, child := range root.Content {
			if child.Kind == yaml.MappingNode && isBlock(child) && child.Content[0].Column > root.Column {
				return child.Content[0].Column - root.Column
			}
		}
	}
	return 2
}
