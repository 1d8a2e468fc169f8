package ticket

import "testing"

func TestAHeadingInACodeBlockOpensNoSection(t *testing.T) {
	for code, want := range map[string]string{
		"```\n## Comments\nkept\n```":      "[Context] ``` ## Comments kept ```",
		"~~~\n## Acceptance criteria\n~~~": "[Context] ~~~ ## Acceptance criteria ~~~",
		"```\nnever closed":                "[Context] ``` never closed",
	} {
		c := Content{Text: "# Title\n\n## Context\n" + code + "\n## Acceptance criteria\nIt works.\n## Comments\nChat.\n"}
		if rest, criteria := c.Asks(); rest != want || criteria != "It works." {
			t.Errorf("%q gave %q and %q", code, rest, criteria)
		}
	}
}
