package objects

import (
	"bytes"
	"compress/zlib"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Edits says how some files are to be, or that they are to be absent. They are in order of name.
type Edits []Entry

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
	return slices.DeleteFunc(slices.Clone(edits), func(e Entry) bool { return !keep(e.Name) })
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
	first, last := ByName(slices.Concat(later.Old, c.Old)), ByName(slices.Concat(c.New, later.New))
	for _, name := range slices.Sorted(maps.Keys(first)) {
		if first[name] != last[name] {
			both.Old, both.New = append(both.Old, first[name]), append(both.New, last[name])
		}
	}
	return both
}

// ByName indexes files. Of two with one name, the later counts.
func ByName(edits Edits) map[string]Entry {
	files := make(map[string]Entry, len(edits))
	for _, e := range edits {
		files[e.Name] = e
	}
	return files
}

// Patch applies edits, which are named from a folder. The result has no mode if it is left empty.
func (s Store) Patch(ctx context.Context, folder Entry, edits Edits) (Entry, error) {
	children, err := s.Children(ctx, folder)
	if err != nil {
		return folder, err
	}
	nested := map[string]Edits{}
	for _, e := range edits {
		name, rest, isNested := strings.Cut(e.Name, "/")
		switch {
		case isNested:
			nested[name] = append(nested[name], Entry{rest, e.Mode, e.ID})
		case e.Mode != 0 || children[name].Mode != ModeFolder:
			children[name] = e
		}
	}
	for name, inner := range nested {
		patched, err := s.Patch(ctx, children[name], inner)
		if err != nil {
			return folder, err
		}
		if patched.Mode != 0 || children[name].Mode == ModeFolder {
			children[name] = patched
		}
	}
	return s.PutChildren(children)
}

// PutChildren stores one level of a folder. The result has no mode if it is empty.
func (s Store) PutChildren(children map[string]Entry) (folder Entry, err error) {
	sortKeys := map[string]string{} // Git sorts a folder as if its name ended in a slash.
	for name, child := range children {
		if child.Mode == ModeFolder {
			sortKeys[name+"/"] = name
		} else if child.Mode != 0 {
			sortKeys[name] = name
		}
	}
	var tree []byte
	for _, key := range slices.Sorted(maps.Keys(sortKeys)) {
		child := children[sortKeys[key]]
		tree = append(fmt.Appendf(tree, "%o %s\x00", child.Mode, sortKeys[key]), child.ID[:]...)
		folder.Mode = ModeFolder
	}
	folder.ID, err = s.Put("tree", bytes.NewReader(tree), int64(len(tree)))
	return folder, err
}

// Children lists one level of a folder. An entry that is no folder has none.
func (s Store) Children(ctx context.Context, folder Entry) (map[string]Entry, error) {
	children := map[string]Entry{}
	if folder.Mode != ModeFolder {
		return children, nil
	}
	data, err := s.readTree(ctx, folder.ID)
	for len(data) > 0 && err == nil {
		head, rest, _ := bytes.Cut(data, []byte{0})
		mode, name, _ := strings.Cut(string(head), " ")
		var bits uint64
		bits, err = strconv.ParseUint(mode, 8, 32)
		child := Entry{Name: name, Mode: uint32(bits)}
		data = rest[copy(child.ID[:], rest):]
		children[name] = child
	}
	return children, err
}

// readTree needs git only for a tree that came from elsewhere in a pack, since rein writes its own loose.
func (s Store) readTree(ctx context.Context, id ID) ([]byte, error) {
	var object bytes.Buffer
	file, err := os.Open(s.loose(id))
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
