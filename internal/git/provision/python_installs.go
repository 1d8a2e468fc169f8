package provision

import (
	"context"
	"encoding/csv"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"rein/internal/sys/paths"
	"rein/internal/text/plain"
)

// Install is a package of the project of which an environment has files of its own, as after `pip install .`.
// Importing those loads the code as it was then. Its paths are absolute.
type Install struct {
	Project string   // its folder in the copy
	Root    string   // the folder from which its source would be imported; none for an editable install with an extension
	Files   []string // the installed modules and packages
	Local   bool     // it was installed from the project's folder, and is not a release
	// Replaced is set if Environ puts Root on PYTHONPATH, which it does where that loses no file and shadows no other package.
	Replaced bool
}

// Installs lists those that a command in the copy may import.
func Installs(ctx context.Context, env []string, checkoutDir, copyDir string) []Install {
	r := repointerBetween(checkoutDir, copyDir)
	if !r.hasPython(checkoutDir) {
		return nil
	}
	return r.installsIn(r.sites(ctx, env, checkoutDir), checkoutDir)
}

var (
	declaredName   = plain.Pattern(`(?m)(?:^|[(,])\s*name\s*=\s*["']?([\w.-]+)`)
	nameSeparators = plain.Pattern(`[-_.]+`)
)

// NormalName spells a Python package's name as PEP 503 does.
func NormalName(name string) string {
	return nameSeparators().ReplaceAllString(strings.ToLower(name), "-")
}

// installsIn finds what was installed from the checkout, and any release of the project in checkoutDir, which
// another package may have brought in.
func (r *repointer) installsIn(sites []string, checkoutDir string) (installs []Install) {
	var names []string
	for _, manifest := range []string{"pyproject.toml", "setup.cfg", "setup.py"} {
		for _, match := range declaredName().FindAllSubmatch(ReadSmall(filepath.Join(checkoutDir, manifest)), -1) {
			names = append(names, NormalName(string(match[1])))
		}
	}
	for _, site := range sites {
		for _, info := range paths.Entries(site) {
			name, _, isPackage := Distribution(filepath.Base(info))
			if !isPackage {
				continue
			}
			install, isOwn := Install{Project: r.path(checkoutDir)}, slices.Contains(names, name)
			if origin := originOf(info); origin != "" && paths.Within(r.To, r.path(origin)) {
				if install.Local = true; paths.IsFolder(r.path(origin)) { // It may also be a wheel.
					install.Project, isOwn = r.path(origin), true
				}
			}
			if isOwn && install.describe(info, r.path(checkoutDir)) {
				installs = append(installs, install)
			}
		}
	}
	return installs
}

// describe fills in the install from its dist-info folder. It reports false for one that only points to the source.
func (i *Install) describe(info, workDir string) bool {
	files := slices.DeleteFunc(Recorded(info), func(file string) bool {
		return !filepath.IsLocal(file) || strings.Contains(file, ".dist-info/") || strings.Contains(file, "__pycache__/")
	})
	i.Root = sourceRoot(i.Project, files)
	if i.Root == "" {
		files = slices.DeleteFunc(files, func(file string) bool { return path.Ext(file) != ".so" && path.Ext(file) != ".pyd" })
	}
	tops := map[string]bool{}
	for _, file := range files {
		top, _, _ := strings.Cut(file, "/")
		tops[top] = true
	}
	for _, top := range slices.Sorted(maps.Keys(tops)) {
		i.Files = append(i.Files, filepath.Join(filepath.Dir(info), top))
	}
	isLost := func(file string) bool { return !paths.Exists(filepath.Join(i.Root, file)) }
	shadows := func(entry string) bool {
		return !tops[filepath.Base(entry)] && (filepath.Ext(entry) == ".py" || paths.Exists(filepath.Join(entry, "__init__.py")))
	}
	i.Replaced = i.Root != "" && !slices.ContainsFunc(files, isLost) && (i.Root == workDir || !slices.ContainsFunc(paths.Entries(i.Root), shadows))
	return len(files) > 0
}

// sourceRoot returns the project's folder, or one in it, that has the source of an installed module, or else "".
func sourceRoot(project string, files []string) string {
	for _, root := range append([]string{filepath.Join(project, "src"), project}, paths.Entries(project)...) {
		if slices.ContainsFunc(files, func(file string) bool { return path.Ext(file) == ".py" && paths.Exists(filepath.Join(root, file)) }) {
			return root
		}
	}
	return ""
}

// originOf returns the path from which the package with this dist-info folder was installed, or "".
func originOf(info string) string {
	address, err := url.Parse(gjson.GetBytes(ReadSmall(filepath.Join(info, "direct_url.json")), "url").String())
	if err != nil || address.Scheme != "file" {
		return ""
	}
	return address.Path
}

// Recorded lists the files of the package with this dist-info folder, from the folder above it.
func Recorded(info string) (files []string) {
	reader := csv.NewReader(strings.NewReader(plain.WithoutBOM(string(ReadSmall(filepath.Join(info, "RECORD"))))))
	reader.FieldsPerRecord, reader.LazyQuotes = -1, true
	rows, _ := reader.ReadAll()
	for _, row := range rows {
		files = append(files, row[0])
	}
	return files
}
