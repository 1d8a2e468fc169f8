// Package library holds what is built into rein: its flows, roles, recipes and prices.
package library

import (
	"embed"
	"io/fs"
)

//go:embed all:flows roles/*.md recipes/*.md
var files embed.FS

var (
	// Flows holds a folder for each built-in flow. Those that start with _ are parts of the others.
	Flows = folder("flows")
	// Roles holds ROLE.md for each built-in role.
	Roles = folder("roles")
	// Recipes holds the built-in recipes of agents and teams.
	Recipes = folder("recipes")
)

// RoleAliases has, for a built-in flow, the names that agentweft gives its roles. --model-for takes these too.
var RoleAliases = map[string]map[string]string{
	"code-review":   {"worker": "finder", "reviewer": "checker"},
	"fix-with-test": {"worker": "tester", "verify": "reviewer"},
	"build-feature": {"worker": "coder"},
	"weekly-digest": {"worker": "writer", "reviewer": "editor"},
}

func folder(name string) fs.FS {
	sub, _ := fs.Sub(files, name) // it fails only for a name that is not a path
	return sub
}
