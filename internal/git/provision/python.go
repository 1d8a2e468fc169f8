package provision

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"rein/internal/sys/environ"
	"rein/internal/sys/paths"
	"rein/internal/sys/proc"
	"rein/internal/text/plain"
)

// withPython makes a Python environment that lies outside the checkout import the
// copy. Such an environment is shared and cannot be re-pointed, so the counterparts of
// its editable installs go first on PYTHONPATH. So does the source of each Install
// that it can replace.
func (r *repointer) withPython(ctx context.Context, env []string, checkoutDir string) []string {
	if !r.hasPython(checkoutDir) {
		return env
	}
	var first []string
	sites := r.sites(ctx, env, checkoutDir)
	for _, install := range r.installsIn(sites, checkoutDir) {
		if install.Replaced && !slices.Contains(first, install.Root) {
			first = append(first, install.Root)
		}
	}
	for _, site := range r.outside(sites) {
		for _, root := range importRoots(site) {
			if counterpart := r.path(root); counterpart != root && !slices.Contains(first, counterpart) {
				first = append(first, counterpart)
			}
		}
	}
	return r.withOverlay(ctx, ImportFirst(env, first), checkoutDir)
}

// ImportFirst puts folders at the start of PYTHONPATH.
func ImportFirst(env, first []string) []string {
	if len(first) == 0 {
		return env
	}
	rest := slices.DeleteFunc(filepath.SplitList(environ.Get(env, "PYTHONPATH")), func(dir string) bool {
		return slices.Contains(first, dir)
	})
	return set(env, "PYTHONPATH", strings.Join(slices.Concat(first, rest), string(os.PathListSeparator)))
}

// hasPython looks for a Python project near the top of the checkout, so that no other project waits for an interpreter.
func (r *repointer) hasPython(checkoutDir string) bool {
	return cached("python in "+checkoutDir, func() []string {
		return slices.Concat(pythonFiles(checkoutDir, 3), pythonFiles(r.From, 1))
	}) != nil
}

func pythonFiles(dir string, depth int) []string {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		name := e.Name()
		if name == "pyproject.toml" || name == "setup.cfg" || filepath.Ext(name) == ".py" {
			return []string{name}
		}
		if e.IsDir() && depth > 1 && name[0] != '.' && !slices.Contains(dependencyFolders, name) {
			if found := pythonFiles(filepath.Join(dir, name), depth-1); found != nil {
				return found
			}
		}
	}
	return nil
}

// OutsideSites returns the site-packages folders, outside a checkout, of each Python that a command there may run.
func OutsideSites(ctx context.Context, env []string, top string) []string {
	r := Copier{From: top, To: top}.repointer()
	if !r.hasPython(top) {
		return nil
	}
	return r.outside(r.sites(ctx, env, top))
}

func (r *repointer) outside(sites []string) []string {
	return slices.DeleteFunc(slices.Clone(sites), func(site string) bool { return paths.Holds(r.To, site) })
}

// sites returns the site-packages folders of each Python that a command may run.
func (r *repointer) sites(ctx context.Context, env []string, checkoutDir string) []string {
	prefixes := []string{
		environ.Get(env, "VIRTUAL_ENV"), environ.Get(env, "CONDA_PREFIX"), environ.Get(env, "UV_PROJECT_ENVIRONMENT"),
		r.outsideEnvironment(ctx, env, checkoutDir),
	}
	// These may be links that git tracks.
	for _, dir := range append(paths.Entries(r.To), r.To, r.path(checkoutDir)) {
		prefixes = append(prefixes, filepath.Join(dir, ".venv"), filepath.Join(dir, "venv"))
	}
	var sites []string
	for _, prefix := range prefixes {
		if filepath.IsAbs(prefix) {
			sites = append(sites, SitePackages(prefix)...)
		}
	}
	const script = "import json, site; print(json.dumps(site.getsitepackages() + [site.getusersitepackages()]))"
	outside := r.outsidePath(env)
	for _, python := range []string{"python3", "python"} {
		// With -S it runs no code from site-packages, and with -I none from the checkout.
		answer := ask(ctx, outside, checkoutDir, python, "-I", "-S", "-c", script)
		var found []string
		if json.Unmarshal([]byte(answer), &found) == nil {
			sites = append(sites, found...)
		}
	}
	for _, dir := range filepath.SplitList(environ.Get(outside, "PATH")) {
		if paths.Exists(filepath.Join(dir, "..", "pyvenv.cfg")) {
			sites = append(sites, SitePackages(filepath.Dir(dir))...)
		}
	}
	slices.Sort(sites)
	return slices.Compact(sites)
}

// outsidePath drops the project's own folders from PATH, since an agent may have written the programs in them.
func (r *repointer) outsidePath(env []string) []string {
	dirs := slices.DeleteFunc(filepath.SplitList(environ.Get(env, "PATH")), func(dir string) bool {
		return !filepath.IsAbs(dir) || paths.Within(r.To, dir) || paths.Within(r.From, dir)
	})
	return set(env, "PATH", strings.Join(dirs, string(os.PathListSeparator)))
}

// SitePackages returns the folders in which the Python environment at prefix keeps its packages.
func SitePackages(prefix string) (sites []string) {
	versions, _ := os.ReadDir(filepath.Join(prefix, "lib"))
	for _, version := range versions {
		site := filepath.Join(prefix, "lib", version.Name(), "site-packages")
		if version.IsDir() && paths.IsFolder(site) {
			sites = append(sites, site)
		}
	}
	if site := filepath.Join(prefix, "Lib", "site-packages"); paths.IsFolder(site) {
		sites = append(sites, site)
	}
	return sites
}

// Distribution reads the name of a dist-info folder. It gives the package's name in its normal form.
func Distribution(folder string) (name, version string, ok bool) {
	stem, ok := strings.CutSuffix(folder, ".dist-info")
	if !ok {
		return "", "", false
	}
	name, version, _ = strings.Cut(stem, "-")
	return NormalName(name), version, true
}

// Packages lists what the environment at prefix itself holds, each as NAME==VERSION.
func Packages(prefix string) (packages []string) {
	for _, site := range SitePackages(prefix) {
		for _, entry := range paths.Entries(site) {
			if name, version, isPackage := Distribution(filepath.Base(entry)); isPackage {
				packages = append(packages, name+"=="+version)
			}
		}
	}
	return packages
}

// finderMapping matches a module and its path in the finders that setuptools and hatchling write.
var finderMapping = plain.Pattern(`['"]([\w.]+)['"][:,] ['"](/[^'"]+)['"]`)

// importRoots returns the folders from which the editable installs in site are imported.
func importRoots(site string) (roots []string) {
	entries, _ := os.ReadDir(site)
	for _, e := range entries {
		if !holdsPaths("site-packages/" + e.Name()) {
			continue
		}
		text := string(ReadSmall(filepath.Join(site, e.Name())))
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); filepath.IsAbs(line) {
				roots = append(roots, line)
			}
		}
		for _, match := range finderMapping().FindAllStringSubmatch(text, -1) {
			module := strings.TrimSuffix(strings.TrimSuffix(match[2], ".py"), "/__init__")
			if root, ok := strings.CutSuffix(module, "/"+strings.ReplaceAll(match[1], ".", "/")); ok {
				roots = append(roots, root)
			}
		}
	}
	return roots
}

// ask returns what a program prints, or "" if it fails. It runs once for each folder, PATH and home.
func ask(ctx context.Context, env []string, dir string, argv ...string) string {
	key := strings.Join(append([]string{dir, environ.Get(env, "PATH"), environ.Get(env, "HOME")}, argv...), "\x00")
	return cached(key, func() []string {
		// The answer is kept for other callers, so this one's deadline must not spoil it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
		defer cancel()
		var out strings.Builder
		if code, err := proc.Run(ctx, proc.Command{Argv: argv, Dir: dir, Env: env, Stdout: &out}); err != nil || code != 0 {
			return []string{""}
		}
		return []string{strings.TrimSpace(out.String())}
	})[0]
}

var answers sync.Map

func cached(key string, compute func() []string) []string {
	once, _ := answers.LoadOrStore(key, sync.OnceValue(compute))
	return once.(func() []string)()
}
