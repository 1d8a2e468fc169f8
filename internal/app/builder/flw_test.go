package builder_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rein/internal/app/builder"
	"rein/internal/testkit"
)

func TestAFLWFileIsWrittenOnlyFromAValidPlanAndOverNothing(t *testing.T) {
	t.Parallel()
	dir := testkit.Folder(t, map[string]string{
		"types": `["sleeper"]`, "good": `[{"agent_type": "starter"}]`, "bad": `[{"agent_type": "sleeper"}]`, "taken.flw": "mine",
	})
	write := func(plan, name string) error {
		_, err := builder.FLWStep("write", []string{filepath.Join(dir, "types"), filepath.Join(dir, plan), filepath.Join(dir, name)})
		return err
	}
	err := write("bad", "new/x.flw")
	if _, absent := os.Stat(filepath.Join(dir, "new")); err == nil || !strings.Contains(err.Error(), "- sleeper_1: nothing leads") || absent == nil {
		t.Errorf("an invalid plan gave %v, and its folder %v", err, absent)
	}
	if err := write("good", "taken.flw"); err == nil || testkit.Read(t, dir, "taken.flw") != "mine" {
		t.Errorf("a file that appeared during the run gave %v", err)
	}
	for range 2 { // as when a killed run is resumed
		if err := write("good", "new/x.flw"); err != nil || !strings.Contains(testkit.Read(t, dir, "new", "x.flw"), `"id": "starter-1"`) {
			t.Error(err)
		}
	}
}
