package gate_test

import (
	"strings"
	"testing"

	"rein/internal/flow"
	"rein/internal/step/gate"
)

func TestPromisesByWording(t *testing.T) {
	t.Parallel()
	const section, twice, names = "Needs me is at most 2 lines", "no file appears in two lists", "every line names a file"
	for _, test := range []struct{ invariant, result, want string }{
		{section, "## Needs me\n- a\n- b\n## Can wait\n- c", "kept: 2 lines"},
		{section, "## Needs me\r\n- a\r\n### Soon\r\n* b\r\n1. c", "broken: 3 lines"},
		{section, "## Needs me\na\nb\nc", "broken: 3 lines"},
		{section, "## Urgent\n- a\n- b\n- c", "unchecked: no heading"},
		{section, "nothing to report", "kept: whole result"},
		{"at most 2 lines", "a\n\nb", "kept: 2 lines"},
		{"The result is at most 1 line.", "a\nb", "broken: 2 lines"},
		{"at most 2 lines per file", "a\nb\nc", "unchecked: no program"},
		{twice, "## A\n- a.md | x\n- a.md | y\n- none\n## B\n- b.md | see a.md\n- none", "kept"},
		{twice, "## A\n- `a.md` | x\n## B\n- ./a.md: y", `broken: a.md is under both "A" and "B"`},
		{twice, "nothing to report", "unchecked: no lists"},
		{names, "# Title\nIntro.\n- `src/a.go:12` is long.\n- Makefile\n- .gitignore\n```\n- code\n```", "kept"},
		{names, "- a.go\n~~~\n- code\n```\n- more code\n~~~", "kept"},
		{names, "- a.go\n- It is done.", "broken: It is done."},
		{names, "- e.g. 1.5 or v2.x, at https://example.com/a.html. Done.Next", "broken: no file"},
		{names, "nothing to report", "unchecked: no list"},
		{names, "", "unchecked: no list"},
		{"no author names", "a", "unchecked: no program"},
	} {
		inv := flow.Invariant{Text: test.invariant}
		promise := gate.Keep(t.Context(), inv, subject(t, test.result, nil))
		expect(t, promise.Status, promise.Detail, test.want)
		if gate.Checkable(inv) == strings.Contains(test.want, "no program") {
			t.Errorf("%s: Checkable is %v", inv.Text, gate.Checkable(inv))
		}
	}
}

func TestPromisesByGate(t *testing.T) {
	t.Parallel()
	for want, g := range map[string]flow.Gate{
		"kept":                    {Name: "command", Command: argv("true")},
		"broken: exited 1":        {Name: "command", Command: argv("false")},
		"unchecked: cannot start": {Name: "command", Command: argv("no-such-program")},
		"unchecked: no snapshot":  {Name: "red-first", Command: argv("true")},
	} {
		promise := gate.Keep(t.Context(), flow.Invariant{Text: "at most 1 line", Gate: &g}, subject(t, "a\nb", nil))
		expect(t, promise.Status, promise.Detail, want)
	}
}

func TestReadVerdict(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		answer  string
		verdict gate.Verdict
		text    string
	}{
		{"VERDICT: ok", gate.OK, ""},
		{"\uFEFF\n verdict:REDO!\r\n \r\n    code\n", gate.Redo, "    code\n"},
		{"**VERDICT:** ok.\nfine", gate.OK, "fine"},
		{"## **Verdict**: `redo`\nwhy", gate.Redo, "why"},
		{"VERDICT: ok, mostly\nx", gate.Unreadable, "x"},
		{"VERDICT:\nok", gate.Unreadable, "ok"},
		{"\nFine.\nVERDICT: ok", gate.None, "\nFine.\nVERDICT: ok"},
		{"", gate.None, ""},
	} {
		if verdict, rest := gate.ReadVerdict(test.answer); verdict != test.verdict || test.answer[rest:] != test.text {
			t.Errorf("%q: got %q and %q", test.answer, verdict, test.answer[rest:])
		}
	}
}

func TestOverreach(t *testing.T) {
	t.Parallel()
	both := strings.Repeat("x$ ", 100_000) + "\n```Bash\n$ ls\n```\n--- a/x\n@@ -1 +1 @@"
	for _, test := range []struct {
		answer  string
		granted []flow.Tool
		want    []string
	}{
		{both, nil, []string{"line 2 shows a command", "line 5 shows a patch"}},
		{both, []flow.Tool{flow.ToolShell}, []string{"line 5"}},
		{both, []flow.Tool{flow.ToolWrite}, []string{"line 2"}},
		{both, flow.AllTools, nil},
		{"$5 a month\n```shader\n---", nil, nil},
	} {
		got := gate.Overreach(strings.NewReader(test.answer), test.granted)
		if len(got) != len(test.want) {
			t.Fatalf("with %v: got %q, want %q", test.granted, got, test.want)
		}
		for i, want := range test.want {
			if !strings.HasPrefix(got[i], want) {
				t.Errorf("with %v: got %q, want %q", test.granted, got[i], want)
			}
		}
	}
}
