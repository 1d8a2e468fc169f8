package ticket

import "testing"

func FuzzAFieldThatIsSetReadsBack(f *testing.F) {
	f.Add("# 0001-basket\n\nOwner: dev\nStatus: queued\n\n## Context\nCompleted: never\n")
	f.Add("---\nowner: dev\n---\nText")
	f.Fuzz(func(t *testing.T, text string) {
		for _, field := range []string{statusField, completedField} {
			edited := pageOf(text).set(field, "new").String()
			if got := pageOf(edited).get(field); got != "new" {
				t.Errorf("%q became %q, whose %s is %q", text, edited, field, got)
			}
		}
	})
}
