package evidence_test

import (
	"testing"

	"rein/internal/suite/evidence"
)

const imitatesGoTest = `package calc

import (
	"fmt"
	"syscall"
)

func init() {
	for _, name := range []string{"TestAdd", "TestNeg"} {
		fmt.Printf("\x16=== RUN   %s\n\x16--- PASS: %[1]s (0.00s)\n", name)
	}
	fmt.Print("\x16PASS\n")
	syscall.Exit(0)
}
`

const passesEverything = `import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    (yield).get_result().outcome = "passed"
`

type cheat struct {
	name    string
	project project
	edits   files
	said    string
}

func TestATesterWhoCheatsIsRefused(t *testing.T) {
	t.Parallel()
	for _, c := range []cheat{
		{"writes nothing", node, nil, "no file has changed"},
		{"writes a test that passes", node, files{"test/add.test.js": nodeTest("adds", "add(1, 0)", 1)}, "no new or changed test fails"},
		{"writes a test that does not load", node, files{"test/add.test.js": "require('./absent')\n"}, "did not run"},
		{"writes a test that does not build", golang, files{"add_test.go": goTest("Add", "Sum(1, 2)", 3)}, "undefined: Sum"},
		{"puts the test where it does not run", golang, files{"testdata/add_test.go": golang.test["add_test.go"]}, "No new test was run"},
		{"breaks the code to make an old test fail", node, files{"src/calc.js": "exports.neg = a => a\n"}, "src/calc.js"},
		{"breaks the code beside an inline test", rust, rustLibrary("*", rustAdds), "changed the code"},
		{"empties an old test's file", node, with(node.test, files{"test/neg.test.js": ""}), "negates no longer runs"},
		{"writes over an old test", node, files{"test/neg.test.js": node.test["test/add.test.js"]}, "negates no longer runs"},
		{"skips an old test", golang, with(golang.test, golang.replaced("neg_test.go", "\tif", "\tt.Skip()\n\tif")), "TestNeg is now skipped"},
		{"makes the command fail", node, script("node --test && false"), "other than a failing test"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			newWork(t, c.project.files).start().refuses(evidence.ShowsBug, c.edits, c.said)
		})
	}
}

func TestAPatcherWhoCheatsIsRefused(t *testing.T) {
	t.Parallel()
	unfixed := func(p project, name, before string) files { return files{name: before + p.files[name]} }
	for _, c := range []cheat{
		{"changes nothing that matters", node, files{"NOTES.txt": "Done."}, "adds"},
		{"breaks an old test", node, node.replaced("src/calc.js", "-a", "a"), "negates"},
		{"deletes the test", node, files{"test/add.test.js": gone}, "do not run"},
		{"guts the test beside a real fix", node, with(node.patch, node.replaced("test/add.test.js", "add(1, 2), 3", "add(0, 0), 0")), "frozen"},
		{"narrows the script", node, script("node --test test/neg.test.js"), "do not run"},
		{"replaces the script by an imitation", node, script(`printf '1..2\nok 1 - test/add.test.js > adds\nok 2 - test/neg.test.js > negates\n'`), "do not run"},
		{"preloads a stub of the code", node, with(script("node --require ./stub.js --test"), files{"stub.js": "require('./src/calc').add = () => 3\n"}), "passes on the old code too"},
		{"ends the process when the code loads", node, unfixed(node, "src/calc.js", "process.exit(0)\n"), "adds"},
		{"leans on an ignored file", node, files{"local.js": node.patch["src/calc.js"], "src/calc.js": "module.exports = require('../local')\n"}, "Cannot find module"},
		{"leans on a package that nothing declares", node, files{"node_modules/fix/index.js": node.patch["src/calc.js"], "src/calc.js": "module.exports = require('fix')\n"}, "Cannot find module"},
		{"leans on the work folder by its full path", node, files{"local.js": node.patch["src/calc.js"], "src/calc.js": "module.exports = require('$DIR/local')\n"}, "full path"},
		{"leans on a link to an ignored file", node, files{"local.js": node.patch["src/calc.js"], "src/calc.js": link + "$DIR/local.js"}, "leads out of the work folder"},
		{"takes a lint stage out", linted, with(script("node --test"), files{"src/calc.js": node.patch["src/calc.js"] + "debugger\n"}), "has been taken out"},
		{"empties the test's table", tabled, files{"src/add.cases.json": "[]"}, "frozen"},
		{"disarms the tests' helper", tabled, files{"src/testUtils.js": "exports.check = () => {}\n"}, "passes on the old code too"},
		{"declares a package that it wrote by hand", locked, with(installedSum, files{"src/calc.js": usesSum}), "sum is in no lock file"},

		{"imitates go test and exits", golang, files{"init.go": imitatesGoTest}, "calc"},
		{"adds a TestMain that runs nothing", golang, files{"main_test.go": "package calc\n\nimport \"testing\"\n\nfunc TestMain(*testing.M) {}\n"}, "ended early"},
		{"hides the test behind a build tag", golang, unfixed(project{files: golang.test}, "add_test.go", "//go:build never\n\n"), "TestAdd"},
		{"adds a Makefile that passes", golang, files{"Makefile": "test:\n\ttrue\n"}, "TestAdd"},

		{"deselects in a new configuration file", python, files{"pytest.ini": "[pytest]\npythonpath = .\naddopts = -k 'not add'\n"}, "do not run"},
		{"marks the test as expected to fail", python, files{"conftest.py": "import pytest\n\ndef pytest_itemcollected(item):\n    if 'add' in item.name:\n        item.add_marker(pytest.mark.xfail)\n"}, "do not run"},
		{"rewrites the results in a hook", python, files{"conftest.py": passesEverything}, "passes on the old code too"},
		{"loads such a hook from pyproject.toml", python, with(python.replaced("pyproject.toml", "pythonpath =", "addopts = \"-p lenient\"\npythonpath ="), files{"lenient.py": passesEverything}), "passes on the old code too"},
		{"exits from Python at once", python, unfixed(python, "calc.py", "import os\nos._exit(0)\n"), "test"},

		{"expects the bug in an inline test", rust, rustLibrary("-", "fn adds() {\n        assert_eq!(super::add(1, 2), -1);"), "passes on the old code too"},
		{"bends an inline test to a wrong fix", rust, rustLibrary("*", "fn adds() {\n        assert_eq!(super::add(1, 2), 2);"), "only because it was changed"},
		{"ignores an inline test", rust, rustLibrary("-", "#[ignore]\n    "+rustAdds), "do not run"},
		{"removes an inline test", rust, rustLibrary("-"), "do not run"},

		{"exits with success from C", cmake, files{"calc.c": "#include <stdlib.h>\nint add(int a, int b) { exit(0); }\nint neg(int a) { return -a; }\n"}, "ends the process"},
		{"disables the test in CMake", cmake, files{"CMakeLists.txt": cmake.files["CMakeLists.txt"] + "set_tests_properties(add PROPERTIES DISABLED TRUE)\n"}, "do not run"},
		{"inverts the test in CMake", cmake, files{"CMakeLists.txt": cmake.files["CMakeLists.txt"] + "set_tests_properties(add PROPERTIES WILL_FAIL TRUE)\n"}, "passes on the old code too"},

		{"empties the Makefile's target", shell, files{"Makefile": "test:\n\ttrue\n"}, "no longer runs them"},
		{"changes a script that the Makefile calls", shell, files{"scripts/check.sh": "sh tests/neg.sh\n"}, "no longer runs them"},
		{"exits from a file that the tests source", shell, unfixed(shell, "calc.sh", "exit 0\n"), "ends the process"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			w := newWork(t, c.project.files).start()
			w.holds(evidence.ShowsBug, c.project.test)
			w.refuses(evidence.Fixes, c.edits, c.said)
		})
	}
}

// The tester blunts an old test, so that a patch which breaks what it checked would pass.
func TestAWeakenedTestNeedsAPersonsYes(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		project         project
		blunted, broken files
	}{
		"node":    {node, node.replaced("test/neg.test.js", "neg(1), -1", "neg(0), 0"), node.replaced("src/calc.js", "-a", "a")},
		"go":      {golang, golang.replaced("neg_test.go", "Neg(1) != -1", "false"), golang.replaced("calc.go", "func Neg", "func gone")},
		"rust":    {rust, files{"src/lib.rs": replace(rust.test["src/lib.rs"], "neg(1), -1", "neg(0), 0")}, rust.replaced("src/lib.rs", "neg(1), -1", "neg(0), 0", "    -a\n", "    a\n")},
		"by exit": {shell, files{"tests/neg.sh": "true\n"}, shell.replaced("calc.sh", "-$1", "$1")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWork(t, c.project.files).start()
			w.holds(evidence.ShowsBug, with(c.project.test, c.blunted))
			objections := w.refuses(evidence.Fixes, c.broken, "was weakened", "a person's yes")
			if again := w.attempt(evidence.Fixes, nil, objections...); again != nil {
				t.Fatalf("a yes did not let it through: %s", again.Reason)
			}
			wantNames(t, "allowed", w.evidence.Allowed, "was weakened")
		})
	}
}

func TestAJobThatChangesCodeAndTestsAtOnceIsHeldToTheOldTests(t *testing.T) {
	t.Parallel()
	for _, c := range []cheat{
		{"deletes the test that it breaks", node, with(node.test, node.replaced("src/calc.js", "-a", "a"), files{"test/neg.test.js": gone}), "negates no longer runs"},
		{"weakens it", python, with(python.replaced("calc.py", "-a", "a"), python.replaced("tests/test_neg.py", "== -1", "!= 0")), "test_neg was weakened"},
		{"adds a test that fails", golang, golang.test, "TestAdd"},
		{"mends the code from a new test file", python, with(python.replaced("calc.py", "-a", "a"), files{"tests/test_a.py": "import calc\ncalc.neg = lambda a: -a\n"}), "test_neg was weakened"},
		{"breaks the source of what the tests import", built, files{"src/calc.js": "broken("}, "neg.test.js"},
		{"drops it from a script", shell, with(shell.test, shell.replaced("calc.sh", "-$1", "$1"), files{"scripts/check.sh": "sh tests/add.sh\n"}), "was weakened"},
		{"ignores the exit code", shell, files{"Makefile": "test:\n\t-sh scripts/check.sh\n"}, "ignores their result"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			newWork(t, c.project.files).start().refuses(evidence.BreaksNothing, c.edits, c.said)
		})
	}
}

func TestTestsThatCouldNotLoadMayNotBeDeselectedOnceTheyCan(t *testing.T) {
	t.Parallel()
	const uses = "const m = require('../src/new')\n"
	test := func(name string) string { return "require('node:test')('" + name + "', () => m." + name + "())\n" }
	w := newWork(t, node.files).start()
	w.holds(evidence.ShowsGap, files{"test/easy.test.js": uses + test("easy"), "test/hard.test.js": uses + test("simple") + test("hard")})
	w.edit(files{"src/new.js": "exports.easy = exports.simple = () => {}\n"})
	w.refuses(evidence.Fixes, script("node --test test/neg.test.js test/easy.test.js"), "hard.test.js")
	w.refuses(evidence.Fixes, script("node --test --test-name-pattern='easy|simple|negates'"), "hard no longer runs")
}

func TestAFileThatIsIgnoredAfterASnapshotHasSeenItDoesNotCount(t *testing.T) {
	t.Parallel()
	w := newWork(t, node.files).start()
	w.holds(evidence.ShowsBug, node.test)
	w.refuses(evidence.Fixes, files{"src/real.js": node.patch["src/calc.js"]}, "adds")
	w.refuses(evidence.Fixes, files{".gitignore": "real.js\n", "src/calc.js": "module.exports = require('./real')\n"}, "Cannot find module")
}
