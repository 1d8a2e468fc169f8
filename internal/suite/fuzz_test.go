package suite

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"rein/internal/testkit"
)

// FuzzReportsAndManifests gives a text to one runner's reader, or to the finders, with each kind of line ending.
func FuzzReportsAndManifests(f *testing.F) {
	readers := []struct {
		files string
		pass  string // no test passes without this word
		read  func(c *collector, dir string) error
		seed  string
	}{
		{"events", "pass", (*collector).readGo, `{"Action":"run","Package":"a","Test":"T/x"}
{"Action":"output","Package":"a","Test":"T/x","Output":"b\n"}
{"Action":"pass","Package":"a","Test":"T/x"}
{"Action":"fail","Package":"a","FailedBuild":"a"}`},
		{"hook", "passed", func(c *collector, dir string) error { return c.readEvents(filepath.Join(dir, "hook")) }, `{"event":"begin","runner":"jest"}
{"event":"run","file":"/a","titles":["a","b"]}
{"event":"passed","titles":["c"],"output":"d"}
{"event":"end"}`},
		{"1/log 1/list 1/output stderr", "ok", (*collector).readCargo, "ok a::b\nfailed: c\nd e\nf: test\n---- e stdout ----\nerror: could not compile `g`\n"},
		{"doc/1/log", "ok", func(c *collector, dir string) error { return c.readCargo(filepath.Join(dir, "doc")) }, "ok a.rs - b (line 3)\nignored a.rs - (line 1)\n"},
		{"junit.xml", "testcase", (*collector).readCTest, `<testsuite><testcase name="a" status="run"/><testcase name="b" status="notrun"><skipped message="c"/></testcase></testsuite>`},
		{"maven", "\x00", func(c *collector, dir string) error {
			log := &mavenLog{}
			defer c.addMavenErrors(log, false)
			return eachLineOf(filepath.Join(dir, "maven"), log.take)
		}, "[INFO] --- surefire\n[ERROR] Failed to execute goal a:compile on project b\n[ERROR] The forked VM terminated\n"},
		{"Makefile", "", nil, ".PHONY: a \\\n test\ntest: A=1\na test:: b\n"},
		{"justfile", "", nil, "@check *a b='c':\n"},
		{"package.json", "", nil, `{"scripts": {"test": "node dist/a", "build": "b"}, "main": "dist/a", "packageManager": "yarn@1"}`},
		{"package.json a/package.json", "", nil, `{"name": "a", "workspaces": [], "dependencies": {"a": "*"}, "exports": ["./junit.xml"], "scripts": {"test": "t", "build": "b"}}`},
		{"CMakeLists.txt", "", nil, "project(a)\nenable_testing()\noption(A_TESTS \"b\" OFF)\n"},
		{"go.work a/go.mod", "", nil, "use (\n./a\n../b\n)\n"},
		{"Cargo.toml a/Cargo.toml", "", nil, "[package]\n[workspace.lints]\n"},
		{"pyproject.toml test_a.py", "", nil, "import a\nasync def test_a(): pass\n"},
	}
	for i, reader := range readers {
		f.Add(uint8(i), reader.seed)
	}
	f.Add(uint8(4), `<testsuite><testcase/></testsuite>`)
	dir := testkit.Folder(f, map[string]string{"status": "0", "1/kind": "libtest", "1/package": "p", "doc/1/kind": "doc", "doc/1/package": "p"})
	f.Fuzz(func(t *testing.T, choice uint8, text string) {
		reader := readers[int(choice)%len(readers)]
		read := func(text string) any {
			for name := range strings.FieldsSeq(reader.files) {
				_ = os.Remove(filepath.Join(dir, name)) // Writing over a file waits for the disk.
				testkit.Write(t, dir, map[string]string{name: text})
			}
			if reader.read == nil {
				return []any{Find(dir, strings.Fields(reader.files), nil), FindArtifacts(dir, strings.Fields(reader.files), nil)}
			}
			c := newCollector(dir, "/rein-hooks")
			if reader.read(c, dir) != nil {
				return nil
			}
			checkWellFormed(t, c.Tests)
			mayPass := strings.Contains(text, reader.pass) || strings.Contains(text, `\u`)
			if !mayPass && slices.ContainsFunc(c.Tests, func(test Test) bool { return test.Status == Passed }) {
				t.Errorf("a test has passed: %+v", c.Tests)
			}
			return c.Tests
		}
		if got := read(text); utf8.ValidString(text) && !strings.Contains(text, "\r") {
			if again := read(strings.ReplaceAll(text, "\n", "\r\n")); !reflect.DeepEqual(got, again) {
				t.Errorf("got %+v, but with CRLF %+v", got, again)
			}
		}
	})
}
