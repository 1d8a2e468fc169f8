package repo

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"rein/internal/textfile"
)

// save keeps a value durably. Unlike JSON, gob keeps names that are not UTF-8.
func save(path string, value any) error {
	var data bytes.Buffer
	if err := errors.Join(gob.NewEncoder(&data).Encode(value), os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	return textfile.Replace(path, data.Bytes())
}

// load leaves value as it is if nothing was saved.
func load(path string, value any) error {
	data, err := os.ReadFile(path)
	if absent(err) {
		return nil
	}
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(value)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	return nil
}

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
