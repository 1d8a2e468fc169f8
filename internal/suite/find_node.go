package suite

import (
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/text/plain"

	"github.com/tidwall/gjson"
)

// placeholderScript matches a test script that does nothing, such as the one that `npm init` writes.
var placeholderScript = plain.Pattern(`no test specified|^\s*(echo [^&|;]*|true|:)?\s*((&&|;)?\s*exit \d)?\s*$`)

// nodeSuites gives each package that has a test script, unless it is a workspace of another that has one.
func (p project) nodeSuites() (suites []Suite) {
	packages := p.nodePackages()
	for _, dir := range packages.dirs {
		spokenFor := slices.ContainsFunc(suites, func(s Suite) bool { return contains(s.Dir, dir) })
		if spokenFor || placeholderScript().MatchString(packages.manifests[dir].Get("scripts.test").Str) {
			continue
		}
		s := Suite{Dir: dir, Toolchain: Node, Builds: packages.buildsBefore(dir), Bare: p.packageManager(dir) + " run test"}
		for _, built := range s.Builds {
			way, _ := filepath.Rel(dir, built) // neither is absolute, so there is one
			s.Command += Suite{Command: p.packageManager(built) + " run build", Dir: withoutDot(filepath.ToSlash(way))}.String() + " && "
		}
		s.Command += s.Bare
		// Yarn's map of packages is made for one place and one lock file.
		if slices.ContainsFunc(upwards(dir), func(folder string) bool { return p.exists(folder, ".pnp.cjs") && !p.has(folder, ".pnp.cjs") }) {
			const install = "yarn install --immutable && "
			s.Command, s.Bare = install+s.Command, install+s.Bare
		}
		suites = append(suites, s)
	}
	return suites
}

// packageManager goes by the nearest folder that declares one, or has its lock file.
func (p project) packageManager(dir string) string {
	locks := [][2]string{
		{"pnpm-lock.yaml", "pnpm"},
		{"pnpm-workspace.yaml", "pnpm"},
		{"yarn.lock", "yarn"},
		{"bun.lock", "bun"},
		{"bun.lockb", "bun"},
		{"package-lock.json", "npm"},
	}
	for _, folder := range upwards(dir) {
		declared, _, _ := strings.Cut(gjson.Get(p.read(folder, "package.json"), "packageManager").Str, "@")
		if slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, declared) {
			return declared
		}
		for _, lock := range locks {
			if p.exists(folder, lock[0]) {
				return lock[1]
			}
		}
	}
	return "npm"
}
