package plain

import "testing"

func TestClipCountsCharactersAndMarksOnlyACut(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{"": "", "été": "été", "étés": "été…", "abcdef": "abc…"} {
		if got := Clip(text, 3); got != want {
			t.Errorf("%q became %q, not %q", text, got, want)
		}
	}
}
