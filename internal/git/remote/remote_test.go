package remote_test

import (
	"errors"
	"maps"
	"os"
	"strings"
	"testing"

	"rein/internal/git"
	"rein/internal/git/objects"
	"rein/internal/git/remote"
	"rein/internal/git/repo"
	"rein/internal/testkit"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// committed returns a checkout of the files, and a store that shares its state folder.
func committed(t *testing.T, files map[string]string) (*repo.Folder, *remote.Store) {
	t.Helper()
	dir, state := testkit.Folder(t, files), testkit.Folder(t, nil)
	g := git.Runner{Dir: dir}.With("GIT_CONFIG_GLOBAL=" + os.DevNull)
	g.Config = []git.Setting{{Key: "user.name", Value: "A"}, {Key: "user.email", Value: "a@example.com"}}
	check(t, errors.Join(g.Run(t.Context(), "init"), g.Run(t.Context(), "add", "."), g.Run(t.Context(), "commit", "-m", "Start")))
	folder, err := repo.Open(dir, state)
	check(t, err)
	store, err := remote.Open(t.TempDir(), state, "r")
	check(t, err)
	return folder, store
}

func TestPruneKeepsAFleetsRefsOnlyWhileItHasRuns(t *testing.T) {
	folder, store := committed(t, map[string]string{"a": "committed words"})
	for _, fleet := range []bool{false, true} { // The second round must fetch again what the first one pruned.
		_, err := store.Originate(t.Context(), folder, nil)
		check(t, err)
		_, err = folder.Prune(t.Context(), false, func() (repo.Needs, error) { return repo.Needs{Fleet: fleet}, nil })
		check(t, err)
		all, err := objects.Store{Dir: folder.StoreFolder()}.Git().Line(t.Context(), "cat-file", "--batch-all-objects", "--batch")
		check(t, err)
		if kept := strings.Contains(all, "committed words"); kept != fleet {
			t.Errorf("with Fleet %v, the commit was kept: %v", fleet, kept)
		}
	}
}

func TestAnOriginHasOnlyTheKeysThatWereCommitted(t *testing.T) {
	folder, store := committed(t, map[string]string{".env": "A=public", "a": "old"})
	testkit.Write(t, folder.Dir, map[string]string{".env": "A=private", "sub/.env": "B=private", "a": "new"})
	origin, err := store.Originate(t.Context(), folder, nil)
	check(t, err)
	tree, err := folder.Tree(t.Context(), origin.Start.Tree)
	check(t, err)
	got, err := tree.Read(t.Context(), 100, tree.Names()...)
	if err != nil || !maps.Equal(got, map[string]string{".env": "A=public", "a": "new"}) {
		t.Errorf("got %q, %v", got, err)
	}
}
