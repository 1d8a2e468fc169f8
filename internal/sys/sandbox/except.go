package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/sys/paths"
)

// WritableRoots lists the paths under which everything may be written. It is for a sandbox that can only grant.
func (p Policy) WritableRoots() []string {
	return except(p.Writable, slices.Concat(p.Sealed, p.Hidden))
}

// except returns folders without the closed paths. A folder that holds a closed one is replaced by its
// other children, so nothing new can be made directly in it. A folder given inside a closed one is kept.
func except(folders, closed []string) (open []string) {
	closed = resolved(closed)
	for _, folder := range resolved(folders) {
		open = append(open, around(folder, closed)...)
	}
	return open
}

func resolved(all []string) []string {
	actual := make([]string, len(all))
	for i, path := range all {
		actual[i] = paths.Resolve(path)
	}
	return actual
}

func around(path string, closed []string) []string {
	if slices.Contains(closed, path) {
		return nil
	}
	prefix := strings.TrimSuffix(path, string(filepath.Separator)) + string(filepath.Separator)
	if !slices.ContainsFunc(closed, func(inner string) bool { return strings.HasPrefix(inner, prefix) }) {
		return []string{path}
	}
	children, _ := os.ReadDir(path) // What cannot be listed stays closed.
	var open []string
	for _, child := range children {
		if child.Type()&os.ModeSymlink == 0 { // Granting a link would grant its target.
			open = append(open, around(prefix+child.Name(), closed)...)
		}
	}
	return open
}
