package confine_test

import (
	"context"
	"path/filepath"
	"slices"
	"testing"

	"rein/internal/git"
	"rein/internal/git/repo"
	"rein/internal/step/confine"
	"rein/internal/testkit"
)

func TestAStepThatIsStoppedLeavesNoSecretFileOpenToTheNext(t *testing.T) {
	t.Parallel()
	dir, home := testkit.Folder(t, map[string]string{"api/.env": "API_KEY=a1b2c3d4e5f6\n"}), t.TempDir()
	if err := (git.Runner{Dir: dir}).Run(t.Context(), "init", "--quiet"); err != nil {
		t.Fatal(err)
	}
	checkout, err := repo.Open(dir, home)
	if err != nil {
		t.Fatal(err)
	}
	guard := &confine.Guard{Home: home, Checkout: checkout}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	guard.Policy(stopped, checkout, nil)
	if hidden := guard.Policy(t.Context(), checkout, nil).Hidden; !slices.Contains(hidden, filepath.Join(checkout.Dir, "api", ".env")) {
		t.Errorf("api/.env is not among %v", hidden)
	}
}

func TestSecretFilesAreHiddenThoughAnIndexIsDamaged(t *testing.T) {
	t.Parallel()
	dir, home := testkit.Folder(t, map[string]string{"api/.env": "API_KEY=a1b2c3d4e5f6\n", "nested/.env": "API_KEY=f6e5d4c3b2a1\n"}), t.TempDir()
	for _, top := range []string{dir, filepath.Join(dir, "nested")} {
		if err := (git.Runner{Dir: top}).Run(t.Context(), "init", "--quiet"); err != nil {
			t.Fatal(err)
		}
		testkit.Write(t, top, map[string]string{".git/index": "rubbish"})
	}
	checkout, err := repo.Open(dir, home)
	if err != nil {
		t.Fatal(err)
	}
	hidden := (&confine.Guard{Home: home, Checkout: checkout}).Policy(t.Context(), checkout, nil).Hidden
	for _, folder := range []string{"api", "nested"} {
		if !slices.Contains(hidden, filepath.Join(checkout.Dir, folder, ".env")) {
			t.Errorf("%s/.env is not among %v", folder, hidden)
		}
	}
}
