package secret_test

import (
	"errors"
	"flag"
	"io"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rein/internal/text/secret"
)

func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestString(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ setting, text, want string }{
		{"OPENAI_API_KEY=sk-12345678", "use sk-12345678, sk-12345678.", "use [redacted OPENAI_API_KEY], [redacted OPENAI_API_KEY]."},
		{"PGPASSWORD=swordfish\r", "swordfish", "[redacted PGPASSWORD]"},
		{"npm_config__authToken=abcd1234", "abcd1234", "[redacted npm_config__authToken]"},
		{"AWS_SECRET=/x9Qz/K7MDENG+b", `/x9Qz/K7MDENG+b \/x9Qz\/K7MDENG+b %2Fx9Qz%2FK7MDENG%2Bb`, "[redacted AWS_SECRET] [redacted AWS_SECRET] [redacted AWS_SECRET]"},
		{"KEY=a\"b<c\ndé12", `a\"b<c\ndé12 a\"b\u003cc\ndé12 a\"b<c\nd\u00e912 a\\\"b<c\\ndé12`, "[redacted KEY] [redacted KEY] [redacted KEY] [redacted KEY]"},
		{"DB=postgres://app:p%40ssw0rd!@db/x", "p%40ssw0rd! p@ssw0rd!", "[redacted DB] [redacted DB]"},
		{"DB=postgres://app:app@db/x", "app at postgres://app:app@db/x", "app at postgres://app:[redacted DB]@db/x"},
		{"A=b", "given-by-hand", "[redacted secret]"},
	} {
		if got := secret.NewRedactor([]string{test.setting}, "given-by-hand", "").String(test.text); got != test.want {
			t.Errorf("%s: got %s, want %s", test.setting, got, test.want)
		}
	}
}

func TestOrdinaryValuesStay(t *testing.T) {
	t.Parallel()
	for _, setting := range []string{
		"API_KEY=short", "USE_TOKEN=disabled", "GOOGLE_APPLICATION_CREDENTIALS=/home/me/key.json", "SSH_KEY=~/.ssh/id_ed25519",
		"TOKEN_FILE=secrets.txt", "MAX_TOKENS=10000000", "GIT_AUTHOR_NAME=Some Person", "KEYBOARD=us-international",
		"GIT_CONFIG_KEY_0=safe.directory", "POSTGRES_PASSWORD=postgres", "SITE=https://example.com:8080/a@b",
	} {
		if got := secret.NewRedactor([]string{setting}).String(setting); got != setting {
			t.Errorf("%s became %s", setting, got)
		}
	}
}

func TestOverlappingSecretsAreBothHidden(t *testing.T) {
	t.Parallel()
	r := secret.NewRedactor([]string{"A_KEY=11112222", "B_KEY=22223333", "C_KEY=11112222x"})
	if got, want := r.String("111122223333 11112222x"), "[redacted A_KEY][redacted B_KEY] [redacted C_KEY]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWriterAgreesWithStringHoweverItIsFed(t *testing.T) {
	t.Parallel()
	r := secret.NewRedactor([]string{"A_KEY=11112222", "B_KEY=22221111", "C_KEY=111122223", "D_KEY=33333333"})
	rapid.Check(t, func(t *rapid.T) {
		chunks := rapid.SliceOf(rapid.SampledFrom([]string{"1111", "2222", "11", "1", "2", "3", "3333", " ", "11112222"})).Draw(t, "chunks")
		var out strings.Builder
		w := r.Writer(&out)
		for _, chunk := range chunks {
			_, _ = io.WriteString(w, chunk)
		}
		if err, want := w.Close(), r.String(strings.Join(chunks, "")); err != nil || out.String() != want || strings.Contains(want, "11112222") {
			t.Fatalf("got %q, %v; want %q", out.String(), err, want)
		}
	})
}

func TestWriterHoldsBackOnlyWhatMayBeASecret(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	_, _ = io.WriteString(secret.NewRedactor([]string{"KEY=sk-12345678"}).Writer(&out), "ready\nsk-12")
	if out.String() != "ready\n" {
		t.Errorf("got %q", out.String())
	}
}

func BenchmarkWriter(b *testing.B) {
	text := []byte(strings.Repeat("an ordinary line of a test suite's output\n", 1500))
	for name, env := range map[string][]string{"none": nil, "three": {"A_KEY=sk-ant-0123456789", "B_TOKEN=ghp_0123456789", "PASSWORD=open/sesame"}} {
		b.Run(name, func(b *testing.B) {
			w := secret.NewRedactor(env).Writer(io.Discard)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				_, _ = w.Write(text)
			}
		})
	}
}

func TestAMarkerIsFoundWhereverItStands(t *testing.T) {
	r := secret.NewRedactor([]string{"DB=postgres://app:app@db/x"})
	for text, want := range map[string]string{"[redacted DB]": "DB", "[redacted UNSET_TOKEN]": "UNSET_TOKEN", "[redacted password] [redacted NAME]": ""} {
		for _, before := range []int{0, 64<<10 - 5, 65<<10 - 5, 129<<10 - 5} {
			if got, err := r.Marked(strings.NewReader(strings.Repeat("x", before) + text)); got != want || err != nil {
				t.Errorf("%s after %d bytes gave %q, %v", text, before, got, err)
			}
		}
	}
}
