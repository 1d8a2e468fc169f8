package change

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"rein/internal/engine/history"
	"rein/internal/text/secret"
)

// File is one changed file.
type File struct {
	Path    string `json:"path"`           // from the top of the repository
	From    string `json:"from,omitempty"` // its old name, if it was renamed
	Change  string `json:"change" jsonschema:"added, deleted, modified or renamed"`
	Added   int    `json:"added"` // lines
	Removed int    `json:"removed"`
	Binary  bool   `json:"binary,omitempty"`
}

// The ways in which a file can change.
const (
	Added    = "added"
	Deleted  = "deleted"
	Modified = "modified"
	Renamed  = "renamed"
)

// storedFile is a File as the snapshots name it.
type storedFile struct {
	File
	blobs []string // before and after
}

var diffTree = []string{"diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv"}

// Files lists what has changed.
func (c *Change) Files(ctx context.Context) ([]File, error) {
	files, r := []File{}, c.reader
	for _, span := range c.Spans {
		stored, err := r.files(ctx, span)
		if err != nil {
			return nil, err
		}
		for _, f := range stored {
			if f.Path = r.secrets.String(r.prefix + f.Path); f.From != "" {
				f.From = r.secrets.String(r.prefix + f.From)
			}
			files = append(files, f.File)
		}
	}
	return files, nil
}

// files reads git's two lists of the same files: one with their ids and names, and then one with their counts.
func (r *Reader) files(ctx context.Context, span history.Span) (files []storedFile, err error) {
	fields, err := r.store().Fields(ctx, slices.Concat(diffTree, []string{"-z", "--raw", "--numstat", span.From, span.To})...)
	if err != nil {
		return nil, r.explain(ctx, span, err)
	}
	for len(fields) > 1 && strings.HasPrefix(fields[0], ":") {
		about := strings.Fields(fields[0]) // It has both modes, both ids and a status.
		f := storedFile{File: File{Path: fields[1], Change: Modified}, blobs: about[2:4]}
		switch fields = fields[2:]; about[4][0] {
		case 'A':
			f.Change, f.blobs = Added, f.blobs[1:]
		case 'D':
			f.Change, f.blobs = Deleted, f.blobs[:1]
		case 'R':
			f.Change, f.From, f.Path, fields = Renamed, f.Path, fields[0], fields[1:]
		}
		files = append(files, f)
	}
	for i := range files {
		f, counts := &files[i], strings.SplitN(fields[0], "\t", 3)
		f.Added, _ = strconv.Atoi(counts[0]) // A binary file has a dash.
		f.Removed, _ = strconv.Atoi(counts[1])
		if f.Binary, fields = counts[0] == "-", fields[1:]; f.Change == Renamed {
			fields = fields[2:]
		}
	}
	return files, nil
}

// Since lists the files of the work that are no longer as a tree has them.
func (c *Change) Since(ctx context.Context, tree string) ([]string, error) {
	if c.Tip == "" || tree == "" {
		return nil, nil
	}
	r := c.reader
	names, err := r.trees.Changed(ctx, tree, c.Tip)
	if err != nil || len(names) == 0 || !c.Shared {
		return names, r.explain(ctx, history.Span{From: tree, To: c.Tip}, err)
	}
	own := map[string]bool{}
	for _, span := range c.Spans {
		changed, err := r.trees.Changed(ctx, span.From, span.To)
		if err != nil {
			return nil, err
		}
		for _, name := range changed {
			own[name] = true
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return !own[name] }), nil
}

// Patch writes the change without its secrets. With binaries, it has the content of binary files, as git apply needs it.
func (c *Change) Patch(ctx context.Context, w io.Writer, binaries bool) (err error) {
	clean := c.reader.secrets.Writer(w)
	defer func() { err = errors.Join(err, clean.Close()) }()
	for _, span := range c.Spans {
		whole := span.From
		if binaries {
			if whole, err = c.reader.withoutSecretBinaries(ctx, span); err != nil {
				return err
			}
			if err := c.reader.diff(ctx, clean, history.Span{From: span.From, To: whole}, "--binary"); err != nil {
				return err
			}
		}
		if err := c.reader.diff(ctx, clean, history.Span{From: whole, To: span.To}); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) diff(ctx context.Context, w io.Writer, span history.Span, flags ...string) error {
	if span.From == span.To {
		return nil
	}
	from, fromErr := r.inRepository(ctx, span.From)
	to, toErr := r.inRepository(ctx, span.To)
	err := errors.Join(fromErr, toErr)
	if err == nil {
		err = r.store().Stream(ctx, w, slices.Concat(diffTree, flags, []string{"--patch", from, to})...)
	}
	return r.explain(ctx, span, err)
}

// inRepository puts a tree where the work folder is in its repository. git apply reads names from the top, and says
// nothing of those that it then finds to be outside its folder.
func (r *Reader) inRepository(ctx context.Context, tree string) (_ string, err error) {
	for _, name := range slices.Backward(strings.FieldsFunc(r.prefix, func(c rune) bool { return c == '/' })) {
		if tree, err = r.store().Given([]string{"040000 tree " + tree + "\t" + name}).Line(ctx, "mktree", "-z"); err != nil {
			return "", err
		}
	}
	return tree, nil
}

// withoutSecretBinaries is a span's last tree, less the changes to binary files that hold a secret. A patch has such
// files compressed, so no secret could be found in it afterwards.
func (r *Reader) withoutSecretBinaries(ctx context.Context, span history.Span) (string, error) {
	files, err := r.files(ctx, span)
	if err != nil {
		return "", err
	}
	held := map[string]bool{}
	for _, f := range slices.DeleteFunc(files, func(f storedFile) bool { return !f.Binary }) {
		for _, id := range f.blobs {
			search := r.secrets.Writer(io.Discard)
			search.OnCut = func(secret.Cut) error { held[f.Path], held[f.From] = true, true; return nil }
			if err := errors.Join(r.store().Stream(ctx, search, "cat-file", "blob", id), search.Close()); err != nil {
				return "", err
			}
		}
	}
	if len(held) == 0 {
		return span.To, nil
	}
	all, err := r.trees.Compare(ctx, span.From, span.To)
	if err != nil {
		return "", err
	}
	return r.trees.Patch(ctx, span.To, all.Old.Where(func(name string) bool { return held[name] }))
}
