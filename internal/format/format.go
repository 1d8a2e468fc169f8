// Package format finds a flow by its name or path and reads it, with its
// sub-flows, whatever its format. Each sub-package knows one format.
package format

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/format/armaflow"
	"rein/internal/format/folder"
	"rein/internal/format/workflow"
	"rein/internal/sys/paths"
	"rein/internal/text/diag"
	"rein/internal/text/textfile"
	"rein/library"
)

// The formats.
const (
	Folder   = "folder"
	ArmaFlow = "armaflow"
	Workflow = "workflow"
	FLW      = "flw"
	Phases   = "phases"
)

// These prefixes replace the folder in the paths and positions of built-in flows and roles.
const (
	libraryFlows = "library:"
	libraryRoles = "library-roles:"
)

// IsBuiltin reports whether the path of a flow, or the file of a position, is the library's.
func IsBuiltin(file string) bool {
	return strings.HasPrefix(file, libraryFlows) || strings.HasPrefix(file, libraryRoles)
}

// Finder finds and reads flows. It is safe for concurrent use.
type Finder struct {
	Flows     string            // a folder to look in first
	StartDir  string            // absolute; where relative paths start
	Workdir   string            // absolute; the work folder, if one was chosen
	NoProject bool              // leave out the project's own flows and roles
	Overlay   map[string]string // unsaved text, by its file's absolute path
}

// Location is where a flow is.
type Location struct {
	Name    string `json:"name"`
	Path    string `json:"path"` // independent of the current folder; Locate accepts it
	Format  string `json:"format"`
	Builtin bool   `json:"builtin"`
}

// Source returns the text of a file that a position names, or "" if there is none.
func (f *Finder) Source(file string) string {
	if text, ok := f.Overlay[paths.From(f.StartDir, file)]; ok {
		return text
	}
	for prefix, fsys := range map[string]fs.FS{libraryFlows: library.Flows, libraryRoles: library.Roles} {
		if name, ok := strings.CutPrefix(filepath.ToSlash(file), prefix); ok {
			data, _ := fs.ReadFile(fsys, strings.TrimPrefix(name, "/"))
			return string(data)
		}
	}
	if read, err := textfile.Read(paths.From(f.StartDir, file)); err == nil {
		return read.Text
	}
	return ""
}

// display returns a path as messages show it, which is relative if it is under the start folder.
func (f *Finder) display(path string) string {
	// A project's folder must not pass for the library by being named like it.
	if relative, ok := paths.Inside(f.StartDir, path); ok && !IsBuiltin(relative) {
		return relative
	}
	return path
}

// dir is the folder of a flow that is not built in.
func (l Location) dir() string {
	if info, err := os.Stat(l.Path); err == nil && info.IsDir() || formatOf(l.Path) == "" {
		return l.Path
	}
	return filepath.Dir(l.Path)
}

// read reads one flow, and leaves its sub-flows to Load. The flow is never nil.
func (f *Finder) read(at Location) (*flow.Flow, diag.List) {
	switch at.Format {
	case ArmaFlow:
		return armaflow.Load(at.Name, at.Path, f.Overlay, f.display)
	case Workflow:
		return workflow.Load(f.workflowSource(at))
	case Phases:
		return f.readPhases(at)
	case FLW:
		pos := diag.Pos{File: f.display(at.Path)}
		return &flow.Flow{Name: at.Name, Pos: pos}, diag.List{diag.Errorf(pos, "not_runnable", ".flw files are checked and drawn, but not run").
			WithHint("`rein check` and `rein graph` take this file")}
	default:
		return f.readFolder(at)
	}
}

func (f *Finder) readFolder(at Location) (*flow.Flow, diag.List) {
	options := folder.Options{Roles: f.Roles(at)}
	if at.Builtin {
		fsys, _ := fs.Sub(library.Flows, at.Name) // it fails only for a name that is not a path
		return folder.Load(folder.Source{FS: fsys, Dir: at.Path, Name: at.Name}, options)
	}
	dir := at.dir()
	source := folder.Source{FS: os.DirFS(dir), Dir: f.display(dir), Name: at.Name}
	if dir != at.Path {
		source.File = filepath.Base(at.Path)
	}
	options.Files, options.Fragments = f.unsavedIn(dir), f.inProjects(at, "fragments")
	return folder.Load(source, options)
}

// unsavedIn returns the overlay's files in a folder, by their slash-separated paths there.
func (f *Finder) unsavedIn(dir string) map[string]string {
	files := map[string]string{}
	for path, text := range f.Overlay {
		if name, ok := paths.Inside(dir, path); ok {
			files[filepath.ToSlash(name)] = text
		}
	}
	return files
}

// Roles lists the role libraries of a flow: those of its projects, and then the built-in one.
func (f *Finder) Roles(at Location) []folder.Library {
	return append(f.inProjects(at, "roles/library"), folder.Library{FS: library.Roles, Dir: libraryRoles})
}

// inProjects lists a folder of shared texts: the one beside the folder of flows that a flow is in, and the start folder's.
func (f *Finder) inProjects(at Location, name string) (libraries []folder.Library) {
	var projects []string
	if !f.NoProject {
		if parent := filepath.Dir(at.dir()); !at.Builtin && (filepath.Base(parent) == "flows" || f.Flows != "" && parent == paths.From(f.StartDir, f.Flows)) {
			projects = append(projects, filepath.Dir(parent))
		}
		projects = append(projects, f.StartDir)
	}
	for _, project := range slices.Compact(projects) {
		dir := filepath.Join(project, filepath.FromSlash(name))
		libraries = append(libraries, folder.Library{FS: os.DirFS(dir), Dir: f.display(dir)})
	}
	return libraries
}
