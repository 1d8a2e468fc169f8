package join

import (
	"strings"
	"testing"
)

func FuzzOnlyAddedLinesAreJoinedAndNoneIsLost(f *testing.F) {
	f.Add(true, "", "## New\n- a\n\n", "## New\n- b\n\n")
	f.Add(false, "a\n", "a\nimport b\n", "a\nimport b\nimport c\n")
	f.Add(false, "", "def a():\n  b\n", "def a():\n  c\n")
	f.Add(true, "=======\n", "========\n", "-------\n")
	sides := [2]string{strings.Repeat("1a", 20), strings.Repeat("2b", 20)}
	f.Fuzz(func(t *testing.T, isProse bool, base, ours, theirs string) {
		for _, text := range []string{base, ours, theirs} {
			if text != "" && !strings.HasSuffix(text, "\n") || HasMarkers([]byte(text)) {
				return // git writes whole lines, and no file has the ids of the commits that it is in
			}
		}
		marked := "<<<<<<< " + sides[0] + "\n" + ours + "||||||| 3c3c3c3\n" + base + "=======\n" + theirs + ">>>>>>> " + sides[1] + "\n"
		joined, settled := settle(map[bool]string{true: "a.md", false: "a.py"}[isProse], marked, sides)
		if settled && (!strings.HasPrefix(ours, base) || !strings.HasPrefix(theirs, base) || HasMarkers([]byte(joined))) {
			t.Errorf("a real conflict became %q", joined)
		}
		for line := range strings.Lines(ours + theirs) {
			if settled && !isBlank(line) && !strings.Contains("\n"+joined, "\n"+line) {
				t.Errorf("%q lacks %q", joined, line)
			}
		}
	})
}
