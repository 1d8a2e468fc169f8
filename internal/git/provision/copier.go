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

	"rein/internal/sys/paths"
)

// Copier copies files of a Ledger from one folder to another, and re-points them.
type Copier struct {
	From, To string
	Linked   map[string]string // as in Inventory
	// Unchanged refuses an original that has changed since it was listed.
	Unchanged bool
	// Verbatim re-points nothing.
	Verbatim bool
	// Whole writes each file under PartialName first, so that a kill leaves none cut short.
	Whole bool
	// Date, unless it is zero, is the modification time of every file, in place of its original's.
	Date time.Time
}

// PartialName is what a file is called until it is whole. It is in no snapshot, and one
// that a crash leaves is taken over when the write is repeated.
const PartialName = ".rein-partial"

// Copy writes the named entries, which must be absent and have their parents first, and
// notes their stamps in the ledger. It returns those whose original is gone, cannot be
// read or was refused.
func (c Copier) Copy(ctx context.Context, files Ledger, names []string) (lost []string, err error) {
	return c.repointer().copyAll(ctx, c.To, files, names)
}

// Seed copies the caches that the copy lacks. Each appears whole or not at all, since
// its tool would trust a file that was cut short.
func (c Copier) Seed(ctx context.Context, caches map[string]Ledger) (seeded bool, err error) {
	scratch := filepath.Join(SideFolder(c.To), "scratch")
	for name, files := range caches {
		dest := filepath.Join(c.To, name)
		if paths.Exists(dest) || !paths.IsFolder(filepath.Dir(dest)) {
			continue
		}
		if err := errors.Join(RemoveAll(scratch), os.MkdirAll(filepath.Join(scratch, path.Dir(name)), 0o700)); err != nil {
			return false, err
		}
		if _, err := c.repointer().copyAll(ctx, scratch, files, slices.Sorted(maps.Keys(files))); err != nil {
			return false, err
		}
		if err := os.Rename(filepath.Join(scratch, name), dest); err != nil {
			return false, err
		}
		seeded = true
	}
	return seeded, RemoveAll(scratch)
}

// copyAll gives each folder to one goroutine, since the system locks a folder to add to it.
func (r *repointer) copyAll(ctx context.Context, dest string, files Ledger, names []string) (lost []string, err error) {
	children := map[string][]string{}
	for _, name := range names {
		parent := path.Dir(name)
		if _, known := children[parent]; !known {
			children[""] = append(children[""], parent) // The folder exists, so its files can be copied at once.
		}
		children[parent] = append(children[parent], name)
		if files[name].Mode.IsDir() {
			children[name] = nil
		}
	}
	var mu sync.Mutex
	err = walk(ctx, "", func(folder string) (inner []string, err error) {
		if folder == "" {
			return children[""], nil
		}
		pair := openPair(r.From+"/"+folder, dest+"/"+folder)
		defer pair.close()
		for _, name := range children[folder] {
			switch err := r.copyEntry(pair, dest, name, files[name]); {
			case errors.Is(err, errLost):
				mu.Lock()
				lost = append(lost, name)
				mu.Unlock()
			case err != nil:
				return nil, fmt.Errorf("copying %s from %s: %w", name, r.From, err)
			case len(children[name]) > 0:
				inner = append(inner, name)
			}
		}
		return inner, nil
	})
	slices.Sort(lost)
	return lost, err
}

var errLost = errors.New("the original is not as it was")

func (r *repointer) copyEntry(pair folderPair, dest, name string, e *Entry) (err error) {
	from, to := cmp.Or(e.Origin, r.From+"/"+name), dest+"/"+name
	rewritten, direct := !r.Verbatim && holdsPaths(name), !r.Whole || !e.Mode.IsRegular()
	modified := cmp.Or(r.Date, e.modified())
	if !direct {
		final := to
		to = filepath.Join(filepath.Dir(final), PartialName)
		os.Remove(to)
		defer func() { err = e.putInPlace(to, final, err) }()
	}
	switch {
	case e.Mode.IsDir():
		if err := os.Mkdir(to, e.Mode.Perm()|0o700); !errors.Is(err, fs.ErrExist) {
			return err
		}
		return nil
	case e.Mode.Type() == fs.ModeSymlink:
		err = r.copyLink(name, from, to, e)
	case rewritten && isText(from):
		err = e.write(to, bytes.NewReader(r.file(name, ReadSmall(from))), modified)
	case e.Origin != "" || !direct || !pair.clone(path.Base(name), e, modified):
		err = e.copyFile(from, to, modified)
	}
	if err != nil || !r.Unchanged {
		return err
	}
	if _, now, _ := Lstat(from); now != e.Source {
		return errors.Join(errLost, os.Remove(to))
	}
	return nil
}

// putInPlace gives a partial file its name, or removes it if writing it has failed.
func (e *Entry) putInPlace(partial, final string, err error) error {
	if err == nil && paths.Exists(final) {
		err = fs.ErrExist
	}
	if err == nil {
		err = os.Rename(partial, final)
	}
	if err != nil {
		os.Remove(partial)
		return err
	}
	_, e.Made, err = Lstat(final)
	return err
}

// isText reads only the start of a file, since a folder of scripts also has large programs.
func isText(path string) bool {
	file, err := OpenPlain(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 1024)
	n, _ := file.Read(start)
	info, err := file.Stat()
	return err == nil && info.Size() <= maxRewritten && n > 0 && !bytes.Contains(start[:n], []byte{0})
}

func (r *repointer) copyLink(name, from, to string, e *Entry) error {
	target, err := os.Readlink(from)
	if err != nil {
		return errLost
	}
	if err := os.Symlink(r.link(name, target), to); err != nil {
		return err
	}
	_, e.Made, err = Lstat(to)
	return err
}

func (e *Entry) copyFile(from, to string, modified time.Time) error {
	original, err := OpenPlain(from)
	if err != nil {
		return errLost
	}
	defer original.Close()
	return e.write(to, original, modified)
}

func (e *Entry) write(to string, content io.Reader, modified time.Time) error {
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, e.Mode.Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close(), e.finish(to, modified))
}

// finish gives a copy the mode of its original and a time, and notes its stamp.
func (e *Entry) finish(file string, modified time.Time) (err error) {
	if err := errors.Join(os.Chmod(file, e.Mode), os.Chtimes(file, time.Time{}, modified)); err != nil {
		return err
	}
	_, e.Made, err = Lstat(file)
	return err
}

// modified returns the time to give a copy. It is never in the future, since a build tool would
// then consider the file up to date however its sources change.
func (e *Entry) modified() time.Time {
	modified, now := time.Unix(0, e.Source.Modified), time.Now()
	if modified.After(now) {
		return now.Add(-time.Hour)
	}
	return modified
}
