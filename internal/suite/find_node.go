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
func (p project) nodeSuites() []Suite {
	var speakers []string
	packages := p.nodePackages()
	suites := suitesIn(packages.dirs, Node, func(dir string) string {
		spokenFor := slices.ContainsFunc(speakers, func(speaker string) bool { return contains(speaker, dir) })
		if spokenFor || placeholderScript().MatchString(packages.manifests[dir].Get("scripts.test").Str) {
			return ""
		}
		speakers = append(speakers, dir)
		var stages []string
		for _, built := range packages.buildsBefore(dir) {
			way, _ := filepath.Rel(dir, built) // neither is absolute, so there is one
			build := Suite{Command: p.packageManager(built) + " run build", Dir: withoutDot(filepath.ToSlash(way))}
			stages = append(stages, build.String())
		}
		return strings.Join(append(stages, p.packageManager(dir)+" run test"), " && ")
	})
	for i, s := range suites {
		suites[i].Duplicated = packages.duplicatedSiblings(s.Dir)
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
