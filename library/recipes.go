package library

import (
	"embed"
	"io/fs"
)

//go:embed recipes/*.md
var recipeFiles embed.FS

// Recipes holds the built-in recipes of agents and teams.
var Recipes, _ = fs.Sub(recipeFiles, "recipes") // it fails only for a name that is not a path
