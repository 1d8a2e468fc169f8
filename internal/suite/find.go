package suite

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"rein/internal/sys/paths"
	"rein/internal/text/plain"
)

// Find returns the suites of the project in dir, whose tree has the given slash-separated files.
// A task runner's target comes first, and may well run the same tests as those after it.
// Find starts no program, and passes over a manifest that it cannot read.
func Find(dir string, files []string, env []string) []Suite {
	p := project{dir: dir, env: env, files: slices.Sorted(slices.Values(files))}
	suites := slices.Concat(
		p.goSuites(), p.cargoSuites(), p.nodeSuites(), p.pythonSuites(),
		p.mavenSuites(), p.gradleSuites(), p.cmakeSuites(),
	)
	// A task runner that is missing is passed over if the tests can be run without it.
	runner, target := p.testTask()
	if runner != "" && (p.installed(runner) || len(suites) == 0) {
		suites = slices.Insert(suites, 0, Suite{Command: runner + " " + target})
	}
	if len(suites) == 0 && p.has("package.json") {
		suites = []Suite{{Command: "node --test", Toolchain: Node}}
	}
	for i := range suites {
		suites[i].Dir = withoutDot(suites[i].Dir)
	}
	return suites
}

func suitesIn(dirs []string, toolchain Toolchain, command func(dir string) string) []Suite {
	var suites []Suite
	for _, dir := range dirs {
		line := command(dir)
		if line != "" {
			suites = append(suites, Suite{Command: line, Dir: dir, Toolchain: toolchain})
		}
	}
	return suites
}

// testTask gives the test target of the root's Makefile or justfile, or else its check target.
func (p project) testTask() (runner, target string) {
	makefile := p.readFirst("GNUmakefile", "makefile", "Makefile")
	justfile := p.readFirst("justfile", "Justfile", ".justfile")
	for _, target := range []string{"test", "check"} {
		rule := regexp.MustCompile(`(?m)^([^\s:=#]+ +)*` + target + `( +[^\s:=#]+)* *::?([^:=].*)?$`)
		if slices.ContainsFunc(rule.FindAllString(makefile, -1), isMakeRule) {
			return "make", p.forced(makefile, target)
		}
		// A recipe can be run as it is if each of its parameters has a default, or may be empty.
		const optional = `\*\$?[\w-]+|[+*]?\$?[\w-]+=("[^"]*"|'[^']*'|\S+)`
		recipe := regexp.MustCompile(`(?m)^@?` + target + `( +(` + optional + `))* *:([^=]|$)`)
		if recipe.MatchString(justfile) {
			return "just", target
		}
	}
	return "", ""
}

// forced has make run a target that it would take for a file which is up to date, such as the
// folder test. It would then run nothing, and exit 0.
func (p project) forced(makefile, target string) string {
	isPhony := regexp.MustCompile(`(?m)^\.PHONY *:(.*\\\n)*.*\b` + target + `\b`).MatchString(makefile)
	if !isPhony && paths.Exists(filepath.Join(p.dir, target)) {
		return "-B " + target
	}
	return target
}

var targetVariable = plain.Pattern(`^[^:]*:[^;#=]*=`)

// isMakeRule tells a rule from a line that only sets a variable for its target.
func isMakeRule(line string) bool { return !targetVariable().MatchString(line) }

func (p project) readFirst(names ...string) string {
	for _, name := range names {
		if p.has(name) {
			return p.read(name)
		}
	}
	return ""
}

func (p project) goSuites() []Suite {
	dirs := p.goWorkspace()
	if dirs == nil {
		dirs = p.foldersWith("go.mod")
	}
	return suitesIn(dirs, Go, func(dir string) string {
		// A module with no code, such as one that only pins tools, makes `go test` fail.
		isCode := func(file string) bool { return strings.HasSuffix(file, ".go") && p.moduleOf(file) == dir }
		if len(dirs) > 1 && !slices.ContainsFunc(p.under(dir), isCode) {
			return ""
		}
		return "go test ./..."
	})
}

// goWorkspace lists the modules that go.work uses, or is nil.
func (p project) goWorkspace() []string {
	work, err := modfile.ParseWork("go.work", []byte(p.read("go.work")), nil)
	if err != nil {
		return nil
	}
	var dirs []string
	for _, use := range work.Use {
		if p.has(use.Path, "go.mod") && !isAside(path.Join(use.Path, "go.mod")) {
			dirs = append(dirs, path.Clean(use.Path))
		}
	}
	return dirs
}

func (p project) moduleOf(file string) string {
	for _, dir := range upwards(path.Dir(file)) {
		if p.has(dir, "go.mod") {
			return dir
		}
	}
	return ""
}

var cargoWorkspace = plain.Pattern(`(?m)^\s*\[workspace[\].]`)

// cargoSuites gives each workspace, and each crate that no workspace is around.
func (p project) cargoSuites() []Suite {
	var workspaces []string
	return suitesIn(p.foldersWith("Cargo.toml"), Rust, func(dir string) string {
		if cargoWorkspace().MatchString(p.read(dir, "Cargo.toml")) {
			workspaces = append(workspaces, dir)
		} else if slices.ContainsFunc(workspaces, func(workspace string) bool { return contains(workspace, dir) }) {
			return ""
		}
		return "cargo test --workspace"
	})
}

func (p project) mavenSuites() []Suite {
	return suitesIn(outermost(p.foldersWith("pom.xml")), Java, func(dir string) string {
		if !p.installed("mvn") && p.has(dir, "mvnw") {
			return p.script(dir, "mvnw") + " -B test"
		}
		return "mvn -B test"
	})
}

func (p project) gradleSuites() []Suite {
	builds := p.foldersWith("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")
	return suitesIn(outermost(builds), Java, func(dir string) string {
		if p.has(dir, "pom.xml") {
			return "" // Maven runs the same tests
		}
		const tasks = " cleanTest test --continue"
		if p.has(dir, "gradlew") {
			return p.script(dir, "gradlew") + tasks
		}
		return "gradle" + tasks
	})
}

// script starts a wrapper, which may have been committed without the right to run it.
func (p project) script(dir, name string) string {
	if isProgram(p.onDisk(dir, name)) {
		return "./" + name
	}
	return "sh " + name
}
