package suite

import (
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"rein/internal/text/plain"
)

// nodePackages is a project's own Node packages, by their folders.
type nodePackages struct {
	project
	dirs      []string
	manifests map[string]gjson.Result
	named     map[string]string // the folder of each package's name
}

func (p project) nodePackages() nodePackages {
	n := nodePackages{p, p.foldersWith("package.json"), map[string]gjson.Result{}, map[string]string{}}
	for _, dir := range n.dirs {
		n.manifests[dir] = gjson.Parse(p.read(dir, "package.json"))
		n.named[n.manifests[dir].Get("name").Str] = dir
	}
	return n
}

// testedBy lists a package and its workspaces.
func (n nodePackages) testedBy(dir string) []string {
	if !n.manifests[dir].Get("workspaces").Exists() && !n.has(dir, "pnpm-workspace.yaml") && !n.has(dir, "lerna.json") {
		return []string{dir}
	}
	return slices.DeleteFunc(slices.Clone(n.dirs), func(workspace string) bool { return !contains(dir, workspace) })
}

// buildsBefore lists the packages whose ignored build output is loaded by the tests that dir's script runs, each after
// those that it depends on. Without a build, those tests would run the code as it once was.
func (n nodePackages) buildsBefore(dir string) []string {
	tested := n.testedBy(dir)
	if len(tested) > 1 && n.buildsWorkspaces(dir) {
		return nil
	}
	var order []string
	visited, imported := map[string]bool{}, map[string]bool{}
	var visit func(dir string)
	visit = func(dir string) {
		if visited[dir] {
			return
		}
		visited[dir] = true
		for _, dependency := range slices.Sorted(maps.Keys(n.dependencies(dir))) {
			imported[dependency] = true
			visit(dependency)
		}
		order = append(order, dir)
	}
	for _, dir := range tested {
		visit(dir)
	}
	return slices.DeleteFunc(order, func(dir string) bool {
		isLoaded := imported[dir] && len(n.entryOutputs(dir)) > 0 ||
			slices.Contains(tested, dir) && !runsBuild().MatchString(testScript(n.manifests[dir])) && n.testsOwnOutput(dir)
		return !isLoaded || n.manifests[dir].Get("scripts.build").Str == ""
	})
}

var runsBuild = plain.Pattern(`(^|[\s"'])build($|[\s"':;&])`)

func testScript(manifest gjson.Result) string {
	return manifest.Get("scripts.pretest").Str + " " + manifest.Get("scripts.test").Str
}

// buildsWorkspaces reports whether a root's test script sees to the builds. Turborepo's --parallel ignores what a task depends on.
func (n nodePackages) buildsWorkspaces(dir string) bool {
	script := testScript(n.manifests[dir])
	delegatesTo := func(tool string) bool {
		return slices.Contains(strings.Fields(script), tool) && strings.Contains(n.read(dir, tool+".json"), `"^build"`)
	}
	return runsBuild().MatchString(script) || delegatesTo("nx") || delegatesTo("turbo") && !strings.Contains(script, "--parallel")
}

// dependencies gives the version that a package asks for of each of the project's others, by that one's folder.
func (n nodePackages) dependencies(dir string) map[string]string {
	versions := map[string]string{}
	for _, key := range []string{"dependencies", "devDependencies", "peerDependencies", "optionalDependencies"} {
		for name, version := range n.manifests[dir].Get(key).Map() {
			if dependency, ok := n.named[name]; ok && name != "" && versions[dependency] == "" {
				versions[dependency] = version.Str
			}
		}
	}
	return versions
}

// entryOutputs lists the build output that importing a package by its name, or running its program, can load.
func (n nodePackages) entryOutputs(dir string) (outputs []string) {
	var follow func(entry gjson.Result)
	follow = func(entry gjson.Result) {
		if entry.Type == gjson.JSON {
			for _, inner := range entry.Get("@values").Array() {
				follow(inner)
			}
		} else if file := path.Join(dir, entry.Str); contains(dir, file) && filepath.IsLocal(file) {
			outputs = append(outputs, slices.DeleteFunc(upwards(file), func(name string) bool { return !n.isOutput(name) })...)
		}
	}
	follow(n.manifests[dir].Get("[main,module,exports,bin]"))
	return outputs
}

var outputFolders = []string{"dist", "lib", "build", "out"}

// outputs lists all of a package's build output that another file may import.
func (n nodePackages) outputs(dir string, testsImportIt bool) []string {
	outputs := n.entryOutputs(dir)
	if testsImportIt {
		for _, folder := range outputFolders {
			if n.isOutput(path.Join(dir, folder)) {
				outputs = append(outputs, path.Join(dir, folder))
			}
		}
	}
	return outermost(slices.Sorted(slices.Values(outputs)))
}

// isOutput reports whether a file or folder is on disk, and none of it is in the tree.
func (p project) isOutput(name string) bool {
	return !p.has(name) && len(p.under(name)) == 0 && p.exists(name)
}

var scriptTest = plain.Pattern(`((^|/)(tests?|spec|__tests__)/.*|\.(test|spec))\.[cm]?[jt]sx?$`)

// testsOwnOutput reports whether a package's tests import its build output.
func (n nodePackages) testsOwnOutput(dir string) bool {
	script := testScript(n.manifests[dir])
	var imports []string
	for _, output := range outputFolders {
		if !n.isOutput(path.Join(dir, output)) {
			continue
		}
		if strings.Contains(script, output+"/") {
			return true
		}
		imports = append(imports, `["'](\.\./)+`+output+`["'/]`)
	}
	if len(n.entryOutputs(dir)) > 0 {
		itself := `\.\./?`
		if name := n.manifests[dir].Get("name").Str; name != "" {
			itself += "|" + regexp.QuoteMeta(name) + `(/[^"']*)?`
		}
		imports = append(imports, `(from |require\(|import\()["'](`+itself+`)["']`)
	}
	if len(imports) == 0 {
		return false
	}
	tests := slices.DeleteFunc(slices.Clone(n.under(dir)), func(file string) bool { return !scriptTest().MatchString(file) })
	return n.mentions(tests, regexp.MustCompile(strings.Join(imports, "|")))
}
