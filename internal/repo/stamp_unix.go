//go:build unix

package repo

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// openPlainFile neither follows a link nor waits for a pipe that took a file's place.
const openPlainFile = os.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK

func stampOf(path string) (stamp, error) {
	var s unix.Stat_t
	if err := unix.Lstat(path, &s); err != nil {
		return stamp{}, &fs.PathError{Op: "lstat", Path: path, Err: err}
	}
	return stamp{Changed: s.Ctim.Nano(), Modified: s.Mtim.Nano(), Size: s.Size, Inode: s.Ino}, nil
}
