package suite

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"rein/internal/testkit"
)

const manyTests = 100_000

// largeFile has a piece for each of manyTests, made from a format with the test's number.
type largeFile struct{ path, head, each, tail string }

func (f largeFile) write(b *testing.B, dir string) {
	testkit.Write(b, dir, files{f.path: f.head})
	file, err := os.OpenFile(filepath.Join(dir, f.path), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	out := bufio.NewWriter(file)
	for i := range manyTests {
		fmt.Fprintf(out, f.each+"\n", i)
	}
	fmt.Fprint(out, f.tail)
	if err := out.Flush(); err != nil {
		b.Fatal(err)
	}
}

// BenchmarkRead reads 100,000 results in each format. Its process's peak memory is that of the reading.
func BenchmarkRead(b *testing.B) {
	const (
		goEvent = `{"Time":"2026-01-01T00:00:00.000000000Z","Package":"example.com/m/pkg",`
		goTest  = goEvent + `"Test":"TestTable/case_%[1]d","Action":`
		event   = `{"file":"/work/test/a.test.js","titles":["a group","does thing %[1]d"],"event":`
	)
	for name, reports := range map[string][]largeFile{
		"go": {{
			path: "reports/go.1/events",
			each: goTest + `"run"}` + "\n" +
				goTest + `"output","Output":"=== RUN   TestTable/case_%[1]d\n"}` + "\n" +
				goTest + `"output","Output":"--- PASS: TestTable/case_%[1]d (0.00s)\n"}` + "\n" +
				goTest + `"pass","Elapsed":0}`,
			tail: goEvent + `"Action":"pass"}`,
		}},
		"events": {{
			path: "reports/node.1", head: `{"event":"begin","runner":"mocha"}` + "\n",
			each: event + `"run"}` + "\n" + event + `"passed"}`, tail: `{"event":"end"}`,
		}},
		"libtest": {
			{path: "reports/cargo.1/1/list", each: "module::tests::case_%d: test"},
			{path: "reports/cargo.1/1/log", each: "ok module::tests::case_%d"},
			{path: "reports/cargo.1/1/output", each: "test module::tests::case_%d ... ok"},
		},
		"junit": {{
			path: "r.xml", head: "<testsuite>", tail: "</testsuite>",
			each: `<testcase classname="com.example.ATest" name="doesThing%d" time="0.001"/>`,
		}},
		"tap": {{path: "r.tap", each: "ok - does thing %d\n  ---\n  duration_ms: 1\n  ...", tail: "1..100000"}},
	} {
		b.Run(name, func(b *testing.B) {
			dir := testkit.Folder(b, files{"reports/cargo.1/1/status": "0"})
			for _, report := range reports {
				report.write(b, dir)
			}
			if name != "libtest" {
				os.RemoveAll(filepath.Join(dir, "reports", "cargo.1"))
			}
			for b.Loop() {
				c := newCollector("/work", dir)
				c.scan = scanFolder(dir)
				err := c.readAll(&hooks{root: dir}, c.scan.changedSince(reportScan{}), &spool{})
				if err != nil || len(c.result().Tests) != manyTests {
					b.Fatalf("%d tests, %v", len(c.Tests), err)
				}
			}
		})
	}
}

// BenchmarkRun is rein's own time around a command.
func BenchmarkRun(b *testing.B) {
	options := Options{Dir: b.TempDir(), Env: testkit.Toolchains(b)}
	for b.Loop() {
		if _, err := Run(b.Context(), Suite{Command: "true"}, options); err != nil {
			b.Fatal(err)
		}
	}
}
