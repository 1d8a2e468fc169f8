package yamlnode_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"rein/internal/flow"
	"rein/internal/text/yamlnode"
)

func TestData(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		`[yes, "yes", Off, y, 1.50, "1", .inf, nan, ~, !!str 2]`: `[true,"yes",false,"y",1.5,"1",".inf","nan",null,"2"]`,
		"a: &a {x: 1, y: 1}\nb: {y: 2, <<: [*a, {x: 3, z: 3}]}":  `{"a":{"x":1,"y":1},"b":{"x":1,"y":2,"z":3}}`,
		"---\na: 1\n---\n": `{"a":1}`,
		`{"a":"\ud83d\ude00 \\ud83d\\ude00 \u00e9 \/"}`:           `{"a":"😀 \\ud83d\\ude00 é /"}`,
		strings.Repeat("[", 100) + "1" + strings.Repeat("]", 100): strings.Repeat("[", 100) + "1" + strings.Repeat("]", 100),
	} {
		if root, problems := yamlnode.Parse("f", text); len(problems) > 0 || flow.Format(root.Data()) != want {
			t.Errorf("%s: got %+v, %v", text, root, problems)
		}
	}
}

func TestLocatorFindsACharacterInEveryStyle(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"k: é plain\n  folded X",
		`k: "\t\x41\u00e9\U0001F600\"\\ X"`,
		"k: \"joined\\\n   \\ X\"",
		"k: 'it''s\n\n  X'",
		"k: &a !!str |2- # comment\n    one\n\n  # two X\n",
		"k: >\n  one\n  two\n\n    X\n",
		"j: &a 'X'\nk: *a",
	} {
		root, problems := yamlnode.Parse("f", text)
		if len(problems) > 0 {
			t.Fatalf("%q: %v", text, problems)
		}
		n := root.Get("k")
		pos := n.Locator()(strings.Index(n.Text, "X"))
		if rest := []rune(strings.Split(text, "\n")[pos.Line-1])[pos.Column-1:]; len(rest) == 0 || rest[0] != 'X' {
			t.Errorf("%q: got %v", text, pos)
		}
	}
}

func TestDuration(t *testing.T) {
	t.Parallel()
	const refused = -1
	for text, want := range map[string]time.Duration{
		"90": 90 * time.Second, "0.25": 250 * time.Millisecond, "1h 30m": 90 * time.Minute, "2d": 48 * time.Hour, "1d1s": 24*time.Hour + time.Second,
		"-1": refused, "1e30": refused, "d": refused, "5 minutes": refused, "[1]": refused, "NaN": refused,
	} {
		var r yamlnode.Reader
		n, _ := yamlnode.Parse("f", text)
		got := r.Duration(n)
		if len(r.Problems) > 0 {
			got = refused
		}
		if got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func TestPastedTextIsReportedByItsCause(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"steps:\n  - ask:\u00a0Hello\n":                          "2:9 no-break space",
		"steps:\n  - id: a\n    ask:\u00a0Hello\n":               "3:9 no-break space",
		"steps:\u00a0\n  - log: x\n":                             "1:7 no-break space",
		"steps:\n  - ask\u00a0: Hello\n":                         "2:8 no-break space",
		"steps:\n\u00a0\u00a0- log: x\n":                         "2:1 no-break space",
		"steps:\n  -\u202flog: x\n":                              "2:4 U+202F",
		"steps: [{log:\u00a0x}]\n":                               "1:14 no-break space",
		"a: 1\n\u00a0\nb: 2\n":                                   "2:1 no-break space",
		"a: |\n  note:\u00a0x\nb:\u00a02\n":                      "3:3 no-break space",
		"a: |\n  note\u00a0: x\n  \u00a0y\nb: Oui\u00a0:\u00a0x": "",
		"```yaml\nsteps: []\n```\n":                              "1:1 Markdown code fence",
		"~~~\nsteps: []\n~~~\n":                                  "1:1 Markdown code fence",
		"Sure: here it is: \n\n```yaml\nsteps: []\n```\nBye.\n":  "3:1 Markdown code fence",
		"steps: []\n```\n":                                       "2:1 Markdown code fence",
		"a: |\n  ```\n  x\n  ```\n":                              "",

		"ask: Fix issue #12, and leave the rest.": `1:16 "#12, and leave the rest."`,
		"- Fix #12":                                      `1:7 "#12"`,
		"ask: #12 is broken":                             `1:6 "#12 is broken"`,
		"ask: &a Post it\n  in #general":                 `2:6 "#general"`,
		"ask: Lines that start with # are comments.":     `1:28 "# are comments."`,
		`run: git commit -m "Fix #12"`:                   `1:25 "#12\""`,
		"ask: Do it. # Keep it short.\nb: Do it # cheap": "",
		"model: low #cheap\nn: 2 #3 was slow\nc: a#1":    "",
		"a: \"x\" #1\nb: Do it  #later\nc: #none\n#1":    "",
	} {
		_, problems := yamlnode.Parse("f", text)
		place, cause, _ := strings.Cut(want, " ")
		switch {
		case want == "" && len(problems) == 0:
		case len(problems) != 1 || fmt.Sprint(problems[0].Pos.Line, ":", problems[0].Pos.Column) != place || !strings.Contains(problems[0].Message, cause):
			t.Errorf("%q gives %v, want %s", text, problems, want)
		}
	}
}
