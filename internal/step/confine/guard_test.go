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
