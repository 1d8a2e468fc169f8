package convert

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"rein/internal/sys/atomicfile"
	"rein/internal/text/textfile"
)

// Write puts all the folders in parent, or none of them. It replaces nothing.
func Write(parent string, folders []Folder) error {
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(parent, ".converting-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	for _, folder := range folders {
		for name, text := range folder.Files {
			if err := stage(filepath.Join(staging, folder.Name, name), text); err != nil {
				return err
			}
		}
	}
	// The flow itself comes last, so it is never there without its sub-flows.
	for i, folder := range slices.Backward(folders) {
		if err := move(filepath.Join(staging, folder.Name), filepath.Join(parent, folder.Name)); err != nil {
			for _, moved := range folders[i+1:] {
				err = errors.Join(err, os.RemoveAll(filepath.Join(parent, moved.Name)))
			}
			return err
		}
	}
	return atomicfile.SyncDir(parent)
}

func stage(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return textfile.Replace(path, []byte(text))
}

func move(from, to string) error {
	if _, err := os.Lstat(to); err == nil {
		return fmt.Errorf("%s: %w", to, fs.ErrExist)
	}
	return os.Rename(from, to)
}
