package repo

import (
	"context"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"rein/internal/git/objects"
	"rein/internal/sys/paths"
)

// HasTree reports whether a snapshot is still stored.
func (f *Folder) HasTree(tree string) bool {
	return objects.CheckTrees(tree) == nil && paths.Exists(filepath.Join(f.store.Path(), "objects", tree[:2], tree[2:]))
}

// Compare returns the change from one tree to another.
func (f *Folder) Compare(ctx context.Context, from, to string) (c objects.Change, err error) {
	if err := errors.Join(objects.CheckTrees(from, to), f.store.Create()); err != nil || from == to {
		return c, err
	}
	fields, err := f.store.Git().Fields(ctx, "diff-tree", "-r", "-z", "--raw", "--no-renames", from, to)
	for pair := range slices.Chunk(fields, 2) {
		about := strings.Fields(strings.TrimPrefix(pair[0], ":")) // It has both modes, both ids and a status.
		for side, edits := range []*objects.Edits{&c.Old, &c.New} {
			mode, modeErr := strconv.ParseUint(about[side], 8, 32)
			e := objects.Entry{Name: pair[1], Mode: uint32(mode)}
			_, idErr := hex.Decode(e.ID[:], []byte(about[2+side]))
			*edits, err = append(*edits, e), errors.Join(err, modeErr, idErr)
		}
	}
	return c, err
}

// Patch returns a tree with some edits. It costs only as much as the folders that hold them.
func (f *Folder) Patch(ctx context.Context, tree string, edits objects.Edits) (string, error) {
	if err := objects.CheckTrees(tree); err != nil || len(edits) == 0 {
		return tree, err
	}
	replaced, err := f.InTree(ctx, tree, edits.Names()...)
	if err == nil {
		err = f.store.Retain(ctx, slices.Concat(replaced, edits))
	}
	if err != nil {
		return "", err
	}
	top, err := f.store.Patch(ctx, topOf(tree), edits)
	return top.ID.String(), err
}

// topOf takes a tree that has been checked.
func topOf(tree string) objects.Entry {
	top := objects.Entry{Mode: objects.ModeFolder}
	_, _ = hex.Decode(top.ID[:], []byte(tree))
	return top
}

// InTree returns the named files as a snapshot has them.
func (f *Folder) InTree(ctx context.Context, tree string, names ...string) (files objects.Edits, err error) {
	if err := objects.CheckTrees(tree); err != nil {
		return nil, err
	}
	folders := map[objects.Entry]map[string]objects.Entry{}
	for _, name := range names {
		at := topOf(tree)
		for part := range strings.SplitSeq(name, "/") {
			if folders[at] == nil {
				if folders[at], err = f.store.Children(ctx, at); err != nil {
					return nil, err
				}
			}
			at = folders[at][part]
		}
		if at.Mode == objects.ModeFolder {
			at = objects.Entry{}
		}
		files = append(files, objects.Entry{Name: name, Mode: at.Mode, ID: at.ID})
	}
	return files, nil
}

// Write puts the files of some edits in dir, which it makes if need be.
func (f *Folder) Write(ctx context.Context, dir string, edits objects.Edits) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return f.store.apply(ctx, dir, edits)
}

// Read stores the named files as they are now.
func (f *Folder) Read(names ...string) (objects.Edits, error) {
	if err := f.store.Create(); err != nil {
		return nil, err
	}
	return f.store.putFiles(f.Dir, names)
}

// WithContent returns the edit that gives a file some content, and leaves it a program if it is one.
func (f *Folder) WithContent(name, content string) (objects.Edits, error) {
	edits, err := f.Read(name)
	if err != nil {
		return nil, err
	}
	if edits[0].Mode != objects.ModeProgram {
		edits[0].Mode = objects.ModeFile
	}
	edits[0].ID, err = f.store.Put("blob", strings.NewReader(content), int64(len(content)))
	return edits, err
}
