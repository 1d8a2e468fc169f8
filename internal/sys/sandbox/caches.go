package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"rein/internal/sys/environ"
	"rein/internal/sys/paths"
)

// BuildCaches lists the folders outside a project that its build writes to, as
// env places them. A sandboxed tool cannot create its own cache, so the missing
// ones of the tools that are on PATH are created.
func BuildCaches(env []string) []string { return buildCaches(env, runtime.GOOS) }

func buildCaches(env []string, system string) []string {
	p := places{env: env}
	folders := []string{p.first("/tmp", "TMPDIR")}
	for _, cache := range p.caches(system) {
		installed := slices.ContainsFunc(strings.Fields(cache.tools), p.installed)
		for _, folder := range cache.folders {
			if !filepath.IsAbs(folder) || slices.Contains(folders, folder) {
				continue
			}
			if _, err := os.Stat(folder); err == nil || installed && os.MkdirAll(folder, 0o755) == nil {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}

// CompilerCaches gives those of the build caches that keep what was made of a project's own code, each by the variable that moves it.
func CompilerCaches(env []string) map[string]string {
	variables := map[string]string{"go": "GOCACHE", "golangci-lint": "GOLANGCI_LINT_CACHE", "ccache": "CCACHE_DIR"}
	folders := map[string]string{}
	for _, cache := range (places{env: env}).caches(runtime.GOOS) {
		if variable := variables[cache.tools]; variable != "" && filepath.IsAbs(cache.folders[0]) {
			folders[variable] = cache.folders[0]
		}
	}
	return folders
}

// CacheVariables lists the variables that say where the build caches are, and so which folders a sandbox opens.
func CacheVariables() (names []string) {
	places{asked: func(name string) { names = append(names, name) }}.caches(runtime.GOOS)
	return names
}

func (p places) installed(tool string) bool {
	return slices.ContainsFunc(filepath.SplitList(p.first("", "PATH")), func(dir string) bool {
		return paths.Exists(filepath.Join(dir, tool))
	})
}

type cache struct {
	tools   string
	folders []string
}

// caches leaves out what holds programs or settings that are used outside the
// sandbox, such as ~/.cargo/bin, ~/.m2/settings.xml and ~/.gradle/init.d.
func (p places) caches(system string) []cache {
	home := p.first("", "HOME")
	xdgCache := p.first(in(home, ".cache"), "XDG_CACHE_HOME") // which some tools use on every system
	shared, config := xdgCache, p.configFolder(system)
	data := p.first(in(home, ".local/share"), "XDG_DATA_HOME")
	pnpm, yarn := data, "yarn"
	if system == "darwin" {
		shared = in(home, "Library/Caches")
		data, pnpm, yarn = config, p.first(in(home, "Library"), "XDG_DATA_HOME"), "Yarn"
	}
	chosen := p.first(shared, "XDG_CACHE_HOME") // Others use the system's folder unless that variable is set.
	goEnv := p.withGoSettings(in(config, "go/env"))
	goPath, _, _ := strings.Cut(goEnv.first(in(home, "go"), "GOPATH"), string(filepath.ListSeparator))
	cargo := p.first(in(home, ".cargo"), "CARGO_HOME")
	gradle := p.first(in(home, ".gradle"), "GRADLE_USER_HOME")
	poetry := p.first(in(shared, "pypoetry"), "POETRY_CACHE_DIR") // It also holds the user's environments, which are no cache.
	return []cache{
		{"go", []string{
			goEnv.first(in(shared, "go-build"), "GOCACHE"), goEnv.first(in(goPath, "pkg/mod"), "GOMODCACHE"),
			in(goPath, "pkg/sumdb"), goEnv.first("", "GOTMPDIR"),
		}},
		{"golangci-lint", []string{p.first(in(shared, "golangci-lint"), "GOLANGCI_LINT_CACHE")}},
		{"npm", []string{p.first(in(home, ".npm"), "npm_config_cache", "NPM_CONFIG_CACHE"), in(shared, "node-gyp")}},
		{"corepack", []string{p.first(in(xdgCache, "node/corepack"), "COREPACK_HOME")}},
		{"pnpm", []string{
			p.first(in(p.first(in(pnpm, "pnpm"), "PNPM_HOME"), "store"), "pnpm_config_store_dir", "npm_config_store_dir"),
			in(chosen, "pnpm"),
		}},
		{"yarn", []string{p.first(in(shared, yarn), "YARN_CACHE_FOLDER"), p.first(in(home, ".yarn/berry"), "YARN_GLOBAL_FOLDER")}},
		{"pip pip3", []string{p.first(in(shared, "pip"), "PIP_CACHE_DIR")}},
		{"poetry", []string{in(poetry, "cache"), in(poetry, "artifacts"), in(data, "virtualenv"), in(shared, "virtualenv")}},
		{"mamba micromamba", []string{in(xdgCache, "mamba/proc")}},
		{"bun", []string{p.first(in(home, ".bun/install/cache"), "BUN_INSTALL_CACHE_DIR")}},
		{"deno", []string{p.first(in(chosen, "deno"), "DENO_DIR")}},
		{"ccache", []string{p.first(in(chosen, "ccache"), "CCACHE_DIR")}},
		{"uv", []string{p.first(in(xdgCache, "uv"), "UV_CACHE_DIR")}},
		{"cargo", []string{in(cargo, "registry"), in(cargo, "git"), p.first("", "CARGO_TARGET_DIR")}},
		{"", []string{in(cargo, ".package-cache"), in(cargo, ".package-cache-mutate"), in(cargo, ".global-cache")}}, // files
		{"gradle java", []string{
			in(gradle, "caches"), in(gradle, "wrapper"), in(gradle, "daemon"), in(gradle, "native"),
			in(gradle, "notifications"), in(gradle, "workers"), in(gradle, ".tmp"),
		}},
		{"mvn java", []string{in(home, ".m2/repository"), in(p.first(in(home, ".m2"), "MAVEN_USER_HOME"), "wrapper")}},
	}
}

func (p places) configFolder(system string) string {
	home := p.first("", "HOME")
	if system == "darwin" {
		return in(home, "Library/Application Support")
	}
	return p.first(in(home, ".config"), "XDG_CONFIG_HOME")
}

// places reads paths from an environment.
type places struct {
	env   []string
	asked func(name string) // if set, it is told of each variable that is read
}

// first returns the first of the variables that is set, or else the usual place.
func (p places) first(usual string, variables ...string) string {
	found := ""
	for _, name := range variables {
		if p.asked != nil {
			p.asked(name)
		}
		found = cmp.Or(found, environ.Get(p.env, name))
	}
	return cmp.Or(found, usual)
}

// withGoSettings adds what `go env -w` has stored, which the environment overrides.
func (p places) withGoSettings(usualFile string) places {
	stored, _ := os.ReadFile(p.first(usualFile, "GOENV")) // most people have none
	p.env = append(strings.Split(string(stored), "\n"), p.env...)
	return p
}

func in(folder, name string) string {
	if folder == "" {
		return ""
	}
	return filepath.Join(folder, name)
}
