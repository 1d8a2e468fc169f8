package private

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/git/provision"
	"rein/internal/sys/paths"
	"rein/internal/text/plain"
)

var (
	// A requirement is a name with optional extras, and then nothing or the start of a constraint.
	requirementPattern = plain.Pattern(`^\s*([A-Za-z0-9][\w.-]*)\s*(?:\[([^\]]*)\])?\s*(?:$|[<>=!~;@(#\\])`)
	quotedPattern      = plain.Pattern(`"([^"]*)"|'([^']*)'`)
	extraPattern       = plain.Pattern(`extra\s*==\s*["']([^"']+)`)
)

// requirements returns the pieces of a manifest that read as requirements. They may be
// lines, values or quoted strings, which covers every format and also setup.py.
func requirements(manifest string) map[string]bool {
	found := map[string]bool{}
	for line := range strings.Lines(manifest) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") {
			continue
		}
		pieces := []string{line}
		if key, value, _ := strings.Cut(line, "="); strings.Contains(key, "_require") {
			pieces = append(pieces, value)
		}
		for _, match := range quotedPattern().FindAllStringSubmatch(line, -1) {
			pieces = append(pieces, match[1]+match[2])
		}
		for _, piece := range pieces {
			if requirementPattern().MatchString(piece) {
				found[piece] = true
			}
		}
	}
	return found
}

// addPythonPackages plans the changes to the Python environment at prefix, if that is one.
func (p *plan) addPythonPackages(prefix string) {
	for _, site := range provision.SitePackages(filepath.Join(p.top, prefix)) {
		name, _ := paths.Inside(p.top, site)
		w := pythonWalk{plan: p, prefix: prefix, site: filepath.ToSlash(name), seen: map[string]bool{}}
		w.own = w.distributions(p.top)
		for _, source := range p.sources {
			w.others = append(w.others, w.distributions(source))
		}
		w.addDeclared()
	}
}

// distribution is an installed Python package.
type distribution struct {
	source, info string // info is its dist-info folder, from the top
	version      string
}

type pythonWalk struct {
	*plan
	prefix, site string
	own          map[string]distribution
	others       []map[string]distribution // for each source
	seen         map[string]bool
}

func (w pythonWalk) distributions(source string) map[string]distribution {
	found := map[string]distribution{}
	entries, _ := os.ReadDir(filepath.Join(source, w.site))
	for _, e := range entries {
		if name, version, ok := provision.Distribution(e.Name()); ok {
			found[name] = distribution{source, path.Join(w.site, e.Name()), version}
		}
	}
	return found
}

func (w pythonWalk) addDeclared() {
	for name, text := range w.now {
		if isLockFile(name) || path.Base(name) == "package.json" {
			continue
		}
		old, changed := w.before[name]
		before := requirements(old)
		for requirement := range requirements(text) {
			if changed && !before[requirement] {
				w.require(requirement, asInstalled)
			} else {
				w.require(requirement, ifMissing)
			}
		}
	}
	for _, others := range w.others {
		for name := range others {
			w.require(name, ifPinned)
		}
	}
}

// require plans the package that a requirement names, and those that it needs.
func (w pythonWalk) require(requirement string, n need) {
	match := requirementPattern().FindStringSubmatch(requirement)
	if match == nil {
		return
	}
	name, extras := provision.NormalName(match[1]), strings.Split(provision.NormalName(strings.ReplaceAll(match[2], " ", "")), ",")
	d, brought := w.choose(name, n)
	key := name + "[" + match[2]
	if d.info == "" || w.seen[key] || !brought && n != asInstalled {
		return
	}
	w.seen[key] = true
	// A package that stays has what it needs, unless it is now asked for with an extra.
	n = ifMissing
	if brought {
		w.bring(name, d)
		n = asInstalled
	}
	for line := range strings.Lines(readText(d.source, d.info, "METADATA")) {
		needed, ok := strings.CutPrefix(strings.TrimSpace(line), "Requires-Dist:")
		extra := extraPattern().FindStringSubmatch(needed)
		if ok && (extra == nil || slices.Contains(extras, provision.NormalName(extra[1]))) {
			w.require(needed, n)
		}
	}
}

func (w pythonWalk) choose(name string, n need) (d distribution, brought bool) {
	own, has := w.own[name]
	for _, others := range w.others {
		other, found := others[name]
		if !found || other.version == own.version {
			continue
		}
		if n == asInstalled || n == ifMissing && !has || w.pins(strings.ReplaceAll(name, "-", "[-_.]"), other.version) {
			return other, true
		}
	}
	return own, false
}

// bring never overwrites a file of another package, whatever the new one's RECORD claims.
func (w pythonWalk) bring(name string, d distribution) {
	w.packages[d.info] = name + "==" + d.version
	var replaced map[string]bool
	if own, has := w.own[name]; has {
		replaced = w.recorded(own)
		w.remove = append(slices.AppendSeq(w.remove, maps.Keys(replaced)), own.info)
	}
	for file := range w.recorded(d) {
		if replaced[file] || !paths.Exists(filepath.Join(w.top, file)) {
			w.add[file] = d.source
		}
	}
	// Only one version may be among those that were brought before.
	if earlier, found := w.others[1][name]; found && earlier.info != d.info {
		os.RemoveAll(filepath.Join(earlier.source, earlier.info))
	}
}

// recorded returns the files in the environment that a package's RECORD lists.
func (w pythonWalk) recorded(d distribution) map[string]bool {
	files := map[string]bool{}
	for _, file := range provision.Recorded(filepath.Join(d.source, d.info)) {
		name := path.Join(w.site, file)
		if strings.HasPrefix(name, w.prefix+"/") && !paths.IsFolder(filepath.Join(d.source, name)) {
			files[name] = true
		}
	}
	return files
}
