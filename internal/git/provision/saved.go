package provision

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"rein/internal/sys/atomicfile"
	"rein/internal/text/textfile"
)

// Save keeps a value durably. Unlike JSON, gob keeps names that are not UTF-8.
func Save(path string, value any) error { return encode(path, value, textfile.Replace) }

// Jot keeps a value that can be made again. It does not sync, which after a large copy
// would wait for all of that to reach the disk.
func Jot(path string, value any) error {
	return encode(path, value, func(path string, data []byte) error {
		return atomicfile.Replace(path, atomicfile.Rebuildable, atomicfile.Bytes(data))
	})
}

func encode(path string, value any, write func(string, []byte) error) error {
	var data bytes.Buffer
	if err := errors.Join(gob.NewEncoder(&data).Encode(value), os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	return write(path, data.Bytes())
}

// Load leaves value as it is if nothing was saved.
func Load(path string, value any) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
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
