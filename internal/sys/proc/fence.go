package proc

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/sys/paths"
)

// Fence lets a command, and all that it starts, write only to the given folders
// and files, and to the null device, terminals and shared memory. Reading is free.
// A command with a Fence does not start where FenceAvailable is false.
type Fence struct {
	Writable []string // one that does not exist is passed over
}

// Except returns folders without the sealed ones. A fence can only grant, so a
// folder that contains a sealed one is replaced by its other children, and nothing
// new can then be made directly in it. A folder given inside a sealed one is kept.
func Except(folders, sealed []string) []string {
	var seals, open []string
	for _, seal := range sealed {
		seals = append(seals, paths.Resolve(seal))
	}
	for _, folder := range folders {
		open = append(open, around(paths.Resolve(folder), seals)...)
	}
	return open
}

func around(path string, seals []string) []string {
	if slices.Contains(seals, path) {
		return nil
	}
	prefix := strings.TrimSuffix(path, string(filepath.Separator)) + string(filepath.Separator)
	if !slices.ContainsFunc(seals, func(seal string) bool { return strings.HasPrefix(seal, prefix) }) {
		return []string{path}
	}
	children, _ := os.ReadDir(path) // what cannot be listed stays closed
	var open []string
	for _, child := range children {
		if child.Type()&os.ModeSymlink == 0 { // granting a link would grant its target
			open = append(open, around(prefix+child.Name(), seals)...)
		}
	}
	return open
}
