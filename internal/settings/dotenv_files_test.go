package settings_test

import (
	"path/filepath"
	"testing"

	"rein/internal/git"
	"rein/internal/settings"
	"rein/internal/testkit"
)

func TestOnlyUntrackedDotenvFilesHoldSecrets(t *testing.T) {
	t.Parallel()
	root := testkit.Folder(t, files{
		".env.local": "A=1", "api/.env.production": "B=2", "web/.env": "C=3",
		"api/.env.test": "TRACKED=1", ".env.example": "TEMPLATE=1", "node_modules/x/.env": "OTHERS=1",
	})
	for _, args := range [][]string{{"init", "-q"}, {"add", "api/.env.test"}} {
		if err := (git.Runner{Dir: root}).Run(t.Context(), args...); err != nil {
			t.Fatal(err)
		}
	}
	same(t, []string{"B=2", "A=1", "C=3"}, settings.DotenvSecrets(settings.Options{StartDir: filepath.Join(root, "api")}))
}
