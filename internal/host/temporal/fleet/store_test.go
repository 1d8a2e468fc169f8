package fleet

import (
	"bytes"
	"sync"
	"testing"

	"rein/internal/git"
)

func TestUploadsOfOneContentDoNotDisturbEachOther(t *testing.T) {
	address := t.TempDir()
	if err := (git.Runner{Dir: address}).Run(t.Context(), "init", "--bare", "--template="); err != nil {
		t.Fatal(err)
	}
	sender, content := &Stores{Home: t.TempDir(), Own: address}, bytes.Repeat([]byte("the same words\n"), 10_000)
	var uploads sync.WaitGroup
	for range 6 {
		receiver := &Stores{Home: t.TempDir()}
		uploads.Go(func() {
			store, hash, err := sender.Put(t.Context(), "r", content)
			if err != nil {
				t.Error(err)
				return
			}
			if got, err := receiver.Get(t.Context(), "r", store, hash); err != nil || !bytes.Equal(got, content) {
				t.Errorf("another machine got %d bytes of %d: %v", len(got), len(content), err)
			}
		})
	}
	uploads.Wait()
}
