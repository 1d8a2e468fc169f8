package suite

import (
	"maps"
	"path"
	"slices"
	"strings"

	"rein/internal/suite/testcode"
	"rein/internal/sys/paths"
	"rein/internal/text/plain"
)

// Artifact is something that was built, installed or generated from the project's source, and that git does not track.
// A test that loads it runs the source as it was then. Its paths are slash-separated, from the work folder.
type Artifact struct {
	Files  []string `json:"files,omitempty"` // files or folders; none if it lies outside the work folder
	Source string   `json:"source"`          // the folder that it was made from
	Kind   Kind     `json:"kind"`
	Inputs []string `json:"inputs,omitempty"` // the files that generated code names in its header
}

// Kind says which of its folder's files an artifact is made from.
type Kind string

// The kinds of artifact.
const (
	Package   Kind = "package"   // from all of them
	Extension Kind = "extension" // from those in C, Rust and the like
	Generated Kind = "generated" // from the schemas and grammars, and its inputs
)

var (
	compiledSource = plain.Pattern(`(?i)\.(c|h|cc|cpp|cxx|hpp|pyx|pxd|pxi|rs|f|f90)$`)
	extensionName  = plain.Pattern(`\.((cpython|pypy)[^/]*\.so|abi3\.so|pyd|node)$`)
)

// IsMadeFrom reports whether a change to a file may leave the artifact out of date.
func (a Artifact) IsMadeFrom(file string) bool {
	if a.Kind == Generated {
		return schema().MatchString(file) || slices.Contains(a.Inputs, file)
	}
	top, _, _ := strings.Cut(strings.TrimPrefix(file, a.Source+"/"), "/")
	isApart := testFolders().MatchString(top) || slices.Contains([]string{"examples", "benches", "fuzz", "docs"}, top)
	return contains(a.Source, file) && !isApart && !testcode.IsProse(file) && (a.Kind == Package || compiledSource().MatchString(file))
}

// FindArtifacts lists those of the project in dir that its tests may load, apart from what an environment of Python's holds.
// ignored has its ignored files, less the installed dependencies.
func FindArtifacts(dir string, files, ignored []string) []Artifact {
	p := project{dir: dir, files: slices.Sorted(slices.Values(files))}
	return slices.Concat(p.nodePackages().artifacts(), p.extensions(ignored), p.generated(ignored))
}

// extensions finds the modules of Python and Node that were compiled in place. A binding's source is often that of a library further up.
func (p project) extensions(ignored []string) (found []Artifact) {
	for _, dir := range outermost(p.foldersWith("package.json", "pyproject.toml", "setup.py")) {
		for _, file := range ignored {
			if contains(dir, file) && extensionName().MatchString(file) {
				found = append(found, Artifact{Files: []string{file}, Source: dir, Kind: Extension})
			}
		}
	}
	return found
}

// artifacts lists the packages' build output, and the duplicates that yarn and pnpm make of a file: dependency.
func (n nodePackages) artifacts() (found []Artifact) {
	for _, dir := range n.dirs {
		// Any other package may import this one, declared or not, since npm links them all at the top.
		isTested := n.testsOwnOutput(dir)
		if outputs := n.outputs(dir, isTested); len(outputs) > 0 && (len(n.dirs) > 1 || isTested) {
			// With its record of the last build, TypeScript would not write missing files again.
			for _, entry := range paths.Entries(n.onDisk(dir)) {
				if record := path.Join(dir, path.Base(entry)); path.Ext(record) == ".tsbuildinfo" && !n.has(record) {
					outputs = append(outputs, record)
				}
			}
			found = append(found, Artifact{Files: outputs, Source: dir, Kind: Package})
		}
		versions := n.dependencies(dir)
		for _, sibling := range slices.Sorted(maps.Keys(versions)) {
			if !strings.HasPrefix(versions[sibling], "file:") {
				continue
			}
			if duplicate := n.duplicateOf(sibling, dir); duplicate != "" {
				found = append(found, Artifact{Files: []string{duplicate}, Source: sibling, Kind: Package})
			}
		}
	}
	return found
}

// duplicateOf looks for a package as Node would from a folder. It returns "" unless it finds something other than a link to it.
func (n nodePackages) duplicateOf(sibling, from string) string {
	for _, folder := range upwards(from) {
		switch installed := path.Join(folder, "node_modules", n.manifests[sibling].Get("name").Str); {
		case paths.Resolve(n.onDisk(installed)) == paths.Resolve(n.onDisk(sibling)):
			return ""
		case n.exists(installed):
			return installed
		}
	}
	return ""
}
