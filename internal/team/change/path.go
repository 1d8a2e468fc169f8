package change

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Within reports whether a clean path is dir or lies under it.
func Within(dir, path string) bool {
	rest, found := strings.CutPrefix(path, dir)
	return found && (rest == "" || os.IsPathSeparator(rest[0]))
}

// Confine refuses a path that is not inside dir, as written or through a link.
func Confine(dir, path string) error {
	if !Within(dir, filepath.Clean(path)) || !Within(resolve(dir), resolve(path)) {
		return fmt.Errorf("%s leads outside %s; remove the link or change the path", path, dir)
	}
	return nil
}

// resolve follows the links in as much of path as exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if filepath.Dir(path) == path {
		return path
	}
	return filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))
}

func present(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
