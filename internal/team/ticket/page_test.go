package ticket

import "testing"

func TestLinesOfTheBodyAreNoFields(t *testing.T) {
	t.Parallel()
	const quote = "```\nStatus: 502 Bad Gateway\nOwner: x\n```\n"
	for _, body := range []string{"\n## Context\n" + quote, "\n## Context\nStatus: 502\nOwner: x\n", "\nIt says:\n" + quote} {
		p := pageOf("# Outage\n" + body)
		if owner := p.get(ownerField); owner != "" {
			t.Errorf("%q has the owner %q", body, owner)
		}
		if got := p.set(statusField, "testing").String(); got != "# Outage\n\nStatus: testing\n"+body {
			t.Errorf("%q became %q", body, got)
		}
	}
}

func FuzzAFieldThatIsSetReadsBack(f *testing.F) {
	f.Add("# 0001-basket\n\nOwner: dev\nStatus: queued\n\n## Context\nCompleted: never\n")
	f.Add("---\nowner: dev\n---\nText")
	f.Add("---\n## a comment\n---\nText")
	f.Fuzz(func(t *testing.T, text string) {
		for _, field := range []string{statusField, completedField} {
			edited := pageOf(text).set(field, "new").String()
			if got := pageOf(edited).get(field); got != "new" {
				t.Errorf("%q became %q, whose %s is %q", text, edited, field, got)
			}
		}
	})
}
