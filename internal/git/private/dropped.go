package private

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"rein/internal/git/provision"
	"rein/internal/text/plain"
)

var (
	word         = plain.Pattern(`\w[\w.-]*`)
	comment      = plain.Pattern(`(?m)(^|\s)#.*`)
	askedExtras  = plain.Pattern(`\w\[([\w ,.-]+)\]|extras\s*=\s*\[([^\]]*)\]`)
	mayNameTools = plain.Pattern(`(?i)\.(txt|in|ini)$|^noxfile\.py$|^environment.*\.ya?ml$`)
)

// droppedOfPython lists the packages that a manifest or lock file asked for, and that none mentions now, nor any list beside
// one. A package that is wrongly taken for dropped fails good work, so a mention in any form keeps it. It also lists the extras that are asked for.
func (c *Copy) droppedOfPython(m *manifests) (dropped, extras []string) {
	asked := pythonPackagesIn(m.before)
	if len(asked) == 0 {
		return nil, nil
	}
	texts, dirs := maps.Clone(m.now), map[string]bool{}
	for name := range m.before {
		dirs[path.Dir(name)] = true
	}
	for name, e := range c.tracked {
		if e.Mode.IsRegular() && dirs[path.Dir(name)] && !IsManifest(name) && mayNameTools().MatchString(path.Base(name)) {
			texts[name] = readText(c.about.Top, name)
		}
	}
	kept := pythonPackagesIn(m.now)
	kept["pytest"] = true // Whoever runs the tests installs it.
	for name, text := range texts {
		if isOfNode(name) || isLockFile(name) {
			continue
		}
		text = comment().ReplaceAllString(text, "")
		for _, mention := range word().FindAllString(text, -1) {
			kept[provision.NormalName(strings.TrimSuffix(mention, ".git"))] = true
		}
		for _, match := range askedExtras().FindAllStringSubmatch(text, -1) {
			extras = append(extras, word().FindAllString(provision.NormalName(match[1]+match[2]), -1)...)
		}
	}
	slices.Sort(extras)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(asked)), func(name string) bool { return kept[name] }), slices.Compact(extras)
}

// lockedName matches an entry of uv's, poetry's or pdm's lock file, which also names extras that nobody installs.
var lockedName = plain.Pattern(`(?m)^name = "[^"]+"`)

func pythonPackagesIn(manifests map[string]string) map[string]bool {
	names := map[string]bool{}
	for file, text := range manifests {
		if isOfNode(file) {
			continue
		}
		if isLockFile(file) && path.Base(file) != "Pipfile.lock" {
			text = strings.Join(lockedName().FindAllString(text, -1), "\n")
		}
		for requirement := range requirements(text) {
			names[provision.NormalName(requirementPattern().FindStringSubmatch(requirement)[1])] = true
		}
	}
	return names
}

func isOfNode(manifest string) bool {
	base := path.Base(manifest)
	return base == "package.json" || slices.Contains(nodeLockFiles, base)
}

// dropNodePackages plans to take out the packages that a package.json asked for, and that no manifest or lock file names now.
// Only a lock file tells whether another package needs one, so they stay unless that has changed too.
func (p *plan) dropNodePackages() {
	for file, text := range p.before {
		if path.Base(file) != "package.json" || len(p.locks) == 0 {
			continue
		}
		for name := range nodeDependencies(text, "devDependencies") {
			if p.nodeNames(name) {
				continue
			}
			// npm installs a workspace's packages in a folder above it.
			for dir := file; dir != "."; {
				dir = path.Dir(dir)
				p.remove = append(p.remove, path.Join(dir, "node_modules", name))
			}
		}
	}
}

// nodeNames reports whether a package is a key in one of Node's manifests or lock files, as any of their formats writes one.
func (m *manifests) nodeNames(name string) bool {
	key := regexp.MustCompile(`(?m)(^\s*/?|["']|node_modules/)` + regexp.QuoteMeta(name) + `(@|["']?\s*:)`)
	for file, text := range m.now {
		if isOfNode(file) && key.MatchString(text) {
			return true
		}
	}
	return false
}
