// Package library holds what is built into rein: its roles, flows and prices.
package library

import (
	"embed"
	"io/fs"
)

//go:embed roles/*.md
var files embed.FS

// Roles holds ROLE.md for each built-in role.
var Roles = folder("roles")

func folder(name string) fs.FS {
	sub, _ := fs.Sub(files, name) // it fails only for a name that is not a path
	return sub
}
