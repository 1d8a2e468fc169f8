package provision

import (
	"errors"
	"path/filepath"
	"sync"

	"rein/internal/sys/paths"
)

// SideFolder is where the files are kept that belong to the copy at top but must not be in it.
func SideFolder(top string) string {
	return filepath.Join(filepath.Dir(top), "."+filepath.Base(top)+".provision")
}

// RemoveSide removes the side folder of the copy at top.
func RemoveSide(top string) error { return RemoveAll(SideFolder(top)) }

// environmentsOf is where Python's and Maven's tools install for the copy at top.
func environmentsOf(top string) string { return filepath.Join(SideFolder(top), "environments") }

// making keeps apart the commands that start at once in one copy.
var making sync.Mutex

// RemoveEnvironments removes what commands have installed for the copy at top: beside it, and as
// Python environments among its caches. It returns the other caches.
func RemoveEnvironments(top string, caches []string) (others []string, err error) {
	err = RemoveAll(environmentsOf(top))
	for _, dir := range caches {
		if paths.Exists(filepath.Join(dir, "pyvenv.cfg")) {
			err = errors.Join(err, RemoveAll(dir))
		} else {
			others = append(others, dir)
		}
	}
	return others, err
}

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
