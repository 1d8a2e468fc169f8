package folder

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"rein/internal/diag"
	"rein/internal/textfile"
)

var (
	errOutside  = errors.New("it is outside the folder")
	errNotAFile = errors.New("it is not a plain file")
)

// files is a folder in which a name finds its file whatever the letter case, as on
// macOS, and from which neither a path nor a link leads out.
type files struct {
	fsys      fs.FS
	dir       string
	overrides map[string]string
	listings  map[string][]string
	prompts   map[string]prompt
}

func newFiles(fsys fs.FS, dir string, overrides map[string]string) *files {
	return &files{fsys: fsys, dir: dir, overrides: overrides, listings: map[string][]string{}, prompts: map[string]prompt{}}
}

func slashed(name string) string { return strings.ReplaceAll(name, `\`, "/") }

func (f *files) display(name string) string { return filepath.Join(f.dir, filepath.FromSlash(name)) }

// list names what is in a folder. One that cannot be listed is empty, which leaves
// it to the reading of a file to say why.
func (f *files) list(dir string) []string {
	names, listed := f.listings[dir]
	if listed {
		return names
	}
	if f.fsys != nil {
		entries, _ := fs.ReadDir(f.fsys, dir)
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
	}
	for name := range f.overrides {
		if path.Dir(name) == dir {
			names = append(names, path.Base(name))
		}
	}
	slices.Sort(names)
	f.listings[dir] = names
	return names
}

// spelling is a clean path as the folder spells it.
func (f *files) spelling(name string) string {
	spelt := "."
	for part := range strings.SplitSeq(name, "/") {
		names := f.list(spelt)
		if _, exact := slices.BinarySearch(names, part); !exact {
			same := func(other string) bool { return strings.EqualFold(norm.NFC.String(other), norm.NFC.String(part)) }
			if i := slices.IndexFunc(names, same); i >= 0 {
				part = names[i]
			}
		}
		spelt = path.Join(spelt, part)
	}
	return spelt
}

func (f *files) readFlowFile(name string) (*textfile.File, error) {
	if name != "" {
		return f.open(f.spelling(name))
	}
	file, err := f.open(f.spelling("flow.yaml"))
	if errors.Is(err, fs.ErrNotExist) {
		return f.open(f.spelling("flow.yml"))
	}
	return file, err
}

// read reads a file that a flow names.
func (f *files) read(name string) (*textfile.File, error) {
	name = path.Clean(slashed(name))
	if !fs.ValidPath(name) {
		return nil, errOutside
	}
	name = f.spelling(name)
	if _, overridden := f.overrides[name]; !overridden && f.fsys != nil && f.linksOut(name) {
		return nil, errOutside
	}
	return f.open(name)
}

// linksOut follows the links on the way to name, one part at a time as the system does.
func (f *files) linksOut(name string) bool {
	const mostLinks = 64 // more than the system follows, so a loop is left for it to report
	reached, parts := ".", strings.Split(name, "/")
	for links := 0; len(parts) > 0 && links < mostLinks; {
		next := path.Join(reached, parts[0])
		if parts = parts[1:]; !fs.ValidPath(next) {
			return true
		}
		target, err := fs.ReadLink(f.fsys, next)
		if err != nil {
			reached = next
			continue
		}
		if filepath.IsAbs(target) {
			return true
		}
		links, parts = links+1, append(strings.Split(filepath.ToSlash(target), "/"), parts...)
	}
	return false
}

func (f *files) open(name string) (*textfile.File, error) {
	if text, overridden := f.overrides[name]; overridden {
		return textfile.Decode(f.display(name), []byte(text))
	}
	if f.fsys == nil {
		return nil, fs.ErrNotExist
	}
	// Opening a pipe would wait for ever.
	if info, err := fs.Stat(f.fsys, name); err == nil && !info.Mode().IsRegular() {
		return nil, errNotAFile
	}
	return textfile.ReadFS(f.fsys, name, f.display(name))
}

// nearest is a hint for a file that is missing: one of a like name, or else otherwise.
func (f *files) nearest(name, otherwise string) string {
	dir, base := path.Split(slashed(name))
	if near := diag.Suggest(base, f.list(path.Clean(dir))); near != "" {
		return diag.Choose(base, []string{near})
	}
	return otherwise
}

// unreadable explains why the file that is named at pos cannot be read.
func unreadable(pos diag.Pos, file string, err error) diag.Problem {
	if problem, ok := errors.AsType[diag.Problem](err); ok {
		return problem
	}
	if errors.Is(err, errOutside) {
		return diag.Errorf(pos, "path_outside", "this names a file outside the flow's folder, by its path or through a link").
			WithHint("copy the file into the folder; a role that flows share goes in roles/library")
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return diag.Errorf(pos, "unreadable_file", "%s cannot be read: %v", file, err).WithHint("make it a text file that you have permission to read")
}
