package patch

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

const (
	fileHeader  = "diff --git "
	longestLine = 5000    // that a person writes
	markerReach = 2 << 10 // how far into a file's diff a generator's mark is looked for
)

// generatedEndings are those of lock files, minified files and source maps.
var generatedEndings = []string{
	".lock", ".lockfile", "-lock.json", "-lock.yaml", ".lock.json", ".lock.hcl", "npm-shrinkwrap.json", "go.sum",
	"go.work.sum", "Package.resolved", ".min.js", ".min.mjs", ".min.css", ".js.map", ".mjs.map", ".cjs.map", ".css.map",
	".ts.map",
}

// showsGenerated reports whether a line, at an offset into its file's diff, is a sign that a program wrote the file.
func showsGenerated(line []byte, offset int) bool {
	if bytes.HasPrefix(line, []byte(fileHeader)) {
		name := path.Base(strings.TrimRight(string(line), "\"\n"))
		return slices.ContainsFunc(generatedEndings, func(ending string) bool { return strings.HasSuffix(name, ending) })
	}
	return len(line) > longestLine ||
		offset < markerReach && bytes.Contains(line, []byte("Code generated ")) && bytes.Contains(line, []byte("DO NOT EDIT"))
}
