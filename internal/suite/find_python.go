package suite

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/sys/environ"
	"rein/internal/text/plain"
)

var (
	pythonManifests = []string{"pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "requirements*.txt"}
	otherManifests  = []string{
		"go.mod", "go.work", "Cargo.toml", "package.json", "pom.xml", "build.gradle*", "CMakeLists.txt",
	}
	pythonTestFile = plain.Pattern(`(^|/)(test[^/]*|[^/]*_test)\.py$`)
	needsPytest    = plain.Pattern(`(?m)pytest|^(async )?def test_`)
)

func (p project) pythonSuites() []Suite {
	dirs := []string{"."}
	if !p.rootIsPython() {
		dirs = slices.DeleteFunc(p.foldersWith("pyproject.toml", "setup.py"), func(dir string) bool {
			return dir == "." || !p.hasPythonTests(dir)
		})
	}
	return suitesIn(outermost(dirs), Python, p.pythonCommand)
}

// rootIsPython asks for tests where another language is at home,
// since there a script or a tool's settings prove nothing.
func (p project) rootIsPython() bool {
	loose := p.matching(".", "*.py", "tests/*.py", "test/*.py")
	declared := len(p.matching(".", pythonManifests...)) > 0
	projects := p.foldersWith("pyproject.toml", "setup.py")
	switch {
	case slices.ContainsFunc(loose, pythonTestFile().MatchString):
		return true
	case len(projects) > 0 && projects[0] != ".":
		return false
	case len(p.matching(".", otherManifests...)) > 0:
		return declared && p.hasPythonTests(".")
	default:
		return declared || len(loose) > 0
	}
}

func (p project) hasPythonTests(dir string) bool {
	return slices.ContainsFunc(p.under(dir), func(file string) bool {
		return pythonTestFile().MatchString(file) && !inAsideFolder(file)
	})
}

func (p project) pythonCommand(dir string) string {
	python, prefix := p.interpreter(dir)
	switch {
	case hasPytest(prefix):
	case python == "python3" && p.installed("pytest"):
		if !p.pytestBelongsTo(python) {
			return "pytest -q"
		}
	case !p.plainlyNeedsPytest(dir):
		return python + " -m unittest discover" + p.unittestStart(dir)
	}
	return python + " -m pytest -q"
}

// interpreter returns the command that starts the project's Python and, if it is known, the folder of its environment.
func (p project) interpreter(dir string) (command, prefix string) {
	for depth, folder := range upwards(dir) {
		for _, name := range []string{".venv", "venv"} {
			if p.exists(folder, name, "bin/python") {
				return strings.Repeat("../", depth) + name + "/bin/python", p.onDisk(folder, name)
			}
		}
		for _, tool := range []string{"uv", "poetry"} {
			if p.exists(folder, tool+".lock") && p.installed(tool) {
				return tool + " run python", ""
			}
		}
	}
	active := cmp.Or(environ.Get(p.env, "VIRTUAL_ENV"), environ.Get(p.env, "CONDA_PREFIX"))
	return "python3", cmp.Or(active, p.prefixOf("python3"))
}

func (p project) prefixOf(program string) string {
	return filepath.Dir(filepath.Dir(lookPath(p.env, program)))
}

// pytestBelongsTo reports whether pytest is beside the interpreter, and so can be run as its module,
// which puts the project's folder on the import path.
func (p project) pytestBelongsTo(python string) bool {
	prefix := p.prefixOf("pytest")
	forUser := prefix == filepath.Join(environ.Get(p.env, "HOME"), ".local") && hasPytest(prefix)
	return forUser || prefix == p.prefixOf(python)
}

func hasPytest(prefix string) bool {
	if prefix == "" || prefix == "." {
		return false
	}
	for _, packages := range []string{"site-packages", "dist-packages"} {
		found, _ := fs.Glob(os.DirFS(prefix), "lib/python3*/"+packages+"/pytest")
		if len(found) > 0 {
			return true
		}
	}
	return false
}

func (p project) plainlyNeedsPytest(dir string) bool {
	if len(p.matching(dir, "pytest.ini", "conftest.py", "tests/conftest.py", "test/conftest.py")) > 0 {
		return true
	}
	others := p.matching(dir, "uv.lock", "poetry.lock", "test_*.py", "tests/*.py", "test/*.py")
	return p.mentions(append(p.matching(dir, pythonManifests...), others...), needsPytest())
}

// unittestStart names a test folder that is no package, which discovery from the project's folder would pass over.
func (p project) unittestStart(dir string) string {
	for _, tests := range []string{"tests", "test"} {
		if len(p.under(path.Join(dir, tests))) > 0 && len(p.matching(dir, tests+"/__init__.py", "test_*.py")) == 0 {
			return " -s " + tests
		}
	}
	return ""
}
