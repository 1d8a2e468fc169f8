package blob_test

import (
	"strings"
	"testing"

	"rein/internal/journal/blob"
	"rein/internal/text/secret"
)

func TestAnEditKeepsEachMarkersOwnSecretOrIsRefused(t *testing.T) {
	t.Parallel()
	store := &blob.Store{
		Dir: t.TempDir(), Vault: &blob.Vault{Dir: t.TempDir()},
		Secrets: secret.NewRedactor([]string{"PW=first-secret-1", "PW=other-secret-2"}),
	}
	ref, err := store.Keep("a: first-secret-1\nb: other-secret-2\ntyped: [redacted PW]\n")
	if err != nil {
		t.Fatal(err)
	}
	for edit, want := range map[string]string{
		"b: @\nnew\na: @\n":        "b: other-secret-2\nnew\na: first-secret-1\n",
		"a: @\nc: @\ntyped: @\n":   "a: first-secret-1\nc: other-secret-2\ntyped: [redacted PW]\n",
		"x: @\ny: @\nz: @":         "x: first-secret-1\ny: other-secret-2\nz: [redacted PW]",
		"which of the three: @?\n": "",
	} {
		got, err := store.OriginalOfEdit(strings.ReplaceAll(edit, "@", "[redacted PW]"), ref)
		if got != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q, %v", edit, got, err)
		}
	}
}

func TestAPartOfATextKeepsItsSecretsForAnotherProcess(t *testing.T) {
	t.Parallel()
	dir, vault, rest := t.TempDir(), t.TempDir(), strings.Repeat("\xff first-secret-1\n", 5000)
	store := &blob.Store{Dir: dir, Vault: &blob.Vault{Dir: vault}, Secrets: secret.NewRedactor([]string{"PW=first-secret-1"})}
	whole, err := store.Keep("ok\n" + rest)
	if err != nil {
		t.Fatal(err)
	}
	part, err := store.After(whole, 3)
	if err != nil {
		t.Fatal(err)
	}
	later := &blob.Store{Dir: dir, Vault: &blob.Vault{Dir: vault}, Secrets: secret.NewRedactor(nil)}
	if got, err := later.Original(part); got != rest || err != nil {
		t.Errorf("got %.40q, %v", got, err)
	}
	if got := later.Secrets.String("first-secret-1"); got != "[redacted PW]" {
		t.Errorf("what was put back is then shown as %s", got)
	}
}
