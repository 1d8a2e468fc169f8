package plain

import (
	"slices"
	"strings"
	"testing"
)

func TestClipCountsCharactersAndMarksOnlyACut(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{"": "", "été": "été", "étés": "été…", "abcdef": "abc…"} {
		if got := Clip(text, 3); got != want {
			t.Errorf("%q became %q, not %q", text, got, want)
		}
	}
}

func TestAReplacerFindsATextHoweverTheStreamIsCut(t *testing.T) {
	t.Parallel()
	const text, want = "/a/w/x in /a/w, not /a/v or /a", "/p/x in /p, not /a/v or /a"
	for size := 1; size <= len(text); size++ {
		var out strings.Builder
		r := NewReplacer(&out, "/a/w", "/p")
		for chunk := range slices.Chunk([]byte(text), size) {
			_, _ = r.Write(chunk)
		}
		if err := r.Close(); err != nil || out.String() != want {
			t.Errorf("in pieces of %d it became %q (%v)", size, out.String(), err)
		}
	}
}
