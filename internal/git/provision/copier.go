package provision

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"rein/internal/paths"
)

// Copier copies files of a Ledger from one folder to another, and re-points them.
type Copier struct {
	From, To string
	Linked   map[string]string // as in Inventory
	// Unchanged refuses an original that has changed since it was surveyed.
	Unchanged bool
	// Verbatim re-points nothing.
	Verbatim bool
}

// Copy writes the named entries, which must be absent and have their parents first, and
// notes their stamps in the ledger. It returns those whose original is gone, cannot be
// read or was refused.
func (c Copier) Copy(ctx context.Context, files Ledger, names []string) (lost []string, err error) {
	children, listed := map[string][]string{}, make(map[string]bool, len(names))
	var tops []string
	for _, name := range names {
		parent := path.Dir(name)
		if len(children[parent]) == 0 && !listed[parent] {
			tops = append(tops, parent)
		}
		children[parent], listed[name] = append(children[parent], name), true
	}
	var mu sync.Mutex
	r := c.repointer()
	// Each folder is filled by one goroutine, since the system locks a folder to add to it.
	err = walk(ctx, "", func(folder string) (inner []string, err error) {
		if folder == "" {
			return tops, nil
		}
		for _, name := range children[folder] {
			switch err := c.copyEntry(r, name, files[name]); {
			case errors.Is(err, errLost):
				mu.Lock()
				lost = append(lost, name)
				mu.Unlock()
			case err != nil:
				return nil, fmt.Errorf("copying %s from %s: %w", name, c.From, err)
			case len(children[name]) > 0:
				inner = append(inner, name)
			}
		}
		return inner, nil
	})
	slices.Sort(lost)
	return lost, err
}

// Seed copies the caches that the copy lacks. Each appears whole or not at all, since
// its tool would trust a file that was cut short.
func (c Copier) Seed(ctx context.Context, caches map[string]Ledger, scratch string) (seeded bool, err error) {
	r := c.repointer()
	staged := c
	staged.To = scratch
	for name, files := range caches {
		dest := filepath.Join(c.To, name)
		if paths.Exists(dest) || !paths.IsFolder(filepath.Dir(dest)) {
			continue
		}
		if err := errors.Join(RemoveAll(scratch), os.MkdirAll(filepath.Join(scratch, path.Dir(name)), 0o700)); err != nil {
			return false, err
		}
		for _, inner := range slices.Sorted(maps.Keys(files)) {
			if err := errors.Join(ctx.Err(), staged.copyEntry(r, inner, files[inner])); err != nil && !errors.Is(err, errLost) {
				return false, fmt.Errorf("copying %s from %s: %w", inner, c.From, err)
			}
		}
		if err := os.Rename(filepath.Join(scratch, name), dest); err != nil {
			return false, err
		}
		seeded = true
	}
	return seeded, RemoveAll(scratch)
}

var errLost = errors.New("the original is not as it was")

func (c Copier) copyEntry(r *repointer, name string, e *Entry) (err error) {
	from, to := cmp.Or(e.Origin, filepath.Join(c.From, name)), filepath.Join(c.To, name)
	switch {
	case e.Mode.IsDir():
		if err := os.Mkdir(to, e.Mode.Perm()|0o700); !errors.Is(err, fs.ErrExist) {
			return err
		}
		return nil
	case e.Mode.Type() == fs.ModeSymlink:
		err = copyLink(r, name, from, to)
	default:
		err = copyFile(r, name, from, to, e)
	}
	if err != nil {
		return err
	}
	if c.Unchanged {
		if _, now, _ := Lstat(from); now != e.Source {
			return errors.Join(errLost, os.Remove(to))
		}
	}
	_, e.Made, err = Lstat(to)
	return err
}

func copyLink(r *repointer, name, from, to string) error {
	target, err := os.Readlink(from)
	if err != nil {
		return errLost
	}
	return os.Symlink(r.link(name, target), to)
}

func copyFile(r *repointer, name, from, to string, e *Entry) error {
	var content io.Reader
	if !r.Verbatim && holdsPaths(name) {
		if data := ReadSmall(from); len(data) > 0 && !bytes.Contains(data, []byte{0}) {
			content = bytes.NewReader(r.file(name, data))
		}
	}
	if content != nil || !clone(from, to) {
		if err := writeCopy(from, to, content, e.Mode.Perm()); err != nil {
			return err
		}
	}
	modified := time.Unix(0, e.Source.Modified)
	// A build tool would take an output that is dated in the future for up to date, whatever its sources.
	if time.Until(modified) > 0 {
		modified = time.Now().Add(-time.Hour)
	}
	return os.Chtimes(to, time.Time{}, modified)
}

// writeCopy makes a new file with the given content, or else with that of from.
func writeCopy(from, to string, content io.Reader, perm fs.FileMode) error {
	if content == nil {
		original, err := OpenPlain(from)
		if err != nil {
			return errLost
		}
		defer original.Close()
		content = original
	}
	file, err := open(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(perm), file.Close())
}
