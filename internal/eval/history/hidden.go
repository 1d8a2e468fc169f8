package history

import (
	"cmp"
	"context"
	"encoding/xml"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"
	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"rein/internal/git"
	"rein/internal/git/provision"
	"rein/internal/suite/testcode"
	"rein/internal/sys/environ"
	"rein/internal/sys/paths"
	"rein/internal/sys/sandbox"
)

// laterHistory lists the folders on this machine that git knows to have the repository's files or objects.
func (r *Repository) laterHistory(ctx context.Context) ([]string, error) {
	g := r.top.Git()
	folders := append(r.top.GitFolders(), r.top.Dir)
	for _, source := range []struct {
		before string // what comes before a folder on its line
		args   []string
	}{
		{"worktree ", []string{"worktree", "list", "--porcelain"}},
		{"alternate: ", []string{"count-objects", "--verbose"}},
		{"url ", []string{"config", "--get-regexp", `^remote\..*url$`}},
	} {
		listed, err := g.Line(ctx, source.args...)
		if err != nil && !git.SaidNo(err) {
			return nil, err
		}
		for line := range strings.SplitSeq(listed, "\n") {
			if _, place, found := strings.Cut(line, source.before); found && place != "" {
				folders = append(folders, repositoryAt(paths.From(r.top.Dir, strings.TrimPrefix(place, "file://")))...)
			}
		}
	}
	slices.Sort(folders)
	return slices.DeleteFunc(slices.Compact(folders), func(folder string) bool { return !paths.IsFolder(folder) }), nil
}

// repositoryAt lists the folders that a path may stand for. Git takes NAME for NAME.git, and a path into a
// checkout's git folder leaves out the files beside that.
func repositoryAt(path string) []string {
	checkout, _, _ := strings.Cut(filepath.ToSlash(path)+"/", "/.git/")
	return []string{filepath.Clean(checkout), filepath.Clean(path) + ".git"}
}

// packages are those that a project itself provides, of which a later release may be installed.
type packages struct {
	sources map[string]string // by the end of the path at which each would be installed, such as node_modules/NAME
	cached  []string          // globs of their releases in package managers' caches
}

func packagesIn(top string, files []string) packages {
	own := packages{sources: map[string]string{}}
	for _, name := range files {
		if !testcode.IsManifest(name) || (testcode.Classifier{}).IsTest(name, false) {
			continue
		}
		dir, manifest := path.Dir(name), provision.ReadSmall(filepath.Join(top, name))
		switch path.Base(name) {
		case "package.json":
			if name := gjson.GetBytes(manifest, "name").String(); name != "" {
				own.sources["node_modules/"+name] = dir
			}
		case "pyproject.toml", "setup.py", "setup.cfg":
			own.addPython(top, dir)
		case "go.mod":
			if escaped, err := module.EscapePath(modfile.ModulePath(manifest)); err == nil {
				own.cached = append(own.cached, escaped+"@*", "cache/download/"+escaped+"/@v")
			}
		case "Cargo.toml":
			var crate struct{ Package struct{ Name string } }
			if toml.Unmarshal(manifest, &crate) == nil && crate.Package.Name != "" {
				own.cached = append(own.cached, "{src,cache}/*/"+paths.QuoteGlob(crate.Package.Name)+"-[0-9]*.*")
			}
		case "pom.xml":
			own.addMaven(manifest)
		}
	}
	return own
}

func (own *packages) addPython(top, dir string) {
	for _, root := range []string{dir, path.Join(dir, "src"), path.Join(dir, "lib")} {
		for _, entry := range paths.Entries(top, root) {
			if name := filepath.Base(entry); path.Ext(name) == ".py" || paths.Exists(filepath.Join(entry, "__init__.py")) {
				own.sources["site-packages/"+name] = path.Join(root, name)
			}
		}
	}
}

func (own *packages) addMaven(manifest []byte) {
	var pom struct {
		Group     string `xml:"groupId"`
		Inherited string `xml:"parent>groupId"`
		Artifact  string `xml:"artifactId"`
	}
	if xml.Unmarshal(manifest, &pom) == nil && pom.Artifact != "" {
		group := strings.ReplaceAll(cmp.Or(pom.Group, pom.Inherited), ".", "/")
		own.cached = append(own.cached, paths.QuoteGlob(path.Join(group, pom.Artifact))+"/*/*.jar")
	}
}

// sourceOf reports whether a path is where one of the packages is installed, and gives that one's place in the project.
func (own packages) sourceOf(installed string) (source string, found bool) {
	for _, folder := range []string{"node_modules/", "site-packages/"} {
		if i := strings.LastIndex(installed, folder); i >= 0 && !found {
			source, found = own.sources[installed[i:]]
		}
	}
	return source, found
}

// installedOutside lists the releases and builds of the packages that lie outside the checkout.
func (own packages) installedOutside(ctx context.Context, env []string, checkout string) (found []string) {
	for _, site := range provision.OutsideSites(ctx, env, checkout) {
		for _, entry := range paths.Entries(site) {
			if _, isOwn := own.sources["site-packages/"+filepath.Base(entry)]; isOwn {
				found = append(found, entry)
			}
		}
	}
	for _, cache := range sandbox.BuildCaches(env)[1:] { // The first is the temporary folder.
		for _, glob := range own.cached {
			matches, _ := doublestar.Glob(os.DirFS(cache), glob) // A name that makes no glob names no release.
			for _, match := range matches {
				found = append(found, filepath.Join(cache, match))
			}
		}
	}
	if target := environ.Get(env, "CARGO_TARGET_DIR"); filepath.IsAbs(target) {
		found = append(found, target)
	}
	return found
}
