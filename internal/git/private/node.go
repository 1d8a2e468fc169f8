package private

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"rein/internal/sys/paths"
)

// nodeStateFiles tell pnpm and yarn, when they run a script, that the lock file has been installed.
var nodeStateFiles = []string{
	"node_modules/.modules.yaml", "node_modules/.pnpm/lock.yaml", "node_modules/.pnpm-workspace-state.json",
	"node_modules/.pnpm-workspace-state-v1.json", "node_modules/.package-lock.json", "node_modules/.yarn-integrity",
	"node_modules/.yarn-state.yml", ".yarn/install-state.gz",
}

func (p *plan) addNodePackages() {
	w := nodeWalk{p, map[string]need{}}
	for _, name := range slices.Sorted(maps.Keys(p.now)) {
		old, changed := p.before[name]
		if path.Base(name) != "package.json" || !changed && len(p.locks) == 0 {
			continue
		}
		before := nodeDependencies(old, "devDependencies")
		for dependency, versions := range nodeDependencies(p.now[name], "devDependencies") {
			if changed && before[dependency] != versions {
				w.require(path.Dir(name), dependency, asInstalled)
			} else {
				w.require(path.Dir(name), dependency, ifMissing)
			}
		}
	}
	for name, source := range maps.Clone(p.add) {
		project, _, _ := strings.Cut(name, "node_modules/")
		for _, file := range nodeStateFiles {
			if p.add[project+file] != p.sources[0] && paths.Exists(filepath.Join(source, project+file)) {
				p.add[project+file] = source
			}
		}
	}
}

// nodeDependencies returns the range of versions of each package that a package.json needs.
func nodeDependencies(manifest string, more ...string) map[string]string {
	found := map[string]string{}
	for _, field := range append(more, "peerDependencies", "optionalDependencies", "dependencies") {
		for name, versions := range gjson.Get(manifest, field).Map() {
			if filepath.IsLocal(name) && path.Clean(name) == name {
				found[name] = versions.String()
			}
		}
	}
	return found
}

// nodeWalk follows dependencies as Node resolves them.
type nodeWalk struct {
	*plan
	seen map[string]need
}

// installed is what one folder has at a place in node_modules.
type installed struct {
	source   string
	link     string // where it leads, if it is a link: a name from the top, or an absolute path outside
	manifest string
}

func (i installed) version() string { return gjson.Get(i.manifest, "version").String() }

func (w nodeWalk) installedAt(source, place string) (i installed, found bool) {
	target, err := os.Readlink(filepath.Join(source, place))
	if err != nil {
		i = installed{source: source, manifest: readText(source, place, "package.json")}
		return i, i.manifest != ""
	}
	i = installed{source: source, link: paths.From(filepath.Join(source, path.Dir(place)), target)}
	for _, top := range []string{source, w.top} {
		if name, ok := paths.Inside(top, i.link); ok {
			i.link = filepath.ToSlash(name)
			break
		}
	}
	i.manifest = readText(paths.From(source, i.link), "package.json")
	return i, true
}

// require visits the package that a file in dir would get by this name.
func (w nodeWalk) require(dir, name string, n need) {
	for ; ; dir = path.Dir(dir) {
		place := path.Join(dir, "node_modules", name)
		if path.Base(dir) != "node_modules" && w.visit(place, name, n) || dir == "." {
			return
		}
	}
}

// visit plans the package at a place and those that it needs. It reports whether there is one.
func (w nodeWalk) visit(place, name string, n need) bool {
	own, has := w.installedAt(w.top, place)
	chosen, brought := own, false
	for _, source := range w.sources {
		other, found := w.installedAt(source, place)
		if !found || has && other.link == own.link && (own.link != "" || other.version() == own.version()) {
			continue
		}
		if n == asInstalled || n == ifMissing && !has || w.pins(regexp.QuoteMeta(name), other.version()) {
			chosen, brought = other, true
			break
		}
	}
	if before, seen := w.seen[place]; seen && before >= n || !has && !brought {
		return has || brought
	}
	w.seen[place], n = n, ifPinned
	if brought {
		w.bring(place, name, chosen, has)
		n = asInstalled
	}
	switch {
	case n == ifPinned && len(w.locks) == 0:
	case chosen.link == "":
		for dependency := range nodeDependencies(chosen.manifest) {
			w.require(place, dependency, n)
		}
	case strings.Contains(chosen.link, "node_modules/") && filepath.IsLocal(chosen.link): // pnpm's store
		w.visit(chosen.link, name, n)
	}
	return true
}

func (w nodeWalk) bring(place, name string, i installed, replaces bool) {
	w.add[place] = i.source
	if i.link == "" || !strings.Contains(i.link, "node_modules/") {
		w.packages[place] = strings.TrimSuffix(name+"@"+i.version(), "@")
	}
	modules := strings.TrimSuffix(place, name)
	var links []string
	bin := gjson.Get(i.manifest, "bin")
	for program := range bin.Map() {
		links = append(links, modules+".bin/"+path.Base(program))
	}
	if bin.Type == gjson.String {
		links = append(links, modules+".bin/"+path.Base(name))
	}
	if store, _, isPnpm := strings.Cut(place, "/.pnpm/"); isPnpm && i.link == "" {
		links = append(links, store+"/.pnpm/node_modules/"+name)
	}
	// A new package does not take over a program that is there, such as the test runner.
	for _, link := range links {
		free := replaces || !paths.Exists(filepath.Join(w.top, link))
		if free && path.Clean(link) == link && paths.Exists(filepath.Join(i.source, link)) {
			w.add[link] = i.source
		}
	}
}
