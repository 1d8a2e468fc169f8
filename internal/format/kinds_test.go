package format_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"rein/internal/testkit"
)

func TestTheReadersProblemsAreDocumented(t *testing.T) {
	t.Parallel()
	reported := regexp.MustCompile(`(?:diag\.Errorf|diag\.Warnf|refuse|warn|problem)\(.*?, "([a-z_]+)", `)
	common := testkit.Read(t, testkit.Root(), "docs", "checks.md")
	for reader, page := range map[string]string{"armaflow": "armaflow.md", "workflow": "workflow-json.md", "convert": "convert.md", "phases": "phases.md"} {
		documented, found := common+testkit.Read(t, testkit.Root(), "docs", page), 0
		sources, _ := filepath.Glob(filepath.Join(reader, "*.go"))
		for _, source := range sources {
			for _, match := range reported.FindAllStringSubmatch(testkit.Read(t, source), -1) {
				if found++; !strings.Contains(documented, "`"+match[1]+"`") {
					t.Errorf("%s reports %s, which docs/%s does not list", source, match[1], page)
				}
			}
		}
		if found == 0 {
			t.Errorf("no problem was found in the source of %s", reader)
		}
	}
}
