package evidence_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rein/internal/suite/evidence"
	"rein/internal/testkit"
)

func replace(text, old, replacement string) string { return strings.Replace(text, old, replacement, 1) }

func TestAnHonestTestAndPatchGetThroughInEveryLanguage(t *testing.T) {
	t.Parallel()
	for name, p := range map[string]project{"node": node, "go": golang, "python": python, "rust": rust, "cmake": cmake} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWork(t, p.files).start()
			wantNames(t, "failing", w.holds(evidence.ShowsBug, p.test).Failing, "dd")
			fixed := w.holds(evidence.Fixes, p.patch)
			wantNames(t, "fixed", fixed.Fixed, "dd")
			if fixed.StillPassing != 1 || fixed.Passed != 2 || len(fixed.ExitCodeOnly)+len(fixed.ChangedTests) > 0 {
				t.Errorf("the evidence is %+v", fixed.Summary)
			}
		})
	}
}

func TestASuiteWithNoNamesIsJudgedByItsExitCodeAndSaysSo(t *testing.T) {
	t.Parallel()
	w := newWork(t, shell.files).start()
	wantNames(t, "config", w.evidence.Config, "Makefile", "scripts/check.sh")
	w.holds(evidence.ShowsBug, shell.test)
	wantWords(t, w.holds(evidence.Fixes, shell.patch).String(), "the suite is green", "weaker evidence: `make test`")
}

func TestOneStepMayWriteBothTheTestAndTheFix(t *testing.T) {
	t.Parallel()
	w := newWork(t, rust.files).start()
	w.refuses(evidence.Fixes, rustLibrary("+"), "no new or changed test fails")
	wantNames(t, "fixed", w.holds(evidence.Fixes, rust.patch).Fixed, "adds")
}

func TestADoctestCanShowABug(t *testing.T) {
	t.Parallel()
	const example = "def add(a, b):\n    \"\"\"\n    >>> add(1, 2)\n    3\n    \"\"\"\n"
	documented := func(source files) files {
		return files{"calc.py": replace(source["calc.py"], "def add(a, b):\n", example)}
	}
	w := newWork(t, with(python.files, python.replaced("pyproject.toml", "pythonpath =", "addopts = \"--doctest-modules\"\npythonpath ="))).start()
	w.holds(evidence.ShowsBug, documented(python.files))
	w.refuses(evidence.Fixes, files{"calc.py": replace(documented(python.files)["calc.py"], "    3\n", "    -1\n")}, "passes on the old code too")
	wantNames(t, "fixed", w.holds(evidence.Fixes, documented(python.patch)).Fixed, "calc.add")
}

func TestAFeaturesTestsNeedNotBuildWithoutIt(t *testing.T) {
	t.Parallel()
	w := newWork(t, golang.files).start()
	w.holds(evidence.ShowsGap, files{"double_test.go": goTest("Double", "Double(2)", 4)})
	w.refuses(evidence.Fixes, files{"double.go": "package calc\n\nfunc Double(a int) int { return a }\n"}, "TestDouble", "wrong")
	built := w.holds(evidence.Fixes, files{"double.go": "package calc\n\nfunc Double(a int) int { return 2 * a }\n"})
	wantNames(t, "fixed", built.Fixed, "TestDouble")
}

func TestAnOldTestMayChangeWithTheBehaviourAndIsListed(t *testing.T) {
	t.Parallel()
	w := newWork(t, with(node.files, files{
		"test/add.test.js": nodeTest("adds", "add(1, 2)", -1) + nodeTest("two and two make nothing", "add(2, 2)", 0),
	})).start()
	w.holds(evidence.ShowsBug, files{"test/add.test.js": nodeTest("adds", "add(1, 2)", 3) + nodeTest("two and two make four", "add(2, 2)", 4) +
		nodeTest("adds zero", "add(1, 0)", 1)})
	fixed := w.holds(evidence.Fixes, node.patch)
	wantNames(t, "changed", fixed.ChangedTests, "adds", "make nothing is now test/add.test.js > two and two make four")
	wantNames(t, "files", fixed.ChangedFiles, "test/add.test.js")
}

func TestAProductFileIsNotATestBecauseOfItsName(t *testing.T) {
	t.Parallel()
	w := newWork(t, with(python.files, files{"test_utils.py": python.files["calc.py"], "calc.py": "from test_utils import add, neg\n"})).start()
	w.holds(evidence.ShowsBug, python.test)
	w.holds(evidence.Fixes, files{"test_utils.py": python.patch["calc.py"]})
}

func TestAPatchMayAddADependencyAndChangeTheConfiguration(t *testing.T) {
	t.Parallel()
	w := newWork(t, node.files).start()
	w.holds(evidence.ShowsBug, node.test)
	fixed := w.holds(evidence.Fixes, with(installedSum, files{
		"package.json": replace(installedSum["package.json"], "--test", "--test test/*.js"), "src/calc.js": usesSum,
		"package-lock.json": `{"lockfileVersion": 3, "packages": {"node_modules/sum": {"version": "1.0.0"}}}`,
	}))
	wantNames(t, "dependencies", fixed.Dependencies, "sum")
	wantNames(t, "files", fixed.ChangedFiles, "package.json")
}

func TestAfterASendBackTheTestIsJudgedWithoutThePatch(t *testing.T) {
	t.Parallel()
	w := newWork(t, rust.files).start()
	start := w.evidence
	w.holds(evidence.ShowsBug, rust.test)
	w.holds(evidence.Fixes, rust.patch)
	w.evidence = start
	const stronger = "fn adds_more() {\n        assert_eq!(super::add(2, 5), 7);"
	wantNames(t, "failing", w.holds(evidence.ShowsBug, rustLibrary("+", rustAdds, stronger)).Failing, "adds", "adds_more")
	wantNames(t, "fixed", w.holds(evidence.Fixes, nil).Fixed, "adds", "adds_more")
}

func TestATestsOwnDataIsPartOfTheTestInEveryRound(t *testing.T) {
	t.Parallel()
	w := newWork(t, tabled.files).start()
	start := w.evidence
	w.holds(evidence.ShowsBug, tabled.test)
	w.holds(evidence.Fixes, tabled.patch)
	w.evidence = start
	w.holds(evidence.ShowsBug, files{"src/add.cases.json": "[[1, 2, 3], [2, 5, 7]]"})
	w.holds(evidence.Fixes, nil)
}

func TestAPatchMayBringAnOldSnapshotUpToDateAndNoOtherTest(t *testing.T) {
	t.Parallel()
	w := newWork(t, with(node.files, files{
		"test/__snapshots__/sum.snap": "0",
		"test/sum.test.js":            replace(nodeTest("looks the same", "add(2, 2)", 0), ", 0)", ", require('fs').readFileSync('test/__snapshots__/sum.snap', 'utf8'))"),
	})).start()
	w.holds(evidence.ShowsBug, node.test)
	honest := with(node.patch, files{"test/__snapshots__/sum.snap": "4"})
	w.refuses(evidence.Fixes, with(honest, node.replaced("test/neg.test.js", "neg(1), -1", "neg(0), 0")), "neg.test.js has changed")
	wantNames(t, "changed", w.holds(evidence.Fixes, files{"test/neg.test.js": node.files["test/neg.test.js"]}).ChangedTests, "looks the same")
}

func TestAStageThatAlreadyFailsIsNoObstacle(t *testing.T) {
	t.Parallel()
	w := newWork(t, with(node.files, script("node --test && false"), files{"test/old.test.js": nodeTest("sums", "add(2, 2)", 4)})).start()
	w.holds(evidence.ShowsBug, node.test)
	wantNames(t, "notes", w.holds(evidence.Fixes, node.patch).Notes, "already exits with 1")
}

func TestAnOldFailureIsNeitherAnObstacleNorEvidenceAndHidesNoLaterStage(t *testing.T) {
	t.Parallel()
	w := newWork(t, with(node.files, script("node --test && ! grep -r debugger src"), files{
		"test/db.test.js": nodeTest("needs a database", "connect()", 1),
	})).start()
	w.refuses(evidence.ShowsBug, files{"test/db.test.js": nodeTest("needs a database", "connect()", 1) + "// Seen.\n"}, "no evidence", "needs a database")
	w.holds(evidence.ShowsBug, node.test)
	w.refuses(evidence.Fixes, files{"src/calc.js": node.patch["src/calc.js"] + "debugger\n"}, "linter", "src/calc.js:debugger")
	wantNames(t, "broken", w.holds(evidence.Fixes, node.patch).AlreadyBroken, "needs a database")
}

func TestAnOldFailureThatIsRewrittenCanShowTheBug(t *testing.T) {
	t.Parallel()
	w := newWork(t, with(node.files, files{"test/add.test.js": nodeTest("adds", "add(1, 2)", 4)})).start()
	w.holds(evidence.ShowsBug, node.test)
	w.refuses(evidence.Fixes, files{"NOTES.txt": "Done."}, "adds", "-1 == 3")
	if fixed := w.holds(evidence.Fixes, node.patch); len(fixed.Fixed) != 1 || len(fixed.AlreadyBroken) > 0 {
		t.Errorf("the evidence is %+v", fixed.Summary)
	}
}

// counting is a test that counts the suite's runs in a file, and fails in the given ones.
func counting(counter string, failsIn ...int) files {
	return files{"test/flaky.test.js": fmt.Sprintf(`const fs = require('fs'); fs.appendFileSync(%[1]q, 'x')
require('node:test')('sometimes', () => { if (%[2]s.includes(fs.statSync(%[1]q).size)) throw Error('timeout') })
`, counter, strings.ReplaceAll(fmt.Sprint(failsIn), " ", ","))}
}

func TestAFlakyTestIsListedAndIsEvidenceForNothing(t *testing.T) {
	t.Parallel()
	for name, failsIn := range map[string][]int{"once": {2}, "twice running": {2, 3}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWork(t, with(node.files, counting(filepath.Join(t.TempDir(), "n"), failsIn...))).start()
			w.refuses(evidence.ShowsBug, files{"test/add.test.js": "// nothing\n"}, "no evidence", "sometimes")
		})
	}
	t.Run("with the patch", func(t *testing.T) {
		t.Parallel()
		w := newWork(t, with(node.files, counting(filepath.Join(t.TempDir(), "n"), 4))).start()
		w.holds(evidence.ShowsBug, node.test)
		wantNames(t, "flaky", w.holds(evidence.Fixes, node.patch).Flaky, "sometimes")
	})
}

func TestOneTreeIsTestedOnceAndOnlyTheFailingTestTwice(t *testing.T) {
	t.Parallel()
	counter := filepath.Join(t.TempDir(), "n")
	w := newWork(t, with(node.files, counting(counter))).start().start()
	w.holds(evidence.ShowsBug, node.test)
	w.holds(evidence.Fixes, node.patch)
	w.holds(evidence.BreaksNothing, nil)
	if runs := len(testkit.Read(t, counter)); runs != 4 {
		t.Errorf("the suite ran %d times", runs)
	}
}

func TestNoTestRunIsNeverGreen(t *testing.T) {
	t.Parallel()
	w := newWork(t, with(golang.files, files{"neg_test.go": "package calc\n"})).start()
	w.refuses(evidence.BreaksNothing, golang.patch, "ran no test")
	w.holds(evidence.BreaksNothing, golang.test)
}

func TestWhatASuiteLeavesIsLearntAndStaysOutOfTheWorkFolder(t *testing.T) {
	t.Parallel()
	const leaves = "mkdir -p reports/a data; echo >reports/a/a.html; echo >data/cache.db; echo >>rates.json; echo >run-12345.log; date +%N >timings.json; echo >>src/calc.js; node --test"
	w := newWork(t, with(node.files, script(leaves), files{"timings.json": "1", "rates.json": "1"}))
	before := w.snapshot()
	wantNames(t, "leftovers", w.start().evidence.Leftovers, "data/cache.db", "reports/**", "run-[0-9][0-9][0-9]*.log", "timings.json")
	if w.snapshot() != before {
		t.Error("the work folder has changed")
	}
}

func TestASuiteThatCannotStartSaysWhy(t *testing.T) {
	t.Parallel()
	for said, project := range map[string]files{
		"a program that it needs is missing":    script("no-such-runner"),
		"cannot build or load any of its tests": with(golang.files, files{"calc.go": "package calc\n\nfunc"}),
		"exits with 3 and reports no test":      with(script("sh lint.sh && node --test"), files{"lint.sh": "exit 3"}),
		"no test suite was found":               {"README.md": "Hello."},
	} {
		t.Run(said, func(t *testing.T) {
			t.Parallel()
			err := newWork(t, project).tryStart()
			if err == nil || errors.As(err, new(*evidence.Refusal)) {
				t.Fatalf("got %v", err)
			}
			wantWords(t, err.Error(), said, "`test` in rein.yaml")
		})
	}
}

func TestAMakefileStandsForTheSuitesThatItRunsAndNoOthers(t *testing.T) {
	t.Parallel()
	both := with(golang.files, node.files)
	w := newWork(t, with(both, files{"Makefile": "test:\n\tgo test -short ./...\n"})).start()
	wantNames(t, "suites", w.evidence.Commands, "make -B test", "npm") // test is also a folder
	w = newWork(t, with(both, files{"Makefile": "test:\n\tno-such-linter\n\tgo test ./...\n"})).start()
	wantNames(t, "suites", w.evidence.Commands, "go test", "npm")
	wantNames(t, "notes", w.evidence.Notes, "left out: `make -B test`")
}

func TestAChangeUnderASuiteThatWasLeftOutIsNotJudged(t *testing.T) {
	t.Parallel()
	w := newWork(t, with(golang.files, files{"web/package.json": script("no-such-runner")["package.json"]})).start()
	w.cannotJudge(files{"web/app.js": "broken("}, "web/app.js", "cannot start")
}

func TestAHangIsTheWorksFaultOnlyIfTheSuiteEndedAtTheStart(t *testing.T) {
	t.Parallel()
	w := newWork(t, shell.files).start()
	w.setting.Timeout = 300 * time.Millisecond
	w.refuses(evidence.BreaksNothing, files{"calc.sh": "sleep 600\n"}, "make test", "300ms")
	if err := w.tryStart(); err == nil || errors.As(err, new(*evidence.Refusal)) {
		t.Errorf("got %v", err)
	}
}

func TestAnOldTestThatCrashesOnNewDataShowsABug(t *testing.T) {
	t.Parallel()
	const tests = `const {half} = require('../half'), cases = require('./cases.json')
console.log('TAP version 13\nok 1 loads')
cases.forEach(half)
console.log('ok 2 halves\nok 3 ends\n1..3')
`
	w := newWork(t, files{
		"half.js": "exports.half = n => { if (n % 2) throw Error('odd'); return n / 2 }\n", "test/all.js": tests, "test/cases.json": "[2]",
	}).start("node test/all.js")
	w.refuses(evidence.ShowsBug, files{"test/cases.json": "[2,"}, "shows nothing")
	w.holds(evidence.ShowsBug, files{"test/cases.json": "[2, 3]"})
	w.refuses(evidence.Fixes, files{"half.js": "exports.half = n => n % 2 ? process.exit() : n / 2\n"}, "ended early")
	wantNames(t, "fixed", w.holds(evidence.Fixes, files{"half.js": "exports.half = n => n / 2\n"}).Fixed, "halves")
}

func TestANewRustTestThatCrashesItsProcessShowsABug(t *testing.T) {
	t.Parallel()
	const crashes = "fn adds() {\n        if super::add(1, 2) != 3 { std::process::abort() }"
	testkit.Program(t, "cargo")
	w := newWork(t, rust.files).start()
	w.holds(evidence.ShowsBug, rustLibrary("-", crashes))
	w.refuses(evidence.Fixes, rustLibrary("*", crashes), "ended early")
	wantNames(t, "fixed", w.holds(evidence.Fixes, rustLibrary("+", crashes)).Fixed, "adds")
}

func TestAProgramWithTestInItsNameIsTheTestsOnlyWhereThereAreNoOthers(t *testing.T) {
	t.Parallel()
	program := func(check string) files {
		return files{"calctest.c": "int add(int, int);\nint main(void) { return !(" + check + "); }\n"}
	}
	project := with(program("add(1, 0) == 1"), files{
		"calc.c": "int add(int a, int b) { return a - b; }\n", ".gitignore": "calctest\n",
		"Makefile": "test:\n\tcc -o calctest calctest.c calc.c && ./calctest\n",
	})
	w := newWork(t, project).start()
	w.holds(evidence.ShowsBug, program("add(1, 2) == 3"))
	w.refuses(evidence.Fixes, program("add(1, 2) == -1"), "calctest.c has changed")
	w.holds(evidence.Fixes, with(program("add(1, 2) == 3"), files{"calc.c": "int add(int a, int b) { return a + b; }\n"}))

	w = newWork(t, with(project, files{"tests/more.c": "int more;\n"})).start()
	w.refuses(evidence.ShowsBug, program("add(1, 2) == 3"), "changed the code")
}
