package textfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"rein/internal/sys/atomicfile"
)

// ErrChanged is wrapped by the error of a Save that would overwrite someone else's edit.
var ErrChanged = errors.New("it has changed on disk since it was read")

// Save replaces the file's text, unless the file has changed since it was read.
func (f *File) Save(text string) error {
	data, err := f.Encode(text)
	if err != nil {
		return err
	}
	if Digest(data) == f.Digest {
		return f.Unchanged()
	}
	if err := replace(f.Path, data, f.Unchanged); err != nil {
		return err
	}
	f.Text, f.rawText, f.Digest = text, f.withEndings(text), Digest(data)
	return nil
}

// Unchanged returns an error that wraps ErrChanged if the file on disk is no
// longer the one that was read.
func (f *File) Unchanged() error {
	now := ""
	if data, err := os.ReadFile(f.Path); err == nil {
		now = Digest(data)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if now != f.Digest {
		return fmt.Errorf("not saving %s: %w", f.Path, ErrChanged)
	}
	return nil
}

// Replace writes a whole file durably, with its folders. A crash leaves the old
// content or the new. A link is followed, and the file keeps its mode.
func Replace(path string, data []byte) error {
	return replace(path, data, nil)
}

func replace(path string, data []byte, lastCheck func() error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	err := atomicfile.Replace(path, atomicfile.Options{Check: lastCheck}, atomicfile.Bytes(data))
	if err != nil && !errors.Is(err, ErrChanged) {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	return err
}
