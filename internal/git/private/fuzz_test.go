package private

import (
	"maps"
	"strings"
	"testing"
)

func FuzzRequirements(f *testing.F) {
	f.Add("# a\nB_c[d, e]>=1 ; extra == 'f'\ninstall_requires = g\ndependencies = [\"h\", 'i @ j']\n")
	f.Fuzz(func(t *testing.T, manifest string) {
		found := requirements(manifest + "\nlast==1")
		if again := requirements(strings.ReplaceAll(manifest, "\n", "\r\n") + "\r\nlast==1\r\n"); !found["last==1"] || !maps.Equal(found, again) {
			t.Errorf("got %v, and with CRLF %v", found, again)
		}
	})
}
