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

// Artifact is something that was built or installed from the project's source, and that git does not track.
// A test that loads it runs the source as it was then. Its paths are slash-separated, from the work folder.
type Artifact struct {
	Files  []string `json:"files,omitempty"` // files or folders; none if it lies outside the work folder
	Source string   `json:"source"`          // the folder that it was made from
	// Compiled is set for an extension, which is made from only the folder's C, Rust and the like.
	Compiled bool `json:"compiled,omitempty"`
}

var (
	compiledSources = strings.Fields(".c .h .cc .cpp .cxx .hpp .pyx .pxd .pxi .rs .f .f90")
	extensionName   = plain.Pattern(`\.((cpython|pypy)[^/]*\.so|abi3\.so|pyd|node)$`)
)

func isCompiledSource(file string) bool {
	return slices.Contains(compiledSources, strings.ToLower(path.Ext(file)))
}

// IsMadeFrom reports whether a change to a file may leave the artifact out of date.
func (a Artifact) IsMadeFrom(file string) bool {
	top, _, _ := strings.Cut(strings.TrimPrefix(file, a.Source+"/"), "/")
	isApart := testFolders().MatchString(top) || slices.Contains([]string{"examples", "benches", "fuzz", "docs"}, top)
	return contains(a.Source, file) && !isApart && !testcode.IsProse(file) && (!a.Compiled || isCompiledSource(file))
}

// FindArtifacts lists those of the project in dir that its tests may load, apart from what an environment of Python's holds.
func FindArtifacts(dir string, files []string) []Artifact {
	p := project{dir: dir, files: slices.Sorted(slices.Values(files))}
	return append(p.nodePackages().artifacts(), p.extensions()...)
}

// extensions finds the modules of Python and Node that were compiled in place.
func (p project) extensions() (found []Artifact) {
	projects := p.foldersWith("package.json", "pyproject.toml", "setup.py")
	if len(projects) == 0 || !slices.ContainsFunc(p.files, isCompiledSource) {
		return nil
	}
	folders := map[string]bool{}
	for _, file := range p.files {
		folders[path.Dir(file)] = true
	}
	for _, dir := range projects {
		folders[path.Join(dir, "build/Release")] = true
	}
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		for _, entry := range paths.Entries(p.onDisk(folder)) {
			file := path.Join(folder, path.Base(entry))
			if !extensionName().MatchString(file) || p.has(file) {
				continue
			}
			// A binding's source is often that of a library further up.
			for _, owner := range outermost(projects) {
				if contains(owner, file) {
					found = append(found, Artifact{Files: []string{file}, Source: owner, Compiled: true})
				}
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
			found = append(found, Artifact{Files: outputs, Source: dir})
		}
		versions := n.dependencies(dir)
		for _, sibling := range slices.Sorted(maps.Keys(versions)) {
			if !strings.HasPrefix(versions[sibling], "file:") {
				continue
			}
			if duplicate := n.duplicateOf(sibling, dir); duplicate != "" {
				found = append(found, Artifact{Files: []string{duplicate}, Source: sibling})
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
