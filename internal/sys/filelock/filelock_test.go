package filelock

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"time"
)

func TestALockIsHeldUntilItIsLetGo(t *testing.T) {
	t.Parallel()
	for path, lock := range map[string]func(context.Context, string) (func(), error){
		filepath.Join(t.TempDir(), "new", "file"): File, t.TempDir(): Folder,
	} {
		unlock, err := lock(t.Context(), path)
		if err != nil {
			t.Fatal(err)
		}
		brief, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		if _, err := lock(brief, path); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a second lock on %s gave %v", path, err)
		}
		cancel()
		unlock()
		if unlock, err = lock(t.Context(), path); err != nil {
			t.Fatal(err)
		}
		unlock()
	}
}
