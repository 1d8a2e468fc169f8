package cases_test

import (
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"rein/internal/flow"
	"rein/internal/format/cases"
	"rein/internal/testkit"
	"rein/internal/text/diag"
)

func read(text string) (*cases.Case, diag.List) {
	files := fstest.MapFS{"c.yaml": {Data: []byte(text)}, "start/run.sh": {Data: []byte("true\n"), Mode: 0o755}, "repo/.git/config": {}}
	return cases.Source{FS: files, Dir: "cases"}.Read("c.yaml")
}

var meaning = cmp.Options{cmpopts.IgnoreUnexported(cases.Case{}), cmpopts.IgnoreTypes(diag.Pos{}), cmpopts.EquateEmpty()}

const whole = `description: Every key
task: |
  Two
  lines
inputs:
  n: "1.10"
env:
  MODE: quick
max_cost: 1.5
worktree: true
live: false

from: HEAD
history:
  - message: Begin
    tag: v1
    files:
      a.txt: a
files:
  b.txt: ""
edits:
  deletes:
    - a.txt
  binary:
    c.bin: |
      AP8=
  executable:
    - b.txt

replies:
  ask: "VERDICT: ok"
  work[0]/fix:
    - error: "529"
    - say: Done.
      patch: "a\r\nb"
      model: m
      usage: {input: 1, output: 2, cache_read: 3}
      delay: 1s
      prompt: Fix [...]

decisions:
  ask:
    - reject: Too long.
    - choice: blue
      approve: Good.
    - timeout
  hear: signal

commands:
  deploy: Done.
  fix.tests:
    exit: 1
    stderr: It fails.

expect:
  status: failed
  cause: rejected
  message: It [...]
  steps:
    - ask: rejected
    - big: true
    - work[0]/fix
  skipped: []
  result: Done.
  text:
    ask: "No"
  fields:
    ask:
      fine: false
  changed:
    - b.txt
  files:
    b.txt: b
  absent:
    - a.txt
  calls: 0
  cost: 0.25
`

func TestACaseIsWrittenAsItIsRead(t *testing.T) {
	t.Parallel()
	for _, text := range []string{whole, "\uFEFF" + strings.ReplaceAll(whole, "\n", "\r\n")} {
		c, problems := read(text)
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		if diff := cmp.Diff(strings.Replace(whole, "  n:", `  "n":`, 1), string(cases.Marshal(c))); diff != "" {
			t.Error(diff)
		}
	}
	if c, _ := read("files: start"); string(c.Files.Binary["run.sh"]) != "true\n" || len(c.Files.Executable) != 1 {
		t.Errorf("the folder gave %+v", c.Files)
	}
}

func TestAMalformedCaseIsAnErrorWithItsPlace(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"":                                          "c.yaml: the case is empty",
		"- a":                                       "c.yaml:1:1: ",
		"task: [a":                                  "not valid YAML",
		"task: a\nreplys: {}":                       `c.yaml:2:1: a case has no key "replys" (did you mean "replies"?)`,
		"expect:":                                   "c.yaml:1:1: expect has no value",
		"expect: {status: okay}":                    `c.yaml:1:18: `,
		"expect: {step: [a]}":                       `did you mean "steps"?`,
		"expect: {text: Done.}":                     "goes under `result`",
		"expect: {fields: {a: {}}}":                 "a takes at least one field",
		"expect: {calls: -1}":                       "c.yaml:1:17: ",
		"expect: {steps: [[a]]}":                    "c.yaml:1:18: ",
		"expect: {files: {/etc/x: a}}":              `c.yaml:1:18: "/etc/x" is not a file of the project`,
		"replies: {a: {sya: b}}":                    `c.yaml:1:15: this reply block has no key "sya"`,
		"replies: {a: {binary: {b: '!'}}}":          "base64",
		"decisions: {a: aprove}":                    `did you mean "approve"?`,
		"decisions: {a: {approve: false}}":          "with no note, write just approve or reject",
		"decisions: {a: {reject: b, choice: c}}":    "c.yaml:1:16: a decision says one thing",
		"commands: {a: {exit: no}}":                 "c.yaml:1:22: ",
		"commands: {a: []}":                         "at least one entry",
		"files: {../a: b}":                          `c.yaml:1:9: "../a" is not a file of the project`,
		"files: ../elsewhere":                       "c.yaml:1:8: the files in ../elsewhere cannot be read",
		"files: repo":                               ".git/config is not a plain file of a project",
		"history: [{files: {a: b}}]":                "c.yaml:1:11: a commit needs a message",
		"edits: {writes: {.GIT/config: a}}":         "is not a file of the project",
		"from: --all":                               "c.yaml:1:7: ",
		"task: " + strings.Repeat("[", 200) + "\n]": "c.yaml",
	} {
		if _, problems := read(text); !problems.HasErrors() || !strings.Contains(problems.Error(), want) {
			t.Errorf("%.40q gave %v, and not %s", text, problems, want)
		}
	}
}

func TestPatterns(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		pattern, text string
		refitted      string // if it does not match
	}{
		{"a\nb", "a \r\nb\n\n", ""},
		{"a\n[...]\nb", "a\nb", ""},
		{"[...]\nb\n[...]", "b", ""},
		{"took [...]s", "took 3s", ""},
		{"[...]b[...]", "a\nb\nc", ""},
		{"a", "a\nb", "a\nb"},
		{"ab[...]b", "ab", "ab"},
		{"a\nb", "a\n\nb", "a\n\nb"},
		{"took [...]s\nold\nend", "took 3s\nnew\nend", "took [...]s\nnew\nend"},
		{"a\n[...]\nb\nold", "a\n1\n2\nb\nnew", "a\n[...]\nb\nnew"},
	} {
		if got := cases.Matches(c.pattern, c.text); got != (c.refitted == "") {
			t.Errorf("%q matches %q: %v", c.pattern, c.text, got)
		}
		if got := cases.Refit(c.pattern, c.text); c.refitted != "" && got != c.refitted {
			t.Errorf("%q was refitted as %q", c.pattern, got)
		}
	}
	if got := cases.Common("a\npid 1 is up\nb", "a\npid 22 is up\nb"); got != "a\npid [...] is up\nb" {
		t.Errorf("the two have %q in common", got)
	}
}

func TestAnUpdateKeepsComments(t *testing.T) {
	t.Parallel()
	const before = "# Why.\nreplies:\n  a: [b, {say: c, prompt: old}] # Two.\n\nexpect:\n  calls: 1 # Few.\n  cause: x\n"
	dir := testkit.Folder(t, map[string]string{"c.yaml": before})
	err := cases.Update(filepath.Join(dir, "c.yaml"), []cases.Change{
		{Path: []string{"expect", "calls"}, Value: 2},
		{Path: []string{"expect", "cause"}},
		{Path: []string{"replies", "a"}, Prompt: true, Index: 1, Value: "new"},
	})
	want := strings.NewReplacer("old", "new", "1", "2", "  cause: x\n", "").Replace(before)
	if got := testkit.Read(t, dir, "c.yaml"); err != nil || got != want {
		t.Errorf("got %v and:\n%s", err, got)
	}
}

func TestAFileThatIsLeftOutHidesNoOther(t *testing.T) {
	t.Parallel()
	files, err := cases.ReadFolder(fstest.MapFS{"cases": {}, "check.sh": {Data: []byte("true\n")}}, ".", "f", "cases")
	if diff := cmp.Diff(map[string][]byte{"f/check.sh": []byte("true\n")}, files.Binary); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(whole)
	f.Add("task: t\nplace: start\nprovider: {replies: {worker.md: a}}\nexpect: {outcome: done, calls: 1, steps: {path: [worker.md ok]}}")
	f.Add(`{"calls": [{"step": "worker.md", "task": 1, "go": 1, "say": null}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		_, problems := read(text)
		_, ofWeft := cases.Source{FS: fstest.MapFS{"case.yaml": {Data: []byte(text)}, "recording.json": {Data: []byte(text)}}, Dir: "c"}.ReadWeft()
		for _, problem := range append(problems, ofWeft...) {
			if problem.Kind == "" || problem.Message == "" || problem.Pos.File == "" {
				t.Errorf("%#v has no kind, cause or place", problem)
			}
		}
	})
}

func FuzzAnyTextIsWrittenSoThatItReadsBack(f *testing.F) {
	for _, seed := range []string{"", "a", "no", "1e3", "a: b", "- a", "a\n", " a\nb", "a \n \n\tb\n", "a\n\n", "a\r\nb", "\x1b[0m\u0085\n😀", "a #b", "<<", "a\n---\n"} {
		f.Add(seed, seed+"\nb")
	}
	f.Fuzz(func(t *testing.T, text, other string) {
		text = strings.ToValidUTF8(text, "?")
		c := &cases.Case{
			Name: "c", File: "cases/c.yaml", Task: &text, Inputs: map[string]string{"n": text},
			Replies: map[string][]flow.Reply{"a": {{Say: text, Blank: text == ""}, {Say: text, Prompt: text, Model: "m"}}}, Expect: cases.Expect{Status: "ok"},
		}
		back, problems := read(string(cases.Marshal(c)))
		if diff := cmp.Diff(c, back, meaning); len(problems) > 0 || diff != "" {
			t.Errorf("%v\n%s", problems, diff)
		}
		if common := cases.Common(text, other); !cases.Matches(common, text) || !cases.Matches(cases.Refit(common, other+"x"), other+"x") {
			t.Errorf("the pattern %q does not hold", common)
		}
	})
}
