package markdown

import "testing"

func TestSplitFrontMatter(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]Split{
		"---\na: 1\n---\nbody\n---\n": {"---\n", "a: 1\n", "---\n", "body\n---\n"},
		"\n--- \n---":                 {"\n--- \n", "", "---", ""},
		"---\na: 1\n----\n":           {Opening: "---\n", Body: "a: 1\n----\n"},
		"# Title\n---\na: 1\n---\n":   {Body: "# Title\n---\na: 1\n---\n"},
	} {
		if got := SplitFrontMatter(text); got != want {
			t.Errorf("%q gave %q, not %q", text, got, want)
		}
	}
}

func TestUnfenced(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"Here:\n```json\n[1]\n```\nand\n```\n[2]\n```": "[1]",
		"~~~JSON\n[\"```\"]\n~~~":                      "[\"```\"]",
		"```\n[1]":                                     "[1]",
		"no block":                                     "no block",
		"It is ```json[1]```.":                         "[1]",
		"It is ```json\n[1]\n```":                      "\n[1]\n",
		"```\n[1]```":                                  "[1]",
	} {
		if got := Unfenced(text); got != want {
			t.Errorf("%q gave %q", text, got)
		}
	}
}
