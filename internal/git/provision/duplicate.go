package provision

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"rein/internal/sys/atomicfile"
	"rein/internal/sys/paths"
)

// Duplicate gives a file, a link or a folder a second name, which must be free.
func Duplicate(source, dest string) error {
	info, err := os.Lstat(source)
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(dest), 0o755)); err != nil {
		return err
	}
	switch {
	case info.IsDir():
		return os.CopyFS(dest, os.DirFS(source))
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(source)
		if err != nil {
			return err
		}
		return os.Symlink(target, dest)
	}
	if err := os.Link(source, dest); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	return copyToFreeName(source, dest, info)
}

// copyToFreeName is for a destination on another disk.
func copyToFreeName(source, dest string, info fs.FileInfo) error {
	file, err := OpenPlain(source)
	if err != nil {
		return err
	}
	defer file.Close()
	stillFree := func() error {
		if paths.Exists(dest) {
			return &fs.PathError{Op: "copy", Path: dest, Err: fs.ErrExist}
		}
		return nil
	}
	err = atomicfile.Replace(dest, atomicfile.Options{Private: true, Check: stillFree}, func(w io.Writer) error {
		_, err := io.Copy(w, file)
		return err
	})
	if err != nil {
		return err
	}
	return errors.Join(os.Chmod(dest, info.Mode().Perm()), os.Chtimes(dest, info.ModTime(), info.ModTime()))
}
