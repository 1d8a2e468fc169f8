package format

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/format/phases"
	"rein/internal/text/diag"
)

// phasesFolder is where a project usually keeps its phase file.
const phasesFolder = "orchestrate"

func isUsualPhaseFile(name string) bool {
	return strings.EqualFold(name, "workflow.yaml") || strings.EqualFold(name, "workflow.yml")
}

// phasesAt finds a phase file at path, or in that folder. One with the usual name is named for its folder.
func (f *Finder) phasesAt(path string) (Location, bool) {
	entries, _ := os.ReadDir(path) // A file has none.
	if i := slices.IndexFunc(entries, func(entry os.DirEntry) bool { return isUsualPhaseFile(entry.Name()) }); i >= 0 {
		path = filepath.Join(path, entries[i].Name())
	}
	name, format := split(path)
	usual := isUsualPhaseFile(filepath.Base(path))
	if usual {
		name = filepath.Base(filepath.Dir(path))
	}
	if info, err := os.Stat(path); format != Folder || isFlowFile(filepath.Base(path)) || err != nil || !info.Mode().IsRegular() {
		return Location{}, false
	}
	return Location{Name: name, Path: path, Format: Phases}, phases.Recognise(f.Source(path), usual)
}

func (f *Finder) readPhases(at Location) (*flow.Flow, diag.List) {
	dir := at.dir()
	return phases.Load(phases.Source{FS: os.DirFS(dir), Dir: f.display(dir), File: filepath.Base(at.Path), Name: at.Name, Files: f.unsavedIn(dir)})
}
