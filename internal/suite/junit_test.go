package suite

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"rein/internal/testkit"
)

const junitSample = `<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="outer">
    <testsuite name="inner"><testcase name="no class"/></testsuite>
    <testcase classname="C" name="bad" file="a.py">
      <failure message="1 != 2"><![CDATA[at a.py:3]]></failure><system-out>printed</system-out>
    </testcase>
    <testcase classname="C" name="bad"><error>raised</error></testcase>
    <testcase classname="C" name="flaky"><flakyFailure>once</flakyFailure></testcase>
    <testcase classname="C" name="skipped"><skipped/></testcase>
    <testcase classname="C" name="disabled" status="notrun"/>
    <testcase classname="D" name="initializationError"><failure message="no class"/></testcase>
    <error message="the suite did not load"/>
  </testsuite>
</testsuites>
`

func TestReadJUnit(t *testing.T) {
	want := []Test{
		{Name: "outer > inner > no class", Status: Passed},
		{Name: "C > bad", Status: Failed, File: "a.py", Output: "1 != 2\nat a.py:3\nprinted"},
		{Name: "C > bad #2", Status: Failed, Output: "raised"},
		{Name: "C > flaky", Status: Passed},
		{Name: "C > skipped", Status: Skipped},
		{Name: "C > disabled", Status: Skipped},
		{Name: "D > initializationError", Status: Errored, Output: "no class"},
		{Name: "outer", Status: Errored, Output: "the suite did not load"},
	}
	for i := range want {
		want[i].Runner = JUnit
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().
		String(strings.Replace(junitSample, "UTF-8", "UTF-16", 1))
	saved := files{
		"clean":         junitSample,
		"BOM and CRLF":  "\ufeff" + strings.ReplaceAll(junitSample, "\n", "\r\n"),
		"UTF-16":        utf16,
		"Latin-1":       strings.NewReplacer("UTF-8", "ISO-8859-1", "once", "\xe9").Replace(junitSample),
		"invalid bytes": strings.Replace(junitSample, "once", "\x00\x1b[0m \xff", 1),
	}
	dir := testkit.Folder(t, saved)
	for name := range saved {
		got, err := ReadJUnit(filepath.Join(dir, name))
		diff := cmp.Diff(want, got)
		if diff != "" || err != nil {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestReadJUnitSaysWhatIsWrong(t *testing.T) {
	dir := testkit.Folder(t, files{
		"cut": junitSample[:200], "other": "<coverage/>", "text": "passed", "huge": junitSample,
	})
	if err := os.Truncate(filepath.Join(dir, "huge"), MaxReportSize+1); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"cut": "line 6: unexpected EOF", "other": "not JUnit", "text": "not JUnit", "huge": "256 MiB",
		"absent": "no such file",
	} {
		_, err := ReadJUnit(filepath.Join(dir, name))
		problem, ok := errors.AsType[*ReportError](err)
		if !ok || filepath.Base(problem.Path) != name || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}

func TestJUnitFilesThatACommandWrites(t *testing.T) {
	t.Parallel()
	const one = `<testsuite><testcase classname="C" name="a" file="a.py"/></testsuite>`
	runScenarios(t, JUnit, []scenario{
		{
			name:  "only new reports count",
			files: files{"one": one, "a.py": "", "old.xml": junitSample, "env/pyvenv.cfg": "", "node_modules/a": ""},
			command: "mkdir -p build/test-results && cp one build/test-results/TEST-C.xml && " +
				"cp one env/a.xml && cp one node_modules/a.xml && echo '<coverage>' >other.xml && " +
				"printf '1..1\\nok\\n'",
			want:    []string{"passed C > a"},
			sources: map[string]string{"C > a": "a.py"},
		},
		{
			name:    "beside a runner that is hooked",
			files:   files{"one": one, "b.test.js": nodeImports + `test("b", () => {});`},
			command: "node --test && cp one one.xml",
			want:    []string{"passed C > a", "passed b.test.js > b"},
			runners: []Runner{JUnit, NodeTest},
		},
	})
}

func TestABrokenOrHugeReportIsAnError(t *testing.T) {
	t.Parallel()
	const grow = "dd if=/dev/null bs=1048576 seek=257 of="
	for command, want := range map[string]string{
		"echo '<testsuite><testcase' >r.xml":          "in r.xml: XML syntax error on line 2",
		"printf '<testsuite name=' >r.xml":            "in r.xml: ",
		"echo '<testsuite>' >r.xml;" + grow + "r.xml": "in r.xml: it is larger than the limit of 256 MiB",
		grow + "r.tap": "in r.tap: it is larger than the limit of 256 MiB",
		`echo x >"$PYTHONPATH/../../reports/node.1"`: "from node: line 1 is not an event",
	} {
		_, err := runIn(t, testkit.Folder(t, nil), command)
		if !errors.As(err, new(*ReportError)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", command, err, want)
		}
	}
}

func FuzzJUnit(f *testing.F) {
	f.Add(junitSample)
	f.Add("<testsuite><testcase><testcase/></testcase></testsuite>")
	f.Fuzz(func(t *testing.T, report string) {
		var tests []Test
		err := parseJUnit(strings.NewReader(report), func(c *junitCase) { tests = append(tests, c.test()) })
		if errors.Is(err, io.EOF) && len(tests) > 0 {
			t.Error("a report with tests is called empty")
		}
		checkWellFormed(t, tests)
	})
}

func checkWellFormed(t *testing.T, tests []Test) {
	numberRepeats(tests)
	seen := map[string]bool{"": true}
	for _, test := range tests {
		if seen[test.Name] || test.Status == "" || len(test.Output) > maxOutput+len(omission) {
			t.Fatalf("ill-formed: %+v", test)
		}
		seen[test.Name] = true
	}
}
