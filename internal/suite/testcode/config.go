package testcode

import (
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/BurntSushi/toml"
	"github.com/tidwall/gjson"

	"rein/internal/text/plain"
)

// configPatterns match the names of files that runners and task runners read by themselves.
var configPatterns = strings.Fields(`makefile gnumakefile *.mk justfile .justfile taskfile.y*ml
	conftest.py pytest.ini .pytest.ini pytest.toml tox.ini noxfile.py sitecustomize.py usercustomize.py *.pth
	jest.config.* vitest.config.* vitest.workspace.* vite.config.* .mocharc* mocha.opts .babelrc* babel.config.*
	.npmrc .yarnrc* .pnpmfile.cjs bunfig.toml turbo.json nx.json node.config.json
	nextest.toml maven.config jvm.config junit-platform.properties ctestcustom.cmake`)

// packageKeys are those of package.json, besides its scripts, that decide how tests run.
var packageKeys = []string{"config", "jest", "mocha", "ava", "babel", "c8", "nyc", "tap"}

var cmakeTestCommand = plain.Pattern(`(?i)\b(add_test|set_tests_properties|set_property)\s*\([^)]*\)`)

// IsConfig reports whether a file is, by its name, part of how the tests are run.
func IsConfig(name string) bool {
	name = strings.ToLower(name)
	return path.Base(path.Dir(name)) == ".cargo" || slices.ContainsFunc(configPatterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, path.Base(name)) // the patterns are well formed
		return matches
	})
}

// Config returns the part of a manifest that decides how tests run, in a form that can be
// compared and searched. For a file that IsConfig, that is all of it.
func Config(name, content string) string {
	content = plain.WithoutBOM(content)
	switch strings.ToLower(path.Base(name)) {
	case "package.json":
		parts := testScripts(gjson.Get(content, "scripts").Map())
		for _, value := range gjson.GetMany(content, packageKeys...) {
			parts = append(parts, value.Get("@ugly").Raw)
		}
		return strings.TrimSpace(strings.Join(parts, "\n"))
	case "pyproject.toml":
		return pytestTable(content)
	case "cmakelists.txt":
		return strings.Join(cmakeTestCommand().FindAllString(content, -1), "\n")
	case "setup.cfg":
		_, section, _ := strings.Cut(content, "[tool:pytest]")
		section, _, _ = strings.Cut(section, "\n[")
		return section
	}
	if IsConfig(name) {
		return content
	}
	return ""
}

// testScripts lists the scripts that have "test" in their name, and those that they call.
func testScripts(scripts map[string]gjson.Result) (lines []string) {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(scripts)) {
		if strings.Contains(name, "test") {
			names = append(names, name)
		}
	}
	for i := 0; i < len(names); i++ {
		script := scripts[names[i]].String()
		lines = append(lines, names[i]+": "+script)
		for word := range strings.FieldsSeq(script) {
			if scripts[word].Exists() && !slices.Contains(names, word) {
				names = append(names, word)
			}
		}
	}
	return lines
}

func pytestTable(content string) string {
	var project struct {
		Tool struct{ Pytest map[string]any }
	}
	if _, err := toml.Decode(content, &project); err != nil {
		return content
	}
	if len(project.Tool.Pytest) == 0 {
		return ""
	}
	table, _ := toml.Marshal(project.Tool.Pytest) // it has just been read from TOML
	return string(table)
}

// Scripts returns the scripts that a command or a configuration names: by their path, from
// dir or from the top, or as a module with no extension. has says which files exist.
func Scripts(text, dir string, has func(name string) bool) []string {
	words := strings.FieldsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._/-", r)
	})
	found := map[string]bool{}
	for _, word := range words {
		for _, extension := range []string{"", ".py", ".js", ".cjs", ".mjs", ".ts"} {
			for _, from := range []string{dir, "."} {
				name := path.Join(from, word) + extension
				if has(name) && slices.Contains(scriptExtensions, path.Ext(name)) {
					found[name] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}

var (
	scriptExtensions = []string{"", ".sh", ".bash", ".py", ".js", ".cjs", ".mjs", ".ts", ".pl", ".rb"}
	startsTests      = plain.Pattern(`\btests?/|--test\b|\b(go|cargo|npm|pnpm|yarn|make|mvn|run) test\b|` +
		`\b(pytest|unittest|jest|vitest|mocha|ctest)\b|[._]test\.`)
	preparesTests = plain.Pattern(`(?i)(setup|register|preload)[^/]*\.[cm]?[jt]s$`)
)

// StartsTests reports whether a script that the test command leads to is part of running the
// tests. A command also leads to the product's own scripts, which are not.
func StartsTests(name, content string) bool {
	if top, _, _ := strings.Cut(name, "/"); top == "src" || top == "lib" {
		return false
	}
	return preparesTests().MatchString(name) || startsTests().MatchString(content)
}
