package journal_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"rein/internal/journal"
	"rein/internal/testkit"
)

func TestTheDatabaseAloneHasEveryRunThoughOthersStillHaveItOpen(t *testing.T) {
	const writers = 6
	home := t.TempDir()
	var running sync.WaitGroup
	for i := range writers {
		store := open(t, home)
		running.Go(func() {
			begin(t, store, fmt.Sprint("run-", i)).Close()
			if err := store.Checkpoint(); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	alone := testkit.Folder(t, map[string]string{"rein.db": testkit.Read(t, home, "rein.db")})
	if runs, err := open(t, alone).List(journal.Filter{}); len(runs) != writers || err != nil {
		t.Errorf("the copy has %d runs: %v", len(runs), err)
	}
}

func TestARunWithAFolderAndNoEventsIsLost(t *testing.T) {
	store := open(t, t.TempDir())
	begin(t, store, "known")
	testkit.Write(t, store.Dir(""), map[string]string{
		filepath.Join("known", journal.StepsFile): "", filepath.Join("lost", journal.StepsFile): "", "starting/blobs/a": "",
	})
	if lost, err := store.Lost(0); !slices.Equal(lost, []string{"lost"}) || err != nil {
		t.Errorf("got %q, %v", lost, err)
	}
	if _, err := store.Find("lost"); err == nil || !strings.Contains(err.Error(), "-wal") {
		t.Errorf("got %v", err)
	}
}
