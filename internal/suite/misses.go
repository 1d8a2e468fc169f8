package suite

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"rein/internal/suite/testcode"
	"rein/internal/sys/paths"
	"rein/internal/text/plain"
)

var (
	pythonExtension = plain.Pattern(`ext[-_]modules|cythonize|maturin|scikit.build|setuptools.rust`)
	nodeCompiler    = plain.Pattern(`gyp|napi|cmake-js`)

	extensionSources = strings.Fields(".c .h .cc .cpp .cxx .hpp .pyx .pxd .pxi .rs .f .f90")
)

// hasPrebuiltExtension reports whether a suite's package has a compiled part, which was built when it was installed.
// rein does not build it again: that takes the package's installer, which may write in an environment that is the user's.
func (p project) hasPrebuiltExtension(s Suite) bool {
	switch s.Toolchain {
	case Python:
		// Given cache keys, `uv run` installs the package again when one of those files has changed.
		rebuilds := strings.HasPrefix(s.Command, "uv run") && strings.Contains(p.read(s.Dir, "pyproject.toml"), "cache-keys")
		return !rebuilds && p.mentions(p.matching(s.Dir, "setup.py", "pyproject.toml"), pythonExtension())
	case Node:
		return slices.ContainsFunc(p.foldersWith("package.json"), func(dir string) bool {
			return contains(s.Dir, dir) && p.hasPrebuiltAddon(s, dir)
		})
	default:
		return false
	}
}

func (p project) hasPrebuiltAddon(s Suite, dir string) bool {
	manifest := gjson.Parse(p.read(dir, "package.json"))
	runs := s.Command + " " + testScript(manifest)
	if strings.Contains(runs, "build") {
		runs += " " + manifest.Get("scripts.build").Str
	}
	return (p.has(dir, "binding.gyp") || manifest.Get("napi").Exists()) && !nodeCompiler().MatchString(runs)
}

// duplicatedSiblings lists the project's packages that dir's tests get as a duplicate, and not by a link.
// yarn and pnpm install a file: dependency so.
func (n nodePackages) duplicatedSiblings(dir string) (siblings []string) {
	for _, user := range n.testedBy(dir) {
		for sibling, version := range n.dependencies(user) {
			if strings.HasPrefix(version, "file:") && n.hasDuplicate(user, sibling) {
				siblings = append(siblings, sibling)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(siblings)))
}

// hasDuplicate looks for a package as Node does, from the user's folder upwards.
func (n nodePackages) hasDuplicate(user, sibling string) bool {
	for _, folder := range upwards(user) {
		if installed := n.onDisk(folder, "node_modules", n.manifests[sibling].Get("name").Str); paths.Exists(installed) {
			return paths.Resolve(installed) != paths.Resolve(n.onDisk(sibling))
		}
	}
	return false
}

// Misses reports whether the suite would run a file of the work folder as it was last built or installed, and not as it is.
func (s Suite) Misses(file string) bool {
	isCodeOf := func(dir string) bool {
		top, _, _ := strings.Cut(strings.TrimPrefix(file, dir+"/"), "/")
		return contains(dir, file) && !testFolders().MatchString(top) && !slices.Contains([]string{"examples", "benches", "fuzz", "docs"}, top)
	}
	isCompiled := slices.Contains(extensionSources, strings.ToLower(path.Ext(file)))
	return s.Prebuilt && isCompiled && isCodeOf(cmp.Or(s.Dir, ".")) || !testcode.IsProse(file) && slices.ContainsFunc(s.Duplicated, isCodeOf)
}
