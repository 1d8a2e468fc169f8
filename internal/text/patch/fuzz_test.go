package patch

import (
	"io"
	"slices"
	"strings"
	"testing"
)

func FuzzADiffIsReadTheSameInAnyPieces(f *testing.F) {
	f.Add("diff --git a/a b/a\nold mode 100644\nnew mode 100755\n@@ -1 +1 @@\n-a\n+b\ndiff --git a/go.sum b/go.sum\n@@ -0,0 +1 @@\n+c\n", uint8(40), uint16(2000), uint8(6))
	f.Fuzz(func(t *testing.T, text string, copies uint8, size uint16, piece uint8) {
		diff, limit := strings.Repeat(text, int(copies)), int(size)
		read := func(piece int) (string, []Part) {
			write := func(w io.Writer) error {
				for chunk := range slices.Chunk([]byte(diff), piece) {
					if _, err := w.Write(chunk); err != nil {
						return err
					}
				}
				return nil
			}
			abridged, _ := Abridge(limit, write) // Only a full diff stops the writing, and that is no error.
			parts, _ := Split(func(int, bool) int { return limit }, write)
			return abridged, parts
		}
		abridged, parts := read(len(diff) + 1)
		if again, partsAgain := read(int(piece) + 1); again != abridged || !slices.Equal(parts, partsAgain) {
			t.Errorf("in pieces it is %q and %v, not %q and %v", again, partsAgain, abridged, parts)
		}
		if abridged != diff && (len(diff) <= limit || !strings.Contains(abridged, "left out]\n") && !strings.Contains(abridged, "is cut here")) {
			t.Errorf("it was cut without need, or without a word: %q", abridged)
		}
		if slices.ContainsFunc(parts, func(p Part) bool { return len(p.Hunks) > limit }) {
			t.Errorf("a part is over %d bytes: %v", limit, parts)
		}
	})
}
