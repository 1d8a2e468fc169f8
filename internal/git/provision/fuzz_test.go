package provision

import (
	"strings"
	"testing"
)

func FuzzRepointing(f *testing.F) {
	f.Add("#!/my/shop/v/bin/python -E\nVIRTUAL_ENV=/my/shop/v:/my/shop2 file:///my/shop \"/my/shop/w/a shop\"")
	f.Fuzz(func(t *testing.T, text string) {
		for _, to := range []string{"/copy", "/my/shop/w/a shop"} {
			r := Copier{From: "/my/shop", To: to}.repointer()
			once := r.file("bin/a", []byte(text+"\n/my/shop/src"))
			if !strings.HasSuffix(string(once), "\n"+to+"/src") || !strings.Contains(text, "/shop") && !strings.Contains(text, to) && !strings.HasPrefix(string(once), text) {
				t.Errorf("for %s it became %q", to, once)
			}
			if twice := r.file("bin/a", once); string(twice) != string(once) {
				t.Errorf("%q still led to the checkout, and became %q", once, twice)
			}
		}
	})
}
