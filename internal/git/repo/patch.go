package repo

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"rein/internal/git/objects"
	"rein/internal/sys/paths"
)

// Edits says how some files are to be, or that they are to be absent. They are in order of name.
type Edits []entry

// Names lists the files.
func (edits Edits) Names() []string {
	names := make([]string, len(edits))
	for i, e := range edits {
		names[i] = e.Name
	}
	return names
}

// Where returns the edits of the files that keep chooses.
func (edits Edits) Where(keep func(name string) bool) Edits {
	return slices.DeleteFunc(slices.Clone(edits), func(e entry) bool { return !keep(e.Name) })
}

// Versions gives each file's content an id, which is empty for a file that is absent.
func (edits Edits) Versions() map[string]string {
	versions := make(map[string]string, len(edits))
	for _, e := range edits {
		if versions[e.Name] = ""; e.Mode != 0 {
			versions[e.Name] = e.ID.String()
		}
	}
	return versions
}

// Change is some files on either side of a change. Old and New have the same names.
type Change struct{ Old, New Edits }

// Where returns the change of the files that keep chooses.
func (c Change) Where(keep func(name string) bool) Change {
	return Change{c.Old.Where(keep), c.New.Where(keep)}
}

// Reverse returns the change that takes this one back.
func (c Change) Reverse() Change { return Change{Old: c.New, New: c.Old} }

// Then returns the change that this one and a later one make together.
func (c Change) Then(later Change) (both Change) {
	first, last := byName(slices.Concat(later.Old, c.Old)), byName(slices.Concat(c.New, later.New))
	for _, name := range slices.Sorted(maps.Keys(first)) {
		if first[name] != last[name] {
			both.Old, both.New = append(both.Old, first[name]), append(both.New, last[name])
		}
	}
	return both
}

// HasTree reports whether a snapshot is still stored.
func (f *Folder) HasTree(tree string) bool {
	return checkTrees(tree) == nil && paths.Exists(filepath.Join(f.store.Path(), "objects", tree[:2], tree[2:]))
}

// Compare returns the change from one tree to another.
func (f *Folder) Compare(ctx context.Context, from, to string) (c Change, err error) {
	if err := errors.Join(checkTrees(from, to), f.store.Create()); err != nil || from == to {
		return c, err
	}
	fields, err := f.store.Git().Fields(ctx, "diff-tree", "-r", "-z", "--raw", "--no-renames", from, to)
	for pair := range slices.Chunk(fields, 2) {
		about := strings.Fields(strings.TrimPrefix(pair[0], ":")) // It has both modes, both ids and a status.
		for side, edits := range []*Edits{&c.Old, &c.New} {
			mode, modeErr := strconv.ParseUint(about[side], 8, 32)
			e := entry{Name: pair[1], Mode: uint32(mode)}
			_, idErr := hex.Decode(e.ID[:], []byte(about[2+side]))
			*edits, err = append(*edits, e), errors.Join(err, modeErr, idErr)
		}
	}
	return c, err
}

// Patch returns a tree with some edits. It costs only as much as the folders that hold them.
func (f *Folder) Patch(ctx context.Context, tree string, edits Edits) (string, error) {
	if err := checkTrees(tree); err != nil || len(edits) == 0 {
		return tree, err
	}
	top := entry{Mode: modeFolder}
	_, _ = hex.Decode(top.ID[:], []byte(tree)) // It has just been checked.
	top, err := f.store.patch(ctx, top, edits)
	return top.ID.String(), err
}

// patch applies edits, which are named from a folder. The result has no mode if it is left empty.
func (s store) patch(ctx context.Context, folder entry, edits Edits) (entry, error) {
	children, err := s.children(ctx, folder)
	if err != nil {
		return folder, err
	}
	nested := map[string]Edits{}
	for _, e := range edits {
		name, rest, isNested := strings.Cut(e.Name, "/")
		switch {
		case isNested:
			nested[name] = append(nested[name], entry{rest, e.Mode, e.ID})
		case e.Mode != 0 || children[name].Mode != modeFolder:
			children[name] = e
		}
	}
	for name, inner := range nested {
		patched, err := s.patch(ctx, children[name], inner)
		if err != nil {
			return folder, err
		}
		if patched.Mode != 0 || children[name].Mode == modeFolder {
			children[name] = patched
		}
	}
	return s.putChildren(children)
}

func (s store) putChildren(children map[string]entry) (folder entry, err error) {
	sortKeys := map[string]string{} // Git sorts a folder as if its name ended in a slash.
	for name, child := range children {
		if child.Mode == modeFolder {
			sortKeys[name+"/"] = name
		} else if child.Mode != 0 {
			sortKeys[name] = name
		}
	}
	var tree []byte
	for _, key := range slices.Sorted(maps.Keys(sortKeys)) {
		child := children[sortKeys[key]]
		tree = append(fmt.Appendf(tree, "%o %s\x00", child.Mode, sortKeys[key]), child.ID[:]...)
		folder.Mode = modeFolder
	}
	folder.ID, err = s.Put("tree", bytes.NewReader(tree), int64(len(tree)))
	return folder, err
}

// children lists one level of a folder. An entry that is no folder has none.
func (s store) children(ctx context.Context, folder entry) (map[string]entry, error) {
	children := map[string]entry{}
	if folder.Mode != modeFolder {
		return children, nil
	}
	data, err := s.readTree(ctx, folder.ID)
	for len(data) > 0 && err == nil {
		head, rest, _ := bytes.Cut(data, []byte{0})
		mode, name, _ := strings.Cut(string(head), " ")
		var bits uint64
		bits, err = strconv.ParseUint(mode, 8, 32)
		child := entry{Name: name, Mode: uint32(bits)}
		data = rest[copy(child.ID[:], rest):]
		children[name] = child
	}
	return children, err
}

// readTree needs git only for a tree that came from elsewhere in a pack, since rein writes its own loose.
func (s store) readTree(ctx context.Context, id objects.ID) ([]byte, error) {
	var object bytes.Buffer
	file, err := os.Open(filepath.Join(s.Path(), "objects", id.String()[:2], id.String()[2:]))
	if err != nil {
		err = s.Git().Stream(ctx, &object, "cat-file", "tree", id.String())
		return object.Bytes(), err
	}
	defer file.Close()
	content, err := zlib.NewReader(file)
	if err == nil {
		_, err = io.Copy(&object, content)
	}
	_, data, _ := bytes.Cut(object.Bytes(), []byte{0})
	return data, err
}

// Write puts the files of some edits in dir, which it makes if need be.
func (f *Folder) Write(ctx context.Context, dir string, edits Edits) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return f.store.apply(ctx, dir, edits)
}

// Read stores the named files as they are now.
func (f *Folder) Read(names ...string) (Edits, error) {
	if err := f.store.Create(); err != nil {
		return nil, err
	}
	return f.store.putFiles(f.Dir, names)
}

// WithContent returns the edit that gives a file some content, and leaves it a program if it is one.
func (f *Folder) WithContent(name, content string) (Edits, error) {
	edits, err := f.Read(name)
	if err != nil {
		return nil, err
	}
	if edits[0].Mode != modeProgram {
		edits[0].Mode = modeFile
	}
	edits[0].ID, err = f.store.Put("blob", strings.NewReader(content), int64(len(content)))
	return edits, err
}
