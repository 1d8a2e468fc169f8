package objects

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
)

// Tree is a snapshot's list of files, from which other trees can be put together without
// touching any folder. Its names are slash-separated, and relative to the folder.
type Tree struct {
	store Store
	files map[string]Entry
}

// Tree loads a snapshot.
func (s Store) Tree(ctx context.Context, id string) (*Tree, error) {
	files, err := s.Files(ctx, id)
	if err != nil {
		return nil, err
	}
	t := &Tree{store: s, files: make(map[string]Entry, len(files))}
	for _, file := range files {
		t.files[file.Name] = file
	}
	return t, nil
}

// Names lists the tree's files, in order.
func (t *Tree) Names() []string { return slices.Sorted(maps.Keys(t.files)) }

// Has reports whether the tree has a file of this name.
func (t *Tree) Has(name string) bool { return t.files[name].Mode != 0 }

// IsLink reports whether the file is a symbolic link, whose content is its target.
func (t *Tree) IsLink(name string) bool { return t.files[name].Mode == ModeLink }

// Changed lists, in order, the files that differ in other or that only one of the two has.
func (t *Tree) Changed(other *Tree) (names []string) {
	for name, file := range t.files {
		if other.files[name] != file {
			names = append(names, name)
		}
	}
	for name := range other.files {
		if !t.Has(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Read returns the content of those named files that the tree has, up to limit bytes of each.
func (t *Tree) Read(ctx context.Context, limit int64, names ...string) (map[string]string, error) {
	var files []Entry
	for _, name := range names {
		if t.Has(name) {
			files = append(files, t.files[name])
		}
	}
	contents := make(map[string]string, len(files))
	if len(files) == 0 {
		return contents, nil
	}
	return contents, t.store.Read(ctx, files, func(file Entry, content io.Reader, _ int64) error {
		start, err := io.ReadAll(io.LimitReader(content, limit))
		if err != nil {
			return err
		}
		contents[file.Name] = string(start)
		_, err = io.Copy(io.Discard, content)
		return err
	})
}

// Clone returns a tree that can be edited without changing this one.
func (t *Tree) Clone() *Tree { return &Tree{store: t.store, files: maps.Clone(t.files)} }

// Take makes a file as it is in from, and so deletes it if from lacks it.
func (t *Tree) Take(name string, from *Tree) {
	if from.Has(name) {
		t.files[name] = from.files[name]
	} else {
		delete(t.files, name)
	}
}

// Write replaces the content of a file that the tree has, and keeps its mode.
func (t *Tree) Write(name, content string) (err error) {
	file := t.files[name]
	if file.ID, err = t.store.Put("blob", strings.NewReader(content), int64(len(content))); err != nil {
		return fmt.Errorf("storing %s: %w", name, err)
	}
	t.files[name] = file
	return nil
}

// Save stores the tree, and returns its id. A folder wins over a file of the same name.
func (t *Tree) Save() (string, error) {
	folders := map[string]bool{}
	for name := range t.files {
		for dir := path.Dir(name); dir != "." && !folders[dir]; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	files := make([]Entry, 0, len(t.files))
	for _, name := range t.Names() {
		if !folders[name] {
			files = append(files, t.files[name])
		}
	}
	id, err := t.store.PutTree(files, 0)
	if err != nil {
		return "", fmt.Errorf("storing a tree: %w", err)
	}
	return id.String(), nil
}
