//go:build unix

package provision

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// Lstat returns the mode and the stamp of a file. It does not follow a link.
func Lstat(path string) (fs.FileMode, Stamp, error) { return statAt(unix.AT_FDCWD, path) }

// lstatIn saves the system from looking up the folder's path again for each of its files.
func lstatIn(dir *os.File, name string) (fs.FileMode, Stamp, error) {
	return statAt(int(dir.Fd()), name)
}

func statAt(dir int, name string) (fs.FileMode, Stamp, error) {
	var s unix.Stat_t
	if err := unix.Fstatat(dir, name, &s, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return 0, Stamp{}, &fs.PathError{Op: "lstat", Path: name, Err: err}
	}
	mode := fs.FileMode(s.Mode) & fs.ModePerm
	switch s.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	default:
		mode |= fs.ModeIrregular
	}
	return mode, Stamp{Changed: s.Ctim.Nano(), Modified: s.Mtim.Nano(), Size: s.Size, Inode: s.Ino}, nil
}

// OpenPlain opens a file for reading. It neither follows a link nor waits for a pipe that took a file's place.
func OpenPlain(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
}
