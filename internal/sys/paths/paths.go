// Package paths answers the questions about a path that many parts ask: is it
// there, where does it lead, and does it stay inside a folder.
package paths

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Exists reports whether anything has this name, even a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsFolder reports whether path leads to a folder.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// From is where a path that may be relative leads from dir.
func From(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Inside returns the way from dir to path, and whether path is dir or lies in it.
// It goes by their spelling alone.
func Inside(dir, path string) (relative string, ok bool) {
	relative, err := filepath.Rel(dir, path)
	return relative, err == nil && filepath.IsLocal(relative)
}

// Within is Inside for a caller that needs only the answer.
func Within(dir, path string) bool {
	_, ok := Inside(dir, path)
	return ok
}

// Holds is Within once the links of both are followed.
func Holds(dir, path string) bool { return Within(Resolve(dir), Resolve(path)) }

// mostLinks ends a loop of links, where Linux does.
const mostLinks = 40

// InGitFolder reports whether a path has .git among its parts, in any letter case.
func InGitFolder(path string) bool {
	return slices.Contains(strings.Split(strings.ToLower(filepath.ToSlash(path)), "/"), ".git")
}

// Resolve returns the absolute path at which a file written to path would land. It
// follows every link on the way, also one whose target does not exist yet.
func Resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	links := 0
	return resolve(path, &links)
}

func resolve(path string, links *int) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if path == filepath.Dir(path) {
		return path
	}
	parent := resolve(filepath.Dir(path), links)
	path = filepath.Join(parent, filepath.Base(path))
	target, err := os.Readlink(path)
	if err != nil || *links == mostLinks {
		return path
	}
	*links++
	return resolve(From(parent, target), links)
}

var globSyntax = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`, ",", `\,`)

// QuoteGlob returns a glob that matches exactly this text.
func QuoteGlob(text string) string { return globSyntax.Replace(text) }

// Spellings lists each path as it is given and, where a link makes that differ, as it is once links are followed.
func Spellings(paths ...string) (all []string) {
	for _, path := range paths {
		all = append(all, filepath.Clean(path))
		if resolved := Resolve(path); resolved != filepath.Clean(path) {
			all = append(all, resolved)
		}
	}
	return all
}

// Entries returns the paths in a folder, which may be missing.
func Entries(elem ...string) (found []string) {
	dir := filepath.Join(elem...)
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		found = append(found, filepath.Join(dir, e.Name()))
	}
	return found
}
