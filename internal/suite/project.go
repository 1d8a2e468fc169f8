package suite

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rein/internal/sys/paths"
	"rein/internal/text/plain"
	"rein/internal/text/textfile"
)

// project is a tree in which suites are looked for. Its paths are slash-separated, and its root is ".".
type project struct {
	dir   string
	env   []string
	files []string // sorted
}

// has reports whether the tree has the file.
func (p project) has(elem ...string) bool {
	_, found := slices.BinarySearch(p.files, path.Join(elem...))
	return found
}

// under lists the tree's files in dir, at any depth.
func (p project) under(dir string) []string {
	if dir == "." {
		return p.files
	}
	from, _ := slices.BinarySearch(p.files, dir+"/")
	to, _ := slices.BinarySearch(p.files, dir+"0") // the character after the slash
	return p.files[from:to]
}

// matching lists the tree's files in dir whose paths from it match one of the patterns.
func (p project) matching(dir string, patterns ...string) []string {
	var found []string
	for _, file := range p.under(dir) {
		matches := func(pattern string) bool {
			matched, _ := path.Match(pattern, strings.TrimPrefix(file, dir+"/"))
			return matched
		}
		if slices.ContainsFunc(patterns, matches) {
			found = append(found, file)
		}
	}
	return found
}

// onDisk is the full path of something in the work folder, which may be ignored.
func (p project) onDisk(elem ...string) string {
	return filepath.Join(p.dir, filepath.FromSlash(path.Join(elem...)))
}

func (p project) exists(elem ...string) bool { return paths.Exists(p.onDisk(elem...)) }

func (p project) installed(program string) bool { return lookPath(p.env, program) != "" }

// read returns a file's text, or "".
func (p project) read(elem ...string) string {
	file, err := textfile.Read(p.onDisk(elem...))
	if err != nil {
		return ""
	}
	return file.Text
}

// mentions reports whether one of the files matches.
func (p project) mentions(files []string, pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(files, func(file string) bool { return pattern.MatchString(p.read(file)) })
}

// foldersWith lists the project's own folders that have one of the files, each before those inside it.
func (p project) foldersWith(names ...string) []string {
	var dirs []string
	for _, file := range p.files {
		if slices.Contains(names, path.Base(file)) && !isAside(file) {
			dirs = append(dirs, path.Dir(file))
		}
	}
	slices.SortFunc(dirs, func(a, b string) int { return strings.Compare(withoutDot(a), withoutDot(b)) })
	return slices.Compact(dirs)
}

var (
	asideFolders = plain.Pattern(`(?i)^([._].*|examples?|samples?|demos?|docs?|templates?|(test[-_]?)?fixtures?|` +
		`test[-_]?data|third[-_]?party|3rdparty|vendor|vendored|node_modules|bench|benches|benchmarks?|fuzz)$`)
	testFolders = plain.Pattern(`^(tests?|spec|e2e|it)$`)
)

// isAside reports whether a manifest is that of a sample, of someone else's code, or of a test's input.
func isAside(manifest string) bool {
	if inAsideFolder(manifest) {
		return true
	}
	// A test folder may be a project itself. Those inside it are what its tests work on,
	// except in Go, which keeps such things in testdata.
	above := strings.Split(path.Dir(path.Dir(manifest)), "/")
	return path.Base(manifest) != "go.mod" && slices.ContainsFunc(above, testFolders().MatchString)
}

func inAsideFolder(file string) bool {
	return slices.ContainsFunc(strings.Split(withoutDot(path.Dir(file)), "/"), asideFolders().MatchString)
}

// outermost drops the folders that lie in another of them.
func outermost(dirs []string) []string {
	var kept []string
	for _, dir := range dirs {
		if !slices.ContainsFunc(kept, func(outer string) bool { return contains(outer, dir) }) {
			kept = append(kept, dir)
		}
	}
	return kept
}

func contains(outer, dir string) bool {
	return outer == "." || outer == dir || strings.HasPrefix(dir, outer+"/")
}

// upwards lists dir and the folders above it, as far as the root.
func upwards(dir string) []string {
	dirs := []string{dir}
	for dir != "." {
		dir = path.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}
