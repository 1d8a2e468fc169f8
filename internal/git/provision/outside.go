package provision

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"rein/internal/sys/environ"
	"rein/internal/sys/paths"
	"rein/internal/text/plain"
	"rein/internal/text/textfile"
)

// pathManifests are the files in which a project may name a folder beside it.
var pathManifests = []string{
	"go.mod", "go.work", "Cargo.toml", "package.json", "pnpm-workspace.yaml", "tsconfig.json", "pyproject.toml",
	"requirements.txt", "requirements-dev.txt", "pom.xml", "settings.gradle", "settings.gradle.kts", "CMakeLists.txt",
	"Gemfile", "composer.json",
}

var upwardPath = plain.Pattern(`(?:\.\./)+[\w@+-][\w.@+/-]*`)

// neighbours returns the files and folders outside a checkout that its manifests reach
// by a relative path, each relative to top, such as "../lib".
func neighbours(top string, visible []string) []string {
	found := map[string]bool{}
	for _, name := range visible {
		if !slices.Contains(pathManifests, path.Base(name)) {
			continue
		}
		for _, reference := range upwardPath().FindAllString(string(ReadSmall(filepath.Join(top, name))), -1) {
			if way := neighbourOn(top, path.Join(path.Dir(name), reference)); way != "" {
				found[way] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// neighbourOn shortens a path that is relative to top, so that it ends at its first file or folder
// that is neither in top nor above it.
func neighbourOn(top, way string) string {
	parts := strings.Split(way, "/")
	for i := range parts {
		start := path.Join(parts[:i+1]...)
		switch place := filepath.Join(top, start); {
		case paths.Within(top, place) || !paths.Exists(place):
			return ""
		case !paths.Within(place, top):
			return start
		}
	}
	return ""
}

// Climb returns the most levels that any of the relative paths goes up.
func Climb(ways ...string) (levels int) {
	for _, way := range ways {
		levels = max(levels, strings.Count(way, "../"))
	}
	return levels
}

// LinkNeighbours makes links so that each relative path reaches the same place from the copy as from the checkout.
func (c Copier) LinkNeighbours(ways []string) error {
	for _, way := range ways {
		link, target := filepath.Join(c.To, way), paths.Resolve(filepath.Join(c.From, way))
		if _, err := os.Readlink(link); err == nil && paths.Resolve(link) != target {
			os.Remove(link)
		}
		err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(target, link))
		if err != nil && !paths.Exists(link) {
			return fmt.Errorf("linking to %s beside %s: %w", target, c.To, err)
		}
	}
	return nil
}

// withGoWork names a stand-in for a go.work that lies outside the checkout. The
// stand-in uses the copy's modules in place of the checkout's.
func (r *repointer) withGoWork(env []string, checkoutDir string) []string {
	original := environ.Get(env, "GOWORK")
	for dir := checkoutDir; original == "" && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if paths.Exists(filepath.Join(dir, "go.work")) {
			original = filepath.Join(dir, "go.work")
		}
	}
	if !filepath.IsAbs(original) || paths.Within(r.From, original) || paths.Within(r.To, original) {
		return env
	}
	content := r.goWork(original)
	standIn := filepath.Join(SideFolder(r.To), "go.work")
	if content == nil {
		return env
	}
	if !slices.Equal(ReadSmall(standIn), content) {
		// If this fails, go says that the stand-in is missing, which is better than building the checkout.
		_ = textfile.Replace(standIn+".sum", ReadSmall(original+".sum"))
		_ = textfile.Replace(standIn, content)
	}
	return set(env, "GOWORK", standIn)
}

// goWork returns nil for a file that cannot be read or that uses nothing of the checkout.
func (r *repointer) goWork(file string) []byte {
	work, err := modfile.ParseWork(file, ReadSmall(file), nil)
	if err != nil {
		return nil
	}
	usesCopy := false
	move := func(line *modfile.Line, dir string) {
		moved := r.path(filepath.Clean(paths.From(filepath.Dir(file), dir)))
		line.Token[len(line.Token)-1] = modfile.AutoQuote(moved)
		usesCopy = usesCopy || paths.Within(r.To, moved)
	}
	for _, use := range work.Use {
		move(use.Syntax, use.Path)
	}
	for _, replace := range work.Replace {
		if replace.New.Version == "" {
			move(replace.Syntax, replace.New.Path)
		}
	}
	if !usesCopy {
		return nil
	}
	return modfile.Format(work.Syntax)
}
