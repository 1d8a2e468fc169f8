package workspace_test

import (
	"fmt"
	"slices"
	"testing"

	"rein/internal/git/workspace"
)

func TestALongListNamesFoldersAndStillEveryLoneFile(t *testing.T) {
	names := []string{"dist/index.html", "report.pdf"}
	for i := range 100 {
		names = append(names, fmt.Sprintf("dist/assets/%d/a.js", i))
	}
	want := []string{"dist/assets/ (100 files)", "dist/index.html", "report.pdf"}
	if got := workspace.Abridge(names); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
