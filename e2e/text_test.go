package e2e

import (
	"strings"
	"testing"
)

func wantText(t testing.TB, text string, says ...string) {
	t.Helper()
	for _, words := range says {
		if !strings.Contains(text, words) {
			t.Errorf("%q is missing from: %s", words, text)
		}
	}
}

func wantInOrder(t *testing.T, whole string, texts ...string) {
	t.Helper()
	rest := whole
	for _, text := range texts {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			t.Fatalf("%q is missing, or out of order, in:\n%s", text, whole)
		}
	}
}
