package suite

import (
	"path"
	"regexp"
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
	return suitesIn(p.foldersWith("package.json"), Node, func(dir string) string {
		manifest := p.read(dir, "package.json")
		spokenFor := slices.ContainsFunc(speakers, func(speaker string) bool { return contains(speaker, dir) })
		if spokenFor || placeholderScript().MatchString(gjson.Get(manifest, "scripts.test").Str) {
			return ""
		}
		speakers = append(speakers, dir)
		run := p.packageManager(dir) + " run "
		if p.testsBuildOutput(dir, manifest) {
			return run + "build && " + run + "test"
		}
		return run + "test"
	})
}

// testsBuildOutput reports whether a package's tests import what its build script makes, and its test
// script leaves the building to the developer. Without a build they would test the code as it once was.
func (p project) testsBuildOutput(dir, manifest string) bool {
	scripts := gjson.Get(manifest, "scripts")
	test := scripts.Get("pretest").Str + " " + scripts.Get("test").Str
	if scripts.Get("build").Str == "" || strings.Contains(test, "build") {
		return false
	}
	tests := slices.DeleteFunc(slices.Clone(p.under(dir)), func(file string) bool { return !scriptTest().MatchString(file) })
	return slices.ContainsFunc([]string{"dist", "lib", "build", "out"}, func(output string) bool {
		if !p.exists(dir, output) || len(p.under(path.Join(dir, output))) > 0 {
			return false
		}
		imports := `["'](\.\./)+` + output + `["'/]`
		if contains(output, path.Clean(gjson.Get(manifest, "main").Str)) {
			imports += `|(from |require\()["']\.\./?["']`
		}
		return strings.Contains(test, output+"/") || p.mentions(tests, regexp.MustCompile(imports))
	})
}

var scriptTest = plain.Pattern(`((^|/)(tests?|spec|__tests__)/.*|\.(test|spec))\.[cm]?[jt]sx?$`)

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
