package cases

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/format/folder"
	"rein/internal/sys/paths"
	"rein/internal/text/diag"
	"rein/internal/text/yamlnode"
)

// A folder of starting files is held in memory. A larger project is named with `from`.
const (
	mostFiles = 10_000
	mostBytes = 64 << 20
)

// files reads a map of texts by path, or the name of a folder beside the case.
func (r *reader) files(n *yamlnode.Node) flow.Edits {
	if !n.Is(yamlnode.Scalar) {
		r.checkNames(n)
		return flow.Edits{Writes: r.textsByName(n)}
	}
	return r.folder(n, "")
}

// folder reads the folder that n names, as files under a prefix.
func (r *reader) folder(n *yamlnode.Node, prefix string) flow.Edits {
	dir := path.Clean(r.Text(n))
	top, _, _ := strings.Cut(dir, "/")
	r.folders = append(r.folders, top)
	files, err := ReadFolder(r.FS, dir, prefix)
	if err != nil {
		r.Problems.Add(diag.Errorf(n.Pos, "missing_file", "the files in %s cannot be read: %v", n.Text, err).
			WithHint("name a folder inside %s; `from` starts with the project's own files", r.Dir))
	}
	return files
}

// ReadFolder gives the edits that write a folder's files under a prefix, less those of some folders in it.
func ReadFolder(fsys fs.FS, dir, prefix string, without ...string) (flow.Edits, error) {
	files, size := flow.Edits{Binary: map[string][]byte{}}, int64(0)
	if info, err := fs.Stat(fsys, dir); err != nil || !info.IsDir() {
		return files, errors.New("there is no such folder among the cases")
	}
	err := fs.WalkDir(fsys, dir, func(file string, entry fs.DirEntry, err error) error {
		left := slices.Contains(without, file)
		if left && entry.IsDir() {
			return fs.SkipDir
		}
		if left || err != nil || entry.IsDir() {
			return err
		}
		name := path.Join(prefix, strings.TrimPrefix(file, dir+"/"))
		info, err := fs.Stat(fsys, file)
		switch {
		case err != nil:
			return err
		case !info.Mode().IsRegular() || !IsPlace(name):
			return fmt.Errorf("%s is not a plain file of a project", name)
		case len(files.Binary) == mostFiles || size+info.Size() > mostBytes:
			return fmt.Errorf("it holds more than the limit of %d files or %d MiB", mostFiles, mostBytes>>20)
		}
		if size += info.Size(); info.Mode()&0o100 != 0 {
			files.Executable = append(files.Executable, name)
		}
		files.Binary[name], err = fs.ReadFile(fsys, file)
		return err
	})
	return files, err
}

func (r *reader) edits(n *yamlnode.Node) flow.Edits {
	get := r.keys(n, "edits", "writes binary patch deletes executable")
	r.checkNames(get("writes"))
	r.checkNames(get("binary"))
	for _, name := range slices.Concat(get("deletes").Items(), get("executable").Items()) {
		r.checkPlace(name.Text, name.Pos)
	}
	return folder.ReadEdits(&r.Reader, n)
}

// IsPlace reports whether a path names a file of a project. Those in .git do not count, since git runs what is there.
func IsPlace(name string) bool {
	return filepath.IsLocal(name) && filepath.Clean(name) != "." && !paths.InGitFolder(name)
}

func (r *reader) checkNames(files *yamlnode.Node) {
	if files.Is(yamlnode.Map) {
		for _, file := range files.Children {
			r.checkPlace(file.Key, file.KeyPos)
		}
	}
}

func (r *reader) path(n *yamlnode.Node) string {
	if n.Is(yamlnode.Scalar) {
		r.checkPlace(n.Text, n.Pos)
	}
	return path.Clean(r.Text(n))
}

func (r *reader) checkPlace(name string, pos diag.Pos) {
	if !IsPlace(name) {
		r.Problems.Add(diag.Errorf(pos, "path_outside", "%q is not a file of the project", name).
			WithHint("give a path that starts at its top, stays inside it, and is not in .git"))
	}
}
