package check_test

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"

	"rein/internal/flow"
	"rein/internal/testkit"
	"rein/internal/text/yamlnode"
)

func matches(pattern, text string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestEveryKindIsDocumentedAndShown(t *testing.T) {
	t.Parallel()
	page := testkit.Read(t, testkit.Root(), "docs", "checks.md")
	rows := strings.Join(matches(`(?m)^(\| .*)$`, page), "\n")
	documented := slices.Sorted(slices.Values(matches("[|,] `(\\w+)`", rows)))

	shown := map[string]bool{}
	show := func(files map[string]string) {
		_, problems := loadAndCheck(t, files)
		for _, p := range problems {
			shown[p.Kind] = true
		}
	}
	for _, path := range badFiles(t) {
		show(archive(testkit.Read(t, path)))
	}
	// These two are not fit to keep as text files.
	show(archive("name: caf\xe9\n"))
	show(archive("steps:\n" + strings.Repeat("- log: x\n", flow.MaxSteps+1)))
	if diff := cmp.Diff(documented, slices.Sorted(maps.Keys(shown))); diff != "" {
		t.Errorf("kinds differ (-documented +shown):\n%s", diff)
	}

	for _, pkg := range []string{"check", "flow", "format/folder", "yamlnode"} {
		sources, _ := filepath.Glob(filepath.Join(testkit.Root(), "internal", pkg, "*.go"))
		for _, source := range sources {
			for _, kind := range matches(`diag\.(?:Errorf|Warnf)\([^"\n]*"([a-z_]+)",`, testkit.Read(t, source)) {
				if !slices.Contains(documented, kind) {
					t.Errorf("%s reports %s, which docs/checks.md does not list", source, kind)
				}
			}
		}
	}
}

func TestTheManualsExamplesPassTheCheckerAndTheSchema(t *testing.T) {
	t.Parallel()
	examples := matches("(?s)```yaml\n(.*?)```", testkit.Read(t, testkit.Root(), "docs", "flows.md"))
	if len(examples) == 0 {
		t.Fatal("there are no examples")
	}
	validate := validator(t)
	for _, example := range examples {
		if _, problems := loadAndCheck(t, archive(example)); len(problems) > 0 {
			t.Errorf("%s\n%v", example, problems)
		}
		if err := validate(example); err != nil {
			t.Errorf("%s\n%v", example, err)
		}
	}
	for _, bad := range []string{"name: x", "steps: [{id: a}]", "steps: [{run: x, model: low}]", "steps: [{ask: x, gates: [regex]}]"} {
		if validate(bad) == nil {
			t.Errorf("the schema accepts %s", bad)
		}
	}
}

func validator(t *testing.T) func(text string) error {
	t.Helper()
	var parsed jsonschema.Schema
	if err := json.Unmarshal([]byte(flow.Format(flow.JSONSchema())), &parsed); err != nil {
		t.Fatal(err)
	}
	schema, err := parsed.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	return func(text string) error {
		root, problems := yamlnode.Parse("flow.yaml", text)
		if len(problems) > 0 {
			return problems
		}
		return schema.Validate(root.Words())
	}
}

func TestGeneratedDocsAreCurrent(t *testing.T) {
	t.Parallel()
	schema, err := json.MarshalIndent(flow.JSONSchema(), "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	testkit.Golden(t, filepath.Join(testkit.Root(), "docs", "flow.schema.json"), string(schema)+"\n")
	testkit.Golden(t, filepath.Join(testkit.Root(), "docs", "reference.md"), flow.Language().Reference())
}
