// Package provision makes a second copy of a project ready to build. It copies the
// files that git ignores, such as installed dependencies, and re-points the paths in
// them so that imports resolve to the copy. It downloads nothing and makes no hard
// link, so nothing that is done in the copy reaches the checkout.
//
// TakeInventory lists the files to copy from a checkout, as a Ledger. Compare finds where a folder
// differs from a Ledger, and a Copier writes what is missing.
package provision

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
)

// Ledger lists the files, links and folders that a copy should hold, by their
// slash-separated paths from its top. It has the parent folders of every entry.
type Ledger map[string]*Entry

// Entry is one file, link or folder of a Ledger.
type Entry struct {
	Mode   fs.FileMode
	Origin string // the path to copy from, if it is not the same name in the checkout
	Source Stamp  // of the original
	Blob   string // the id of the content, for a file that comes from a snapshot
	Made   Stamp  // of the copy when it was written; zero until then
}

// Add puts an entry in the ledger, with its parent folders.
func (l Ledger) Add(name string, e *Entry) {
	l[name] = e
	l.AddFolder(path.Dir(name))
}

// AddFolder puts a folder in the ledger unless it is there, with its parent folders.
func (l Ledger) AddFolder(name string) {
	for ; name != "." && l[name] == nil; name = path.Dir(name) {
		l[name] = &Entry{Mode: fs.ModeDir | 0o777}
	}
}

// AddAll lists under name the file or the whole folder that is at origin, if there is one.
func (l Ledger) AddAll(origin, name string) error {
	mode, stamp, err := Lstat(origin)
	if errors.Is(err, fs.ErrNotExist) || mode&fs.ModeIrregular != 0 {
		return nil
	}
	if err != nil {
		return err
	}
	if !mode.IsDir() {
		l.Add(name, &Entry{Mode: mode, Origin: origin, Source: stamp})
		return nil
	}
	l.AddFolder(name)
	entries, err := os.ReadDir(origin)
	for _, e := range entries {
		err = errors.Join(err, l.AddAll(filepath.Join(origin, e.Name()), join(name, e.Name())))
	}
	return err
}

// Present lists all that a copy holds now, except the visible files and the build caches.
func Present(ctx context.Context, top string, visible []string) (Ledger, error) {
	var mu sync.Mutex
	files, holdsVisible, isVisible := Ledger{}, parentsOf(visible), SetOf(visible)
	err := walk(ctx, ".", func(folder string) (inner []string, err error) {
		items, err := listOwn(filepath.Join(top, folder))
		mu.Lock()
		defer mu.Unlock()
		if !holdsVisible[folder] {
			if isBoundCache(folder) || isPortableCache(folder, items) || items.has("CMakeCache.txt") {
				return nil, err
			}
			files.AddFolder(folder)
		}
		for _, item := range items {
			name := join(folder, item.name)
			if item.mode.IsDir() {
				inner = append(inner, name)
			} else if !isVisible[name] && item.mode&fs.ModeIrregular == 0 {
				files.Add(name, &Entry{Mode: item.mode, Source: item.stamp})
			}
		}
		return inner, err
	})
	return files, err
}

// DependencyFolders returns the outermost folders of a ledger that a package manager filled.
func DependencyFolders(files Ledger) (folders []string) {
	found := map[string]bool{}
	for name, e := range files {
		if e.Mode.IsDir() && slices.Contains(dependencyFolders, path.Base(name)) {
			found[name] = true
		} else if path.Base(name) == "pyvenv.cfg" {
			found[path.Dir(name)] = true
		}
	}
	for name := range found {
		if !Covers(found, path.Dir(name)) {
			folders = append(folders, name)
		}
	}
	slices.Sort(folders)
	return folders
}

// Inherit takes over the copies that old made of files which have not changed since.
// If old was made from another worktree of the project, no stamp is the same, so
// files count as equal when their sizes and precise modification times are.
func (l Ledger) Inherit(old Ledger, sameCheckout bool) {
	for name, e := range l {
		was := old[name]
		if was == nil || was.Mode != e.Mode || was.Blob != e.Blob {
			continue
		}
		if e.Blob != "" || was.Source == e.Source || !sameCheckout && e.Mode.IsRegular() && was.Source.resembles(e.Source) {
			e.Made = was.Made
		}
	}
}
