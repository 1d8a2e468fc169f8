package suite

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rein/internal/testkit"
)

const manyTests = 100_000

func repeated(format string) string {
	var text strings.Builder
	for i := range manyTests {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// BenchmarkRead reads 100,000 results in each format.
func BenchmarkRead(b *testing.B) {
	const goEvent = `{"Time":"2026-01-01T00:00:00.000000000Z","Package":"example.com/m/pkg",`
	const goTest = goEvent + `"Test":"TestTable/case_%[1]d","Action":`
	const event = `{"file":"/work/test/a.test.js","titles":["a group","does thing %[1]d"],"event":`
	for _, format := range []struct {
		name    string
		reports func() files
	}{
		{"go", func() files {
			return files{"reports/go.1/events": repeated(goTest+`"run"}`+"\n"+
				goTest+`"output","Output":"=== RUN   TestTable/case_%[1]d\n"}`+"\n"+
				goTest+`"output","Output":"--- PASS: TestTable/case_%[1]d (0.00s)\n"}`+"\n"+
				goTest+`"pass","Elapsed":0}`+"\n") + goEvent + `"Action":"pass"}`}
		}},
		{"events", func() files {
			return files{"reports/node.1": `{"event":"begin","runner":"mocha"}` + "\n" +
				repeated(event+`"run"}`+"\n"+event+`"passed"}`+"\n") + `{"event":"end"}`}
		}},
		{"cargo", func() files {
			return files{
				"reports/cargo.1/1/kind": "libtest", "reports/cargo.1/1/status": "0",
				"reports/cargo.1/1/list":   repeated("module::tests::case_%d: test\n"),
				"reports/cargo.1/1/log":    repeated("ok module::tests::case_%d\n"),
				"reports/cargo.1/1/output": repeated("test module::tests::case_%d ... ok\n"),
			}
		}},
		{"junit", func() files {
			return files{"r.xml": "<testsuite>" +
				repeated(`<testcase classname="com.example.ATest" name="doesThing%d" time="0.001"/>`+"\n") + "</testsuite>"}
		}},
		{"tap", func() files {
			return files{"r.tap": repeated("ok - does thing %d\n  ---\n  duration_ms: 1\n  ...\n") + "1..100000\n"}
		}},
	} {
		b.Run(format.name, func(b *testing.B) {
			dir := testkit.Folder(b, format.reports())
			if err := os.MkdirAll(filepath.Join(dir, "reports"), 0o700); err != nil {
				b.Fatal(err)
			}
			b.ReportAllocs()
			for b.Loop() {
				c := newCollector("/work", dir)
				c.survey = surveyFolder(dir)
				err := c.readAll(&hooks{root: dir}, c.survey.changedSince(survey{}), &spool{})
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
