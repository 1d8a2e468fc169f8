package format

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/format/armaflow"
	"rein/internal/sys/paths"
	"rein/internal/text/diag"
	"rein/library"
)

// NotFound is the error for a name or a path that leads to no flow.
type NotFound struct{ where, hint string }

func (e NotFound) Error() string { return e.cause() + "; " + e.hint }

func (e NotFound) cause() string { return "there is no flow " + e.where }

// Unknown is a failure to locate the flow that is named at pos, as a problem.
func Unknown(pos diag.Pos, err error) diag.Problem {
	if missing, ok := errors.AsType[NotFound](err); ok {
		return diag.Errorf(pos, "unknown_flow", "%s", missing.cause()).WithHint("%s", missing.hint)
	}
	return diag.Errorf(pos, "unknown_flow", "%v", err)
}

var endings = []struct{ ending, format string }{
	{".armaflow.json", ArmaFlow},
	{".armaflow", ArmaFlow},
	{".workflow.json", Workflow},
	{".flw", FLW},
	{".yaml", Folder},
	{".yml", Folder},
}

// split returns the flow name and the format that a file's name implies. The format is "" if it is not a flow file.
func split(path string) (name, format string) {
	base := filepath.Base(path)
	if strings.EqualFold(base, "workflow.json") {
		return filepath.Base(filepath.Dir(path)), Workflow
	}
	for _, e := range endings {
		if cut := len(base) - len(e.ending); cut >= 0 && strings.EqualFold(base[cut:], e.ending) {
			return cmp.Or(base[:cut], filepath.Base(filepath.Dir(path))), e.format
		}
	}
	return base, ""
}

func formatOf(path string) string {
	_, format := split(path)
	return format
}

func isFlowFile(name string) bool {
	return strings.EqualFold(name, "flow.yaml") || strings.EqualFold(name, "flow.yml")
}

// IsPath reports whether a word is taken for a flow's path, and not for its name.
func IsPath(word string) bool {
	return word == "." || word == ".." || strings.ContainsAny(word, "/"+string(filepath.Separator)) || formatOf(word) != ""
}

// Locate finds a flow by its path, or by its name in any letter case.
func (f *Finder) Locate(nameOrPath string) (Location, error) {
	if name, ok := strings.CutPrefix(nameOrPath, libraryFlows); ok {
		if at, ok := Named(name, builtIn()); ok {
			return at, nil
		}
		return Location{}, notFound(name, builtIn(), "the library")
	}
	if IsPath(nameOrPath) {
		return f.locatePath(nameOrPath)
	}
	if f.Flows != "" {
		if _, err := os.ReadDir(paths.From(f.StartDir, f.Flows)); err != nil {
			return Location{}, fmt.Errorf("--flows must name a folder of flows: %w", err)
		}
	}
	all := f.inFolders()
	if here, err := f.at(paths.From(f.StartDir, nameOrPath)); err == nil && !f.NoProject && nameOrPath != "" {
		all = append(all, here)
	}
	all = append(all, builtIn()...)
	if at, ok := Named(nameOrPath, all); ok {
		return at, nil
	}
	var places []string
	for _, dir := range f.folders() {
		places = append(places, f.display(dir))
	}
	return Location{}, notFound(nameOrPath, all, strings.Join(append(places, "the library"), ", "))
}

// List returns the flows that have a name, sorted by it. A name that starts with
// _ is left out.
func (f *Finder) List() []Location { return listed(f.All()) }

// All returns every flow that has a name, also those that List leaves out.
func (f *Finder) All() []Location { return append(f.inFolders(), builtIn()...) }

// Hides reports whether the flow in a file is what a library flow's name leads to.
func (f *Finder) Hides(file string) (name string, hides bool) {
	own, err := f.at(file)
	if _, taken := Named(own.Name, builtIn()); err != nil || !taken {
		return "", false
	}
	found, err := f.Locate(own.Name)
	return own.Name, err == nil && paths.Within(found.Path, file)
}

func listed(all []Location) []Location {
	seen := map[string]bool{}
	list := slices.DeleteFunc(all, func(at Location) bool {
		shadowed := seen[at.Name]
		seen[at.Name] = true
		return shadowed || strings.HasPrefix(at.Name, "_")
	})
	slices.SortFunc(list, func(a, b Location) int { return cmp.Compare(a.Name, b.Name) })
	return list
}

func notFound(name string, among []Location, places string) error {
	var names []string
	for _, at := range listed(among) {
		names = append(names, at.Name)
	}
	hint := cmp.Or(diag.DidYouMean(diag.Suggest(name, names)), "`rein list` shows the flows")
	return NotFound{fmt.Sprintf("named %q (looked in %s)", name, places), hint}
}

// Named finds a flow by name. An exact match anywhere in the list wins over one that differs in letter case.
func Named(name string, among []Location) (Location, bool) {
	i := slices.IndexFunc(among, func(at Location) bool { return at.Name == name })
	if i < 0 {
		i = slices.IndexFunc(among, func(at Location) bool { return strings.EqualFold(at.Name, name) })
	}
	if i < 0 {
		return Location{}, false
	}
	return among[i], true
}

func (f *Finder) folders() (dirs []string) {
	if f.Flows != "" {
		dirs = append(dirs, paths.From(f.StartDir, f.Flows))
	}
	if !f.NoProject {
		dirs = append(dirs, paths.From(f.StartDir, "flows"), paths.From(f.StartDir, ".arma/flows"))
	}
	return slices.Compact(dirs)
}

func (f *Finder) inFolders() (all []Location) {
	for _, dir := range f.folders() {
		all = append(all, f.in(dir)...)
	}
	if at, found := f.phasesAt(paths.From(f.StartDir, phasesFolder)); found && !f.NoProject {
		all = append(all, at)
	}
	return all
}

// in lists the flows in a folder. A loose YAML file is not taken for one.
func (f *Finder) in(dir string) (all []Location) {
	entries, _ := os.ReadDir(dir) // a folder that is absent has no flows
	for _, entry := range entries {
		if formatOf(entry.Name()) == Folder && !entry.IsDir() {
			continue
		}
		if at, err := f.at(filepath.Join(dir, entry.Name())); err == nil {
			all = append(all, at)
		}
	}
	return all
}

func builtIn() (all []Location) {
	entries, _ := fs.ReadDir(library.Flows, ".") // it is embedded
	for _, entry := range entries {
		all = append(all, Location{Name: entry.Name(), Path: libraryFlows + entry.Name(), Format: Folder, Builtin: true})
	}
	return all
}

// locatePath also takes a path whose ending is left out, or is in another letter case.
func (f *Finder) locatePath(path string) (Location, error) {
	path = paths.From(f.StartDir, path)
	at, err := f.at(path)
	if !errors.As(err, new(NotFound)) {
		return at, err
	}
	name, format := split(path)
	near := slices.DeleteFunc(f.in(filepath.Dir(path)), func(at Location) bool { return format != "" && at.Format != format })
	if at, ok := Named(name, near); ok {
		return at, nil
	}
	if isFlowFile(filepath.Base(path)) && f.holdsFlowFile(filepath.Dir(path)) {
		return f.at(filepath.Dir(path))
	}
	return Location{}, err
}

// at is the flow at exactly this absolute path.
func (f *Finder) at(path string) (Location, error) {
	name, format := split(path)
	if f.holdsFlowFile(path) {
		return Location{Name: filepath.Base(path), Path: path, Format: Folder}, nil
	}
	if at, found := f.phasesAt(path); found {
		return at, nil
	}
	info, err := os.Stat(path)
	_, unsaved := f.Overlay[path]
	switch {
	case unsaved:
	case errors.Is(err, fs.ErrNotExist):
		return Location{}, NotFound{"at " + f.display(path) + ": it does not exist", "`rein list` shows the flows"}
	case err != nil:
		return Location{}, fmt.Errorf("looking for a flow: %w", err)
	case info.IsDir():
		if file, found := armaflow.In(path); found {
			return Location{Name: filepath.Base(path), Path: file, Format: ArmaFlow}, nil
		}
		return Location{}, NotFound{"at " + f.display(path) + ": the folder has no flow.yaml", "`rein new NAME` starts one"}
	}
	switch {
	case format == "":
		return Location{}, NotFound{"at " + f.display(path) + ": it is another kind of file", "give a flow's folder, or a .yaml, .armaflow, .armaflow.json, .workflow.json or .flw file"}
	case isFlowFile(filepath.Base(path)):
		return Location{Name: filepath.Base(filepath.Dir(path)), Path: filepath.Dir(path), Format: Folder}, nil
	default:
		return Location{Name: name, Path: path, Format: format}, nil
	}
}

func (f *Finder) holdsFlowFile(dir string) bool {
	_, unsaved := f.Overlay[filepath.Join(dir, "flow.yaml")]
	if info, err := os.Stat(dir); unsaved || err != nil || !info.IsDir() {
		return unsaved
	}
	entries, _ := os.ReadDir(dir) // a folder that cannot be listed shows no flow
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return isFlowFile(entry.Name()) })
}
