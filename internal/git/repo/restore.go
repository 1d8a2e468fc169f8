package repo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/git/objects"
	"rein/internal/git/provision"
	"rein/internal/sys/paths"
)

const partialName = provision.PartialName

// Restore puts the files at paths back as they are in tree, and deletes those that it
// lacks. If another file is in the way, it fails before it changes anything. A
// Snapshot taken first keeps what is replaced.
func (f *Folder) Restore(ctx context.Context, tree string, paths []string) error {
	paths, err := f.relative(paths)
	if err != nil {
		return err
	}
	files, err := f.store.Files(ctx, tree)
	if err != nil {
		return err
	}
	inTree := make(map[string]objects.Entry, len(files))
	for _, e := range files {
		inTree[e.Name] = e
	}
	changes := make([]objects.Entry, len(paths))
	for i, name := range paths {
		changes[i] = inTree[name]
		changes[i].Name = name
	}
	unlock, err := f.lockFiles(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if blocking := obstacles(f.Dir, changes); len(blocking) > 0 {
		return fmt.Errorf("restoring files in %s would destroy %s: move that away first", f.Dir, strings.Join(blocking, ", "))
	}
	return f.store.apply(ctx, f.Dir, changes)
}

// Export writes a tree into dest, which must be new or empty. With paths, it writes
// only those files and folders, as far as the tree has them.
func (f *Folder) Export(ctx context.Context, tree, dest string, paths ...string) error {
	paths, err := f.relative(paths)
	if err != nil {
		return err
	}
	files, err := f.store.Files(ctx, tree)
	if err != nil {
		return err
	}
	if len(paths) > 0 {
		files = slices.DeleteFunc(files, func(e objects.Entry) bool { return !under(e.Name, paths...) })
	}
	if !vacant(dest) {
		return fmt.Errorf("cannot export files to %s, which is in use: name a new folder", dest)
	}
	if err := os.MkdirAll(dest, 0o755); err != nil {
		return err
	}
	return f.store.apply(ctx, dest, files)
}

func vacant(dir string) bool {
	entries, err := readAtMost(dir, 1)
	return errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0
}

// relative cleans paths, which must lie in the folder and outside git's own files.
func (f *Folder) relative(all []string) ([]string, error) {
	names := make([]string, len(all))
	for i, given := range all {
		name, ok := inside(f.Dir, paths.From(f.Dir, given))
		if given == "" || !ok || paths.InGitFolder(name) {
			return nil, fmt.Errorf("%q is not a path among the files of %s", given, f.Dir)
		}
		names[i] = name
	}
	return names, nil
}

// obstacles returns the files that stand where changes need a folder, or lie in a
// folder that is to become a file, and that the changes do not themselves delete.
func obstacles(dir string, changes []objects.Entry) []string {
	deleted := map[string]bool{}
	for _, e := range changes {
		deleted[e.Name] = e.Mode == 0
	}
	var found []string
	r := newReach(dir)
	for _, e := range changes {
		if e.Mode != 0 {
			found = append(found, r.inTheWay(e.Name)...)
		}
	}
	slices.Sort(found)
	return slices.DeleteFunc(slices.Compact(found), func(name string) bool { return deleted[name] })
}

func (r reach) inTheWay(name string) (found []string) {
	if !r.direct(name) {
		for !r.direct(name) {
			name = path.Dir(name)
		}
		if paths.Exists(filepath.Join(r.root, name)) {
			return []string{name}
		}
	} else if isRealFolder(filepath.Join(r.root, name)) {
		_ = fs.WalkDir(os.DirFS(r.root), name, func(inner string, d fs.DirEntry, err error) error {
			if err != nil || !d.IsDir() && d.Name() != partialName {
				found = append(found, inner)
			}
			return nil
		})
	}
	return found
}

// apply deletes and writes files that have no obstacles. Each file changes at once,
// and doing it all again is harmless.
func (s store) apply(ctx context.Context, dir string, changes []objects.Entry) error {
	return s.applyIf(ctx, dir, changes, nil)
}

// applyIf is apply for the files of which wanted, if it is set, says so just before each is changed.
func (s store) applyIf(ctx context.Context, dir string, changes []objects.Entry, wanted func(name string) bool) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var writes []objects.Entry
	r := newReach(dir)
	for _, e := range changes {
		if e.Mode != 0 {
			writes = append(writes, e)
		} else if r.direct(e.Name) && (wanted == nil || wanted(e.Name)) {
			if err := deleteFile(root, e.Name); err != nil {
				return err
			}
		}
	}
	return s.Read(ctx, writes, func(e objects.Entry, content io.Reader, size int64) error {
		if err := writeFile(root, e, content, size, wanted); err != nil {
			return fmt.Errorf("writing %s in %s: %w", e.Name, dir, err)
		}
		return nil
	})
}

// deleteFile also removes the folders that it leaves empty.
func deleteFile(root *os.Root, name string) error {
	info, err := root.Lstat(name)
	if absent(err) || err == nil && info.IsDir() {
		return nil
	}
	if err := root.Remove(name); err != nil {
		return err
	}
	for name = path.Dir(name); name != "." && root.Remove(name) == nil; {
		name = path.Dir(name)
	}
	return nil
}

// writeFile does not use atomicfile, since it may write a link or replace a folder, must replace a link and not
// look through it, and needs the fixed name partialName, by which snapshots leave out what a kill left half written.
func writeFile(root *os.Root, e objects.Entry, content io.Reader, size int64, wanted func(name string) bool) error {
	partial := path.Join(path.Dir(e.Name), partialName)
	if err := errors.Join(root.MkdirAll(path.Dir(e.Name), 0o777), root.RemoveAll(partial)); err != nil {
		return err
	}
	old, _ := root.Lstat(e.Name)
	err := createFile(root, partial, e.Mode, content, size)
	switch {
	case err != nil || old == nil:
	case old.IsDir():
		err = root.RemoveAll(e.Name)
	case old.Mode().IsRegular() && e.Mode != objects.ModeLink:
		err = root.Chmod(partial, permissions(old, e.Mode))
	}
	if err != nil {
		return errors.Join(err, root.RemoveAll(partial))
	}
	if wanted == nil {
		return root.Rename(partial, e.Name)
	}
	return replaceIf(root, partial, e.Name, wanted)
}

// replaceIf cannot look and rename at once. So it keeps the old file open, and if somebody has written to that in
// between, it puts it back and lets wanted see that.
func replaceIf(root *os.Root, partial, name string, wanted func(name string) bool) error {
	was, _ := root.Lstat(name)
	var old *os.File
	if was != nil && was.Mode().IsRegular() {
		old, _ = root.Open(name) // One that cannot be read is only looked at.
		defer old.Close()
	}
	if !wanted(name) {
		return root.Remove(partial)
	}
	if err := root.Rename(partial, name); err != nil || old == nil {
		return err
	}
	now, err := old.Stat()
	if err != nil || now.Size() == was.Size() && now.ModTime().Equal(was.ModTime()) {
		return err
	}
	defer wanted(name)
	return writeFile(root, objects.Entry{Name: name, Mode: objects.ModeOf(now.Mode())}, old, now.Size(), nil)
}

// permissions keeps a private file private: a tree knows only whether it is a program.
func permissions(old fs.FileInfo, mode uint32) fs.FileMode {
	switch perm := old.Mode().Perm(); mode {
	case objects.ModeOf(old.Mode()):
		return perm
	case objects.ModeProgram:
		return perm | perm&0o444>>2
	default:
		return perm &^ 0o111
	}
}

func createFile(root *os.Root, name string, mode uint32, content io.Reader, size int64) error {
	if mode == objects.ModeLink {
		target, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		return root.Symlink(string(target), name)
	}
	perm := fs.FileMode(0o666)
	if mode == objects.ModeProgram {
		perm = 0o777
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, content, size)
	return errors.Join(err, file.Close())
}
