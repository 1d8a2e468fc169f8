package library

import (
	"embed"
	"io/fs"
)

//go:embed all:flows
var flowFiles embed.FS

// Flows holds a folder for each built-in flow. Those that start with _ are parts of the others.
var Flows, _ = fs.Sub(flowFiles, "flows") // it fails only for a name that is not a path
