package provision

import (
	"context"
	"encoding/csv"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"rein/internal/sys/paths"
	"rein/internal/text/plain"
)

// Install is a package of the project of which an environment has a duplicate, as after `pip install .`.
// Importing it loads the code as it was then.
type Install struct {
	Project string // its folder in the copy
	Root    string // the folder in Project from which its source would be imported
	// Compiled is set if it has an extension, which its source lacks.
	Compiled bool
	// Local is set if it was installed from the project, and is not a release.
	Local bool
}

// CompiledInstalls lists the installs of the project that Environ cannot replace with the copy's source.
func CompiledInstalls(ctx context.Context, env []string, checkoutDir, copyDir string) []Install {
	r := repointerBetween(checkoutDir, copyDir)
	if !r.hasPython(checkoutDir) {
		return nil
	}
	installs := r.installsIn(r.sites(ctx, env, checkoutDir), checkoutDir)
	return slices.DeleteFunc(installs, func(i Install) bool { return !i.Compiled || !i.Local })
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
			if filepath.Ext(info) != ".dist-info" {
				continue
			}
			name, _, _ := strings.Cut(filepath.Base(info), "-")
			install := Install{Project: r.path(checkoutDir)}
			if origin := originOf(info); paths.IsFolder(origin) && paths.Within(r.To, r.path(origin)) {
				install.Project, install.Local = r.path(origin), true
			}
			if (install.Local || slices.Contains(names, NormalName(name))) && install.locate(Recorded(info)) {
				installs = append(installs, install)
			}
		}
	}
	return installs
}

// locate reports whether the project has the source of the installed files. An editable install has no such files.
func (i *Install) locate(files []string) bool {
	i.Compiled = slices.ContainsFunc(files, func(file string) bool { return path.Ext(file) == ".so" || path.Ext(file) == ".pyd" })
	for _, layout := range []string{"src", "python", "lib", "."} {
		i.Root = filepath.Join(i.Project, layout)
		hasSource := func(file string) bool {
			return path.Ext(file) == ".py" && filepath.IsLocal(file) && paths.Exists(filepath.Join(i.Root, file))
		}
		if slices.ContainsFunc(files, hasSource) {
			return true
		}
	}
	return false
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
	reader := csv.NewReader(strings.NewReader(string(ReadSmall(filepath.Join(info, "RECORD")))))
	reader.FieldsPerRecord, reader.LazyQuotes = -1, true
	rows, _ := reader.ReadAll()
	for _, row := range rows {
		files = append(files, row[0])
	}
	return files
}
