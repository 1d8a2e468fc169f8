package agent

import (
	"os"
	"path/filepath"
	"testing"

	"rein/internal/testkit"
)

func TestLinksToOneProgramShareItsVersionUnlessTheirNamesDiffer(t *testing.T) {
	t.Parallel()
	file := filepath.Join(testkit.Folder(t, map[string]string{"shim": ""}), "shim")
	linked := func(name string) string {
		link := filepath.Join(t.TempDir(), name)
		if err := os.Symlink(file, link); err != nil {
			t.Fatal(err)
		}
		return identity([]string{link})
	}
	if first, second, other := linked("codex"), linked("codex"), linked("gemini"); first != second || first == other {
		t.Errorf("they are known as %s, %s and %s", first, second, other)
	}
}
