package media

import "testing"

func FuzzCredentialsAndSizes(f *testing.F) {
	for _, seed := range []string{"[default]\naccess_key_id = a # mine\n", `{env: {vars: {A: "b"}}}`, "1024x768", "16:9", "720p"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = parseKlingCredentials(text)
		_, _ = parseOpenclaw(text)
		if size, err := parseShape(text); err == nil && size.given() && size.height <= 0 {
			t.Errorf("%q is read as %+v", text, size)
		}
	})
}
