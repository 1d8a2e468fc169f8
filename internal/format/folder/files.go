package folder

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"rein/internal/text/diag"
	"rein/internal/text/textfile"
)

// Files reads a flow's folder. Names match in any letter case, as they do on macOS, and neither a path nor a link may
// lead outside the folder.
type Files struct {
	fsys      fs.FS
	dir       string
	overrides map[string]string
	listings  map[string][]string
	prompts   map[string]prompt
}

// NewFiles reads fsys, which messages call dir. overrides has texts to read in place of its files, by slash-separated path.
func NewFiles(fsys fs.FS, dir string, overrides map[string]string) *Files {
	return &Files{fsys: fsys, dir: dir, overrides: overrides, listings: map[string][]string{}, prompts: map[string]prompt{}}
}

func slashed(name string) string { return strings.ReplaceAll(name, `\`, "/") }

// Display is what messages call a file of the folder.
func (f *Files) Display(name string) string { return filepath.Join(f.dir, filepath.FromSlash(name)) }

// List returns the names in a folder. It ignores errors, because reading a file there will report the cause.
func (f *Files) List(dir string) []string {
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

// spelling returns a clean path in the letter case that it has on disk.
func (f *Files) spelling(name string) string {
	spelt := "."
	for part := range strings.SplitSeq(name, "/") {
		names := f.List(spelt)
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

// FlowFile names the file that a flow's folder is read from.
func FlowFile(fsys fs.FS) string { return NewFiles(fsys, "", nil).flowFile("") }

// flowFile names the flow's own file: the given one, else flow.yaml, or flow.yml if only that is there.
func (f *Files) flowFile(given string) string {
	name, short := f.spelling(cmp.Or(given, "flow.yaml")), f.spelling("flow.yml")
	if names := f.List("."); given == "" && !slices.Contains(names, name) && slices.Contains(names, short) {
		return short
	}
	return name
}

// Read reads a file that a flow names at pos. One that does not exist is nil, with no problem.
func (f *Files) Read(name string, pos diag.Pos) (*textfile.File, diag.List) {
	name = path.Clean(slashed(name))
	inside := fs.ValidPath(name)
	if inside {
		name = f.spelling(name)
	}
	if _, overridden := f.overrides[name]; !inside || !overridden && f.fsys != nil && f.linksOut(name) {
		return nil, diag.List{diag.Errorf(pos, "path_outside", "this names a file outside the flow's folder, by its path or through a link").
			WithHint("copy the file into the folder; a role that flows share goes in roles/library")}
	}
	file, err := f.open(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, diag.List{diag.Unreadable(pos, f.Display(name), err)}
	}
	return file, nil
}

// linksOut reports whether a link on the way to name leads outside the folder. It resolves one element at a time, as
// the system does.
func (f *Files) linksOut(name string) bool {
	const mostLinks = 64 // above the system's limit, so that the system reports a loop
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

func (f *Files) open(name string) (*textfile.File, error) {
	if text, overridden := f.overrides[name]; overridden {
		return textfile.Decode(f.Display(name), []byte(text))
	}
	if f.fsys == nil {
		return nil, fs.ErrNotExist
	}
	// Opening a pipe would block forever.
	if info, err := fs.Stat(f.fsys, name); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a plain file")
	}
	return textfile.ReadFS(f.fsys, name, f.Display(name))
}

// Nearest is the file that a missing one was probably meant to be, or "".
func (f *Files) Nearest(name string) string {
	dir, base := path.Split(slashed(name))
	return diag.Suggest(base, f.List(path.Clean(dir)))
}
