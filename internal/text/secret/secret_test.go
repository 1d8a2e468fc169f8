package secret_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"os"
	"slices"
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
		{"DB_PW=hunter2hunter2", "hunter2hunter2", "[redacted DB_PW]"},
		{"DB_PW=s3cr3t", "s3cr3t", "[redacted DB_PW]"},
		{"JWT_SECRET=correct horse battery", "correct horse battery", "[redacted JWT_SECRET]"},
		{"MAPS_KEY=Xk29fjs8Qa", "Xk29fjs8Qa", "[redacted MAPS_KEY]"},
		{"AUTHORIZATION=Bearer Xk29fjs8Qa", "token Xk29fjs8Qa", "token [redacted AUTHORIZATION]"},
		{"SLACK_WEBHOOK_URL=https://chat.test/T01/Xk29fjs8Qa", "https://chat.test/T01/Xk29fjs8Qa", "[redacted SLACK_WEBHOOK_URL]"},
		{"DB=postgres://u:ab/cd99efgh@db/app", "postgres://u:ab/cd99efgh@db/app", "postgres://u:[redacted DB]@db/app"},
		{"DB=jdbc:postgresql://db/app?user=a&password=swordfish&ssl=true", "password=swordfish&ssl=true", "password=[redacted DB]&ssl=true"},
		{"DB=Server=db;User Id=sa;Pwd={a;b c99x};", "Pwd={a;b c99x}", "Pwd={[redacted DB]}"},
		{"DB=host=db password='two words!'", "two words!", "[redacted DB]"},
		{"DB=host=db password=cat", "a cat, password=cat", "a cat, password=[redacted DB]"},
		{"DB=AccountName=a;AccountKey=Xk29fjs8Qa==;EndpointSuffix=core", "Xk29fjs8Qa== core", "[redacted DB] core"},
		{"DB=u:sword@fish@tcp(db:3306)/app", "u:sword@fish@tcp(db:3306)/app", "u:[redacted DB]@tcp(db:3306)/app"},
		{"DB=https://app:app@db/x", "Basic YXBwOmFwcA==", "Basic [redacted DB]"},
		{`GCP={"type":"service_account","client_secret":"Xk29fjs8Qa"}`, "service_account Xk29fjs8Qa", "service_account [redacted GCP]"},
		{"A_TOKEN=Xk29fjs8QaXk29fjs8Qb", "it said Xk29fjs8QaXk…", "it said [redacted A_TOKEN]…"},
	} {
		if got := secret.NewRedactor([]string{test.setting}).String(test.text); got != test.want {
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
		"SORT_KEY=created_at", "PARTITION_KEY=tenantId", "CACHE_KEY=user-profile-v2", "SECRET_KEY=development", "AUTH_ENABLED=true",
		"NEXT_PUBLIC_AUTH_DOMAIN=example.com", "NEXT_PUBLIC_API_KEY=Xk29fjs8Qa", "COOKIE_SECRET=shop.example.com", "API_TOKEN=whatever",
		"AUTH_URL=https://login.shop.io/oauth2/token", "WEBHOOK_URL=https://shop.io/api/webhook", "API_KEY=your-api-key-here",
		"DB_PASSWORD=${VAULT_PASSWORD}", "SIGNING_KEY=keys/signing.pem", "PASSWORD_POLICY=moderate", "TOKEN_HEADER=X-Auth-Token",
		"REGISTRY=https://npm.shop.io:8443/@scope/package", "OLDPWD=/nowhere/much", "SEARCH=https://shop.io/?key=price&token=",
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
		chunks := rapid.SliceOf(rapid.SampledFrom([]string{
			"1111", "2222", "11", "1", "2", "3", "3333", " ", "11112222",
			"\n", "ghp_", githubToken, githubToken[4:], "://u:", "Xk29fjs8Qa77@db", "…", "MTExMTIy", "MjI=",
			"-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----", keyLines[0], "+", "abcd",
		})).Draw(t, "chunks")
		var out strings.Builder
		w := r.Writer(&out)
		for chunk := range slices.Chunk([]byte(strings.Join(chunks, "")), rapid.IntRange(1, 50).Draw(t, "size")) {
			_, _ = w.Write(chunk)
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

// These are in pieces so that no scanner takes this file for a leak.
var (
	githubToken = "ghp_" + "R8d2Kq0ZxV7mN4bT1yLw9cFh3JsA6uEo5PiG"
	keyLines    = []string{
		"MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj",
		"MzEfYyjiWA4R4/M2bS1GB4t7NXp98C3SC6dVMvDuictGeurT8jNbvJZHtCSuYEvu", "dn/RsYEONbwQ",
	}
	key = "-----BEGIN " + "PRIVATE KEY-----\n" + strings.Join(keyLines, "\n") + "\n-----END PRIVATE KEY-----"
)

func TestAKeyIsHiddenWhateverStandsBetweenItsLines(t *testing.T) {
	t.Parallel()
	for _, env := range [][]string{nil, {"TLS_KEY=" + key}, {"TLS_KEY=" + strings.ReplaceAll(key, "\n", `\n`)}} {
		r := secret.NewRedactor(env)
		for _, between := range []string{"\n", "\n+", "\n-", "\n    ", "\r\n", `\n`, `\\n`, " ", "\nkey.pem:12:", "\" +\n\t\""} {
			got := r.String("before " + strings.ReplaceAll(key, "\n", between) + " after")
			if slices.ContainsFunc(keyLines, func(line string) bool { return strings.Contains(got, line[:10]) }) ||
				!strings.HasPrefix(got, "before ") || !strings.HasSuffix(got, " after") {
				t.Errorf("with %d variables and %q between the lines: %s", len(env), between, got)
			}
		}
		if got := r.String("+" + keyLines[1]); env != nil && got != "+[redacted TLS_KEY]" {
			t.Errorf("one line alone became %s", got)
		}
	}
}

func TestASecretIsHiddenInBase64WhereverItStands(t *testing.T) {
	t.Parallel()
	const password = "hunter2hunter2-and-more"
	r := secret.NewRedactor([]string{"DB_PW=" + password})
	for before := range 70 {
		encoded := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("u", before) + ":" + password + strings.Repeat(".", 60)))
		got := r.String(encoded[:76] + "\n" + encoded[76:])
		if left := len(strings.ReplaceAll(got, secret.Marker("DB_PW"), "")); left > len(encoded)-len(password) {
			t.Errorf("after %d bytes: %s", before, got)
		}
	}
}

func TestTokensAreKnownByTheirShapes(t *testing.T) {
	t.Parallel()
	r, random := secret.NewRedactor(nil), githubToken[4:]
	for token, name := range map[string]string{
		githubToken: "github-pat", "AKIA" + "Q7RZ2MXK4TBN6WPD": "aws-access-token", "sk_live_" + random[:24]: "stripe-access-token",
		"sk-ant-api03-" + random + random: "anthropic-api-key", "glpat-" + random: "gitlab-pat", "npm_" + random: "npm-access-token",
		"xoxb-" + "1234567890-9876543210-" + random[:24]: "slack-bot-token", "eyJ" + random + ".eyJ" + random + "." + random: "jwt",
	} {
		for _, form := range []string{"@", "f(@, 1)", `"a\n@\n"`, "?t%3D@&", "\x1b[31m@\x1b[0m"} {
			if got, want := r.String(strings.Replace(form, "@", token, 1)), strings.Replace(form, "@", secret.Marker(name), 1); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
	if got := r.String("amqp://app:" + random + "@mq.shop.io"); got != "amqp://app:[redacted url-password]@mq.shop.io" {
		t.Errorf("got %s", got)
	}
}

func TestCodeAndItsExamplesStay(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		`password = "hunter2hunter2"; api_key = "d41d8cd98f00b204e9800998ecf8427e"`, "AKIA" + "IOSFODNN7EXAMPLE", "sk_test_placeholder",
		"ghp_" + strings.Repeat("x", 36), "postgres://app:Xk29fjs8Qa77@localhost/db", "postgres://app:${DB_PASSWORD}@db/x",
		"npm_config_registry_is_a_variable_of_npm_itself", "commit 3f786850e387550fdab836ed7e6dc881de23001b",
		"strings.HasPrefix(s, \"-----BEGIN PRIVATE KEY-----\")\ncommit 3f786850e387550fdab836ed7e6dc881de23001b",
		"-----END PRIVATE KEY-----\n-----BEGIN CERTIFICATE-----\n" + keyLines[0],
	} {
		if got := secret.NewRedactor(nil).String(text); got != text {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestJSONStaysJSONAndItsCutsGiveItBack(t *testing.T) {
	t.Parallel()
	text, _ := json.Marshal(map[string]any{"pin": 1234567890, "said": "a\"b\\c 99 and\n" + key, "n": 12})
	clean, cuts := secret.NewRedactor([]string{"A_PASSWORD=1234567890", `B_PASSWORD=a"b\c 99`}).JSON(string(text))
	if !json.Valid([]byte(clean)) || len(cuts) != 2+len(keyLines) {
		t.Fatalf("%d cuts in %s", len(cuts), clean)
	}
	for _, cut := range slices.Backward(cuts) {
		clean = clean[:cut.At] + cut.Text + clean[cut.At+cut.Len:]
	}
	if clean != string(text) {
		t.Errorf("got %s, want %s", clean, text)
	}
}

func BenchmarkWriter(b *testing.B) {
	code, err := os.ReadFile("recognise.go")
	if err != nil {
		b.Fatal(err)
	}
	for kind, text := range map[string]string{"log": "an ordinary line of a test suite's output\n", "code": string(code)} {
		text := []byte(strings.Repeat(text, 60_000/len(text)))
		for name, env := range map[string][]string{"none": nil, "three": {"A_KEY=sk-ant-0123456789", "B_TOKEN=ghp_0123456789", "PASSWORD=open/sesame"}} {
			b.Run(kind+"/"+name, func(b *testing.B) {
				w := secret.NewRedactor(env).Writer(io.Discard)
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					_, _ = w.Write(text)
				}
			})
		}
	}
}

func BenchmarkFirstUse(b *testing.B) {
	env := []string{"A_KEY=sk-ant-0123456789", "DB=postgres://u:swordfish@db/x", "HOME=/home/me", "LANG=C.UTF-8"}
	for b.Loop() {
		secret.NewRedactor(env).String("a short task")
	}
}
