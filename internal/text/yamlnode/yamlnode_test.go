package yamlnode_test

import (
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
