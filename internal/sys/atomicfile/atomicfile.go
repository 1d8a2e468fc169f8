// Package atomicfile replaces a file as a whole, so that a reader sees the old content or the new.
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// Options says how a file is replaced. The zero value is right for a user's own file.
type Options struct {
	// Private keeps a new file, and new folders above it, from other users. Without it
	// the umask decides. A file that exists keeps its mode either way.
	Private bool
	// NoSync does not wait for the disk. It is for a file that can be made again.
	NoSync bool
	// Check is called just before the new content takes the name. An error leaves the old file.
	Check func() error
}

// Rebuildable is for a file of rein's own that can be made again.
var Rebuildable = Options{Private: true, NoSync: true}

// Content is what a file is to hold.
type Content func(io.Writer) error

// Bytes is a Content that is already in memory.
func Bytes(data []byte) Content {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// Replace writes the file at path, and makes its folders if need be.
func Replace(path string, o Options, content Content) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, o.mode(0o755)); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := ReplaceIn(root, filepath.Base(path), o, content); err != nil || o.NoSync {
		return err
	}
	return SyncDir(dir)
}

// ReplaceIn writes a file whose folder exists, and follows no link out of root.
func ReplaceIn(root *os.Root, name string, o Options, content Content) (err error) {
	old, err := root.Stat(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	mode := o.mode(0o644)
	if old != nil {
		mode = old.Mode().Perm()
	}
	temp := filepath.Join(filepath.Dir(name), ".saving-"+rand.Text())
	file, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if old != nil {
		_ = file.Chmod(mode) // This undoes the umask, on a disk that has modes at all.
	}
	err = content(file)
	if err == nil && !o.NoSync {
		err = file.Sync()
	}
	err = cmp.Or(err, file.Close())
	if err == nil && o.Check != nil {
		err = o.Check()
	}
	if err == nil {
		err = root.Rename(temp, name)
	}
	if err != nil {
		_ = root.Remove(temp) // The first error is the one to report.
	}
	return err
}

func (o Options) mode(usual fs.FileMode) fs.FileMode {
	if o.Private {
		return usual & 0o700
	}
	return usual
}

// SyncDir makes a rename or a new file in dir durable.
func SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // Windows cannot sync a folder.
	}
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}
