// Package web holds the built page. Its sources are in src, and `make web` rebuilds it.
package web

import (
	"embed"
	"io/fs"
)

//go:embed dist
var built embed.FS

// Page is the page's files, with index.html at the top.
func Page() fs.FS {
	page, _ := fs.Sub(built, "dist") // the name is valid
	return page
}
