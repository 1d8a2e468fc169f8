package repo

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// writeAtomically does not sync: it is for files that can be made again.
func writeAtomically(path string, data []byte) error {
	return publish(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

func publish(path string, write func(io.Writer) error) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(dir, "tmp_obj_")
	if err != nil {
		return err
	}
	if err = errors.Join(write(temp), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		os.Remove(temp.Name())
	}
	return err
}
