package change

import (
	"fmt"

	"rein/internal/sys/paths"
)

// Confine refuses a path that is not inside dir, as written or through a link.
func Confine(dir, path string) error {
	if !paths.Within(dir, path) || !paths.Holds(dir, path) {
		return fmt.Errorf("%s leads outside %s; remove the link or change the path", path, dir)
	}
	return nil
}
