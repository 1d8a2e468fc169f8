package gate

import (
	"path/filepath"
	"strings"
	"testing"

	"rein/internal/testkit"
)

func FuzzJUnit(f *testing.F) {
	f.Add(`<testsuites><testsuite><testcase classname="a" name="b"><failure/></testcase><testcase name="c"><skipped/></testcase></testsuite></testsuites>`)
	f.Add("\ufeff" + `<?xml version="1.0" encoding="ISO-8859-1"?><testsuite><testcase name="a"/></testsuite>`)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, report string) {
		testkit.Write(t, dir, map[string]string{"junit.xml": report})
		results, err := readJUnit(filepath.Join(dir, "junit.xml"))
		if err != nil && !strings.Contains(err.Error(), "is not a JUnit report") {
			t.Errorf("%q is refused with no cause: %v", report, err)
		}
		if len(results) > strings.Count(report, "<") {
			t.Errorf("%q gave %d tests", report, len(results))
		}
	})
}
