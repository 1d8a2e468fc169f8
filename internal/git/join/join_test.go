package join

import (
	"slices"
	"testing"

	"rein/internal/git"
	"rein/internal/testkit"
)

func TestLinesAddedAtOnePlace(t *testing.T) {
	t.Parallel()
	const a, b, c = "func A() {\n\tgo()\n}\n", "\nfunc B() {\n\tgo()\n}\n", "\nfunc C() {\n\tgo()\n}\n"
	files := map[string][4]string{ // These are the base, the two sides and the result, which is empty for a conflict.
		"braces.go":  {a, a + b, a + c, a + b + c},
		"NEWS.rst":   {"Changes\n=======\n", "Changes\n=======\n- a\n", "Changes\n=======\n- b\n", "Changes\n=======\n- a\n- b\n"},
		"heading.md": {"# 1\n", "# New\n- a\n\n# 1\n", "# New\n- b\n\n# 1\n", "# New\n- a\n- b\n\n# 1\n"},
		"CHANGES":    {"", "News\n- a\n", "News\n- b\n", "News\n- a\n- b\n"},
		"crlf.txt":   {"x\r\n", "x\r\na\r\n", "x\r\nb\r\n", "x\r\na\r\nb\r\n"},
		"unended":    {"x", "x\na", "x\nb", "x\na\nb\n"},
		"imports.py": {"x\n", "import a\nimport c\nx\n", "import b\nimport c\nx\n", "import a\nimport c\nimport b\nx\n"},
		"twice.py":   {"x\n", "x\ndef f():\n  a\n", "x\ndef f():\n  b\n"},
		"twice.yaml": {"x: 1\n", "x: 1\ny: 2\n", "x: 1\ny: 3\n"},
		"edited.md":  {"x\n", "a\n", "b\n"},
		"under.rst":  {"Changes\n=======\n", "Changes\n~~~~~~~\n", "Changes\n-------\n"},
		"new.txt":    {"", "a\n", "b\n"},
	}
	ctx, g := t.Context(), git.Runner{Dir: t.TempDir(), Config: []git.Setting{{Key: "user.name", Value: "U"}, {Key: "user.email", Value: "u@x"}}}
	run := func(args ...string) string {
		out, err := g.Line(ctx, args...)
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	run("init")
	var commits []string
	for i := range 3 {
		for name, texts := range files {
			if texts[i] != "" {
				testkit.Write(t, g.Dir, map[string]string{name: texts[i]})
			}
		}
		run("add", "-A")
		args := []string{"commit-tree", "-m", "side", run("write-tree")}
		if i > 0 {
			args = append(args, "-p", commits[0])
		}
		commits = append(commits, run(args...))
	}
	m, err := Commits(ctx, g, [2]string(commits[1:]))
	if err != nil {
		t.Fatal(err)
	}
	for name, texts := range files {
		got, clashes := run("show", m.Tree+":"+name)+"\n", texts[3] == ""
		if slices.Contains(m.Clashes, name) != clashes || HasMarkers([]byte(got)) != clashes || !clashes && got != texts[3] {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
