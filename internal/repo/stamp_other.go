//go:build !unix

package repo

import "os"

const openPlainFile = os.O_RDONLY

// stampOf has no change time to give here, so every file is read every time.
func stampOf(path string) (stamp, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return stamp{}, err
	}
	return stamp{Size: info.Size()}, nil
}
