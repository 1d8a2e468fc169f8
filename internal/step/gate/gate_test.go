package gate_test

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rein/internal/flow"
	"rein/internal/step/gate"
	"rein/internal/step/risk"
	"rein/internal/testkit"
	"rein/internal/text/diag"
)

type files = map[string]string

func subject(t *testing.T, text string, tree files) *gate.Subject {
	t.Helper()
	output := filepath.Join(testkit.Folder(t, files{"the output.md": text}), "the output.md")
	return &gate.Subject{
		Text: func() (string, error) { return text, nil },
		File: func() (string, error) { return output, nil },
		Dir:  testkit.Folder(t, tree),
		Env:  []string{"PATH=" + os.Getenv("PATH")},
	}
}

func script(text string) *flow.Command { return &flow.Command{Script: flow.Literal(text, diag.Pos{})} }

func argv(words ...string) *flow.Command {
	cmd := &flow.Command{}
	for _, word := range words {
		cmd.Argv = append(cmd.Argv, flow.Literal(word, diag.Pos{}))
	}
	return cmd
}

// expect takes a status, a colon and a part of the detail.
func expect[S ~string](t *testing.T, status S, detail, want string) {
	t.Helper()
	if wantStatus, part, _ := strings.Cut(want, ": "); string(status) != wantStatus || !strings.Contains(detail, part) || len(detail) > 10_000 {
		t.Errorf("got %s: %.600s\nwant %s", status, detail, want)
	}
}

func judge(t *testing.T, g flow.Gate, s *gate.Subject, want string) {
	t.Helper()
	result := gate.Judge(t.Context(), g, s)
	expect(t, result.Status, result.Detail, want)
}

const report = `<?xml version="1.0" encoding="ISO-8859-1"?><coverage line-rate="0.75"><sources><source>src</source></sources><packages><package><classes>
<class filename="pay/a.py"><lines><line number="1" hits="1"/><line number="2" hits="0"/></lines></class>
<class filename="b.py"><lines><line number="1" hits="3"/><line number="2" hits="1"/></lines></class></classes></package></packages></coverage>`

func TestGates(t *testing.T) {
	t.Parallel()
	regex := func(pattern string, present bool) flow.Gate {
		return flow.Gate{Name: "regex", Pattern: flow.Word{Text: pattern}, Present: present}
	}
	command := func(cmd *flow.Command) flow.Gate { return flow.Gate{Name: "command", Command: cmd} }
	red := func(cmd *flow.Command) flow.Gate {
		return flow.Gate{Name: "red-test", Red: true, Expect: 1, Command: cmd}
	}
	covered := func(settings string) files {
		return files{"project.yml": "coverage: " + settings, "coverage.xml": report}
	}
	var (
		verdict  = flow.Gate{Name: "verdict", Passes: 2}
		overall  = flow.Gate{Name: "coverage"}
		reject   = flow.Gate{Name: "reject"}
		quote    = flow.Gate{Name: "quote", Source: "notes"}
		notes    = files{"notes/a.md": "It's a long\r\n  way home", "notes/b.bin": "\x00\x00\xff"}
		rules    = files{"orchestrate/project.yml": "\uFEFFstandards:\r\n  immediate_reject: [be kind, {rule: no prints, pattern: 'print\\('}]"}
		tests    = files{"t.sh": "echo 1 is not 2; exit 1", "-t.sh": "exit 1", "a $(b).sh": "exit 1", "ok.sh": ""}
		runTest  = red(argv("sh", "{test}"))
		showTest = red(script(`printf '<%s>' {test} "${test}"; exit 1`))
	)
	for _, test := range []struct {
		gate flow.Gate
		text string
		tree files
		want string
	}{
		{flow.Gate{Name: "nope"}, "", nil, "broken: no gate"},
		{flow.Gate{Name: "length", MinLines: 2, MaxLines: 2}, "a\r\n \r\nb", nil, "passed: 2 lines"},
		{flow.Gate{Name: "length", MaxLines: 1}, "a\nb", nil, "failed: at most 1"},
		{flow.Gate{Name: "length", MinLines: 1}, "\n", nil, "failed: at least 1"},

		{regex("^FAIL .*x$", false), "éé\r\nFAIL x\r\n", nil, "failed: line 2: FAIL x"},
		{regex("^fail", false), "FAIL", nil, "passed: nothing matches"},
		{regex("done", true), "no", nil, "failed: must match"},
		{regex("(", true), "", nil, "broken: not a regular expression"},
		{regex(`^(\w+\s?)+\1$`, false), strings.Repeat("ab", 40) + "!x!", nil, "broken: backtracks"},

		{verdict, "- **PASS** a\n2. pass: b\nPASSED c\nfailure is no option\nfail_fast is on", nil, "passed: 2 checks"},
		{verdict, "PASS a\nPASS b\n> 1) _Cannot verify_ c", nil, "failed: Cannot verify"},
		{verdict, "PASS a", nil, "failed: at least 2"},

		{command(argv("grep", "-q", "hello", "{file}")), "hello", nil, "passed: exited 0"},
		{command(script("grep -q hello {file} && cat '{file}' && exit 4")), "hello", nil, "failed: exited 4, and should exit 0:\nhello"},
		{command(script("seq 100000; exit 1")), "", nil, "failed: 99999\n100000"},
		{flow.Gate{Name: "command", Command: script("exit 3"), Expect: 3}, "", nil, "passed: exited 3"},
		{flow.Gate{Name: "command", Command: script("sleep 600"), Timeout: 20 * time.Millisecond}, "", nil, "failed: within 20ms"},
		{command(argv("no-such-program")), "", nil, "broken: no-such-program"},
		{command(script("no-such-program")), "", nil, "broken: exited 127"},
		{command(argv("echo", "{test}")), "", nil, "broken: no {test}"},
		{command(nil), "", nil, "broken: needs a command"},

		{red(nil), " \n", nil, "failed: empty"},
		{red(nil), "done", nil, "failed: FAILS:"},
		{red(nil), "FAILS: x", nil, "passed: words alone"},
		{flow.Gate{Name: "red-test"}, "FAILS: x", nil, "failed: still says"},
		{runTest, "FAILS: x\n**TEST:** `t.sh`", tests, "passed: 1 is not 2"},
		{runTest, "FAILS: x\nTEST: ok.sh", tests, "failed: it passes"},
		{runTest, "FAILS: x", tests, "failed: TEST: path"},
		{runTest, "FAILS: x\nTEST: /bin/sh", tests, "failed: not a file inside"},
		{runTest, "FAILS: x\nTEST: --version", tests, "failed: not a file inside"},
		{runTest, "FAILS: x\nTEST: -t.sh", tests, "passed: sh ./-t.sh"},
		{showTest, "FAILS: x\nTEST: a $(b).sh::c; d", tests, "passed: <a $(b).sh::c; d><>"},
		{red(script("echo 'test result: FAILED. 0 passed; 1 failed'; exit 101")), "FAILS:", nil, "passed: exited 101"},
		{red(script("echo 'error: could not compile'; exit 101")), "FAILS:", nil, "failed: did not run"},
		{red(script("echo '/usr/bin/python3: No module named pytest'; exit 1")), "FAILS:", nil, "broken: not set up"},

		{overall, "", covered("{overall: 75}"), "passed: 75.0%"},
		{overall, "", covered("{overall: 0.8}"), "failed: floor is 80%"},
		{overall, "", covered("{critical: 1}"), "broken: does not set coverage.overall"},
		{overall, "", covered("{overall: lots}"), "broken: project.yml:1"},
		{overall, "", nil, "broken: no project.yml"},
		{overall, "", files{"project.yml": "coverage: {overall: 1}"}, "failed: no coverage report"},
		{flow.Gate{Name: "coverage", Floor: "critical", Paths: []string{"src/pay/**"}}, "", covered("{critical: 60%}"), "failed: 50.0%"},
		{flow.Gate{Name: "coverage", Floor: "critical", Paths: []string{"none/*"}}, "", covered("{critical: 0}"), "failed: no lines of"},

		{reject, "x\nprint(1)", rules, "failed: no prints (line 2"},
		{reject, "x", rules, "passed: be kind"},
		{reject, "x", files{"project.yml": "standards: {immediate_reject: [be kind]}"}, "broken: has a pattern"},

		{quote, "A 5\" nail.\n\nShe says “It’s a long way,” and \"not so\".", notes, "passed: 1 quotation"},
		{quote, `"a short way home"`, notes, `failed: "a short way home"`},
		{quote, "", nil, "broken: notes"},
	} {
		t.Run(test.gate.Name+" "+test.want, func(t *testing.T) {
			t.Parallel()
			judge(t, test.gate, subject(t, test.text, test.tree), test.want)
		})
	}
}

func TestGreenRunsTheNewestTestNamed(t *testing.T) {
	t.Parallel()
	s := subject(t, "patched", files{"new.sh": "test -e fixed", "old.sh": ""})
	s.Earlier = func(yield func(string, error) bool) {
		_ = yield("a plan", nil) && yield("TEST: new.sh", nil) && yield("TEST: old.sh", nil)
	}
	green := flow.Gate{Name: "red-test", Command: argv("sh", "{test}")}
	judge(t, green, s, "failed: `sh new.sh` exited 1")
	testkit.Write(t, s.Dir, files{"fixed": ""})
	judge(t, green, s, "passed: new.sh")
}

func TestColdCommandNeedsProofThatNothingIsHot(t *testing.T) {
	t.Parallel()
	g := flow.Gate{Name: "command", Command: argv("false"), Cold: &flow.Cold{Command: *argv("true"), Threshold: 0.7}}
	for _, test := range []struct {
		text    string
		ranking risk.Ranking
		want    string
	}{
		{"calm.go", risk.Ranking{"pay.go": 0.9}, "passed: cold command"},
		{"calm.go and pay.go", risk.Ranking{"pay.go": 0.9}, "failed: `false`"},
		{"no file", risk.Ranking{"pay.go": 0.9}, "failed: `false`"},
		{"calm.go", nil, "failed: `false`"},
	} {
		s := subject(t, test.text, nil)
		s.Ranking = func() risk.Ranking { return test.ranking }
		judge(t, g, s, test.want)
	}
}

func TestRedFirst(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "node")
	suite := func(checks ...string) string {
		text := "const {test} = require('node:test'), {ok} = require('node:assert'), add = require('./add');\n"
		for _, check := range checks {
			text += "test('" + check + "', () => ok(" + check + "));\n"
		}
		return text
	}
	const buggy, fixed, old = "module.exports = (a, b) => a - b", "module.exports = (a, b) => a + b", "add(2, 2) == 4"
	plain := argv("node", "--test", "{test}")
	junit := argv("node", "--test", "--test-reporter=junit", "--test-reporter-destination={results}", "{test}")
	for name, test := range map[string]struct {
		command *flow.Command
		now     files
		want    string
	}{
		"a new file":           {plain, files{"add.js": fixed, "b.test.js": suite("add(1, 2) == 3")}, "passed: b.test.js fails on"},
		"a new case":           {junit, files{"add.js": fixed, "a.test.js": suite(old, "add(1, 2) == 3")}, "passed: a.test.js"},
		"a new module":         {junit, files{"add.js": fixed, "c.js": "", "b.test.js": "require('./c');" + suite("true")}, "passed: b.test.js"},
		"only an old case red": {junit, files{"add.js": fixed, "a.test.js": suite(old, "add(1, 0) == 1")}, "failed: no new test fails"},
		"always green":         {plain, files{"add.js": fixed, "b.test.js": suite("true")}, "failed: no new test fails"},
		"still red":            {plain, files{"b.test.js": suite("add(1, 2) == 3")}, "failed: do not pass"},
		"no test":              {plain, files{"add.js": fixed}, "failed: added no test"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			start := files{"add.js": buggy, "a.test.js": suite(old)}
			s := subject(t, "", start)
			testkit.Write(t, s.Dir, test.now)
			s.Files = func(context.Context) ([]string, error) { return slices.Sorted(maps.Keys(test.now)), nil }
			s.Original = func(context.Context) (string, error) { return testkit.Folder(t, start), nil }
			judge(t, flow.Gate{Name: "red-first", Command: test.command}, s, test.want)
		})
	}
}

func TestPatternsReadAsInPython(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ pattern, match, miss string }{
		{`(?P<w>\w+) (?P=w)\b`, "so so", "so to"},
		{`(?P<a>x)(y)\2`, "xyy", "xyx"},
		{`end\Z`, "the end", "the end\n"},
		{`\\Z`, `\Z`, "Z"},
		{`^a{,2}$`, "aa", "aaa"},
		{`^(?:ab)*+c|^x++x`, "ababc", "xx"},
		{`(?<!not )done(?=!)`, "done!", "not done!"},
		{`(?iu)^É\_\<a`, "é_<A", "e_<a"},
		{`^[]a-c[]+\U0001F600$`, "[a]😀", "d😀"},
		{`^[+-[]x`, "Ax", "ax"},
		{`(?s)\A(.)*z`, strings.Repeat("a\n", 200_000) + "z", "a"},
	} {
		re, err := gate.CompilePattern(test.pattern)
		if err != nil {
			t.Error(err)
			continue
		}
		for text, want := range map[string]bool{test.match: true, test.miss: false} {
			if got, err := re.MatchString(text); got != want || err != nil {
				t.Errorf("%s on %.20q: got %v, %.80v", test.pattern, text, got, err)
			}
		}
	}
}

func TestEveryGateOfTheCatalogHasAJudge(t *testing.T) {
	t.Parallel()
	var listed []string
	for _, section := range flow.Language().Gates {
		listed = append(listed, section.Name)
	}
	if slices.Sort(listed); !slices.Equal(listed, gate.Names()) {
		t.Errorf("the catalog has %q, and the judges are %q", listed, gate.Names())
	}
}
