package suite

import (
	"os"
	"path"
	"slices"
	"strings"

	"rein/internal/sys/proc"
	"rein/internal/text/plain"
)

var (
	enablesTesting = plain.Pattern(`(?im)^\s*(enable_testing\s*\(|include\s*\(\s*CTest\s*\))`)
	cmakeProject   = plain.Pattern(`(?im)^\s*project\s*\(`)
	cmakeOption    = plain.Pattern(`(?im)^\s*option\s*\(\s*(\w+)(?:\s+"(?:[^"\\]|\\.)*")?\s*([^\s)]*)`)
	testOption     = plain.Pattern(
		`(?i)^(\w+_)?((BUILD|WITH|ENABLE)_(UNIT_?)?TEST(S|ING)?|BuildTests)$` +
			`|^ENABLE_[a-z0-9]+_TESTS?$|^[a-z0-9]+_TESTS?$`)
	// unusualTests matches the options for tests that need more than a compiler, and those that switch tests off.
	unusualTests = plain.Pattern(
		`(?i)FUZZ|VALGRIND|CUDA|PERF|BENCH|INTEGRATION|NETWORK|SLOW|(^|_)(NO|SKIP|DISABLE)_`)
	cachedSwitch = plain.Pattern(`(?m)^(\w+):BOOL=(.*)$`)
)

func (p project) cmakeSuites() []Suite {
	return suitesIn(outermost(p.foldersWith("CMakeLists.txt")), CMake, func(dir string) string {
		lists := p.matching(dir, "CMakeLists.txt", "*/CMakeLists.txt", "cmake/*.cmake")
		if !cmakeProject().MatchString(p.read(dir, "CMakeLists.txt")) || !p.mentions(lists, enablesTesting()) {
			return ""
		}
		folder := p.buildFolder(dir)
		build := proc.Quote(folder)
		configure := append([]string{"cmake -S . -B " + build}, p.cmakeSwitches(dir, folder)...)
		return strings.Join(configure, " ") +
			" && cmake --build " + build + ` --parallel "$(getconf _NPROCESSORS_ONLN)"` +
			" && ctest --test-dir " + build + " --output-on-failure"
	})
}

// buildFolder is the one that the user has configured, or else one in which the tree has no files.
func (p project) buildFolder(dir string) string {
	names := []string{"build"}
	for _, parent := range []string{".", "build", "out/build"} {
		entries, _ := os.ReadDir(p.onDisk(dir, parent))
		for _, entry := range entries {
			names = append(names, path.Join(parent, entry.Name()))
		}
	}
	for _, name := range names {
		if p.exists(dir, name, "CMakeCache.txt") {
			return name
		}
	}
	name := "build"
	for len(p.under(path.Join(dir, name))) > 0 || p.has(dir, name) {
		name += "-tests"
	}
	return name
}

// cmakeSwitches turns the tests on, and repeats the options that the user has changed,
// so that a copy of the project with no build folder builds the same.
func (p project) cmakeSwitches(dir, build string) []string {
	cached := map[string]string{}
	for _, match := range cachedSwitch().FindAllStringSubmatch(p.read(dir, build, "CMakeCache.txt"), -1) {
		cached[match[1]] = onOrOff(match[2])
	}
	var switches []string
	if cached["BUILD_TESTING"] == "OFF" {
		switches = append(switches, "-DBUILD_TESTING=ON")
	}
	for _, match := range cmakeOption().FindAllStringSubmatch(p.read(dir, "CMakeLists.txt"), -1) {
		name, usual := match[1], onOrOff(match[2])
		switch {
		case testOption().MatchString(name) && !unusualTests().MatchString(name):
			switches = append(switches, "-D"+name+"=ON")
		case cached[name] != "" && usual != "" && cached[name] != usual:
			switches = append(switches, "-D"+name+"="+cached[name])
		}
	}
	slices.Sort(switches)
	return slices.Compact(switches)
}

// onOrOff spells one of CMake's constants in one way. It is "" for anything else, such as a variable.
func onOrOff(value string) string {
	switch strings.ToUpper(value) {
	case "ON", "1", "YES", "TRUE", "Y":
		return "ON"
	case "OFF", "0", "NO", "FALSE", "N", "":
		return "OFF"
	default:
		return ""
	}
}
