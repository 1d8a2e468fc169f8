package provision

import (
	"path/filepath"

	"rein/internal/sys/paths"
)

// SideFolder is where the files are kept that belong to the copy at top but must not be in it.
func SideFolder(top string) string {
	return filepath.Join(filepath.Dir(top), "."+filepath.Base(top)+".provision")
}

// RemoveSide removes the side folder of the copy at top.
func RemoveSide(top string) error { return RemoveAll(SideFolder(top)) }

// Tops returns the tops of a checkout and its copy, given a folder in one and its counterpart in the other.
func Tops(checkoutDir, copyDir string) (checkoutTop, copyTop string) {
	for from, to := checkoutDir, copyDir; to != filepath.Dir(to); from, to = filepath.Dir(from), filepath.Dir(to) {
		if paths.Exists(SideFolder(to)) {
			return from, to
		}
		if filepath.Base(from) != filepath.Base(to) {
			break
		}
	}
	return checkoutDir, copyDir
}
