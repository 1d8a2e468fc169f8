//go:build !unix

package provision

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Lstat returns the mode and the stamp of a file. There is no change time to give
// here, so no stamp proves that a file is unchanged.
func Lstat(path string) (fs.FileMode, Stamp, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return 0, Stamp{}, err
	}
	return info.Mode(), Stamp{Modified: info.ModTime().UnixNano(), Size: info.Size()}, nil
}

func lstatIn(dir *os.File, name string) (fs.FileMode, Stamp, error) {
	return Lstat(filepath.Join(dir.Name(), name))
}

// OpenPlain opens a file for reading.
func OpenPlain(path string) (*os.File, error) { return os.Open(path) }
