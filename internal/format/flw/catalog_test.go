package flw

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"rein/internal/testkit"
)

func TestTheCatalogHoldsTheFactsOfEachType(t *testing.T) {
	t.Parallel()
	type facts struct {
		Display                 string
		Inputs, Outputs, Config map[string]string
		Flags                   []string
		Fields                  []string `json:"output_fields"`
	}
	numbered := func(s slots) map[string]string {
		keys := map[string]string{}
		for slot, key := range s {
			if key != "" {
				keys[strconv.Itoa(slot)] = key
			}
		}
		return keys
	}
	got := map[string]facts{}
	for _, name := range builtin().names {
		a := builtin().types[name]
		got[name] = facts{a.display, numbered(a.inputs), numbered(a.outputs), a.schema, a.flags, a.fields}
	}
	agrees := func(path string, whole bool) {
		var want map[string]facts
		if err := json.Unmarshal([]byte(testkit.Read(t, path)), &want); err != nil {
			t.Fatal(err)
		}
		unlisted := cmpopts.IgnoreMapEntries(func(name string, _ facts) bool { return !whole && want[name].Display == "" })
		if diff := cmp.Diff(want, got, unlisted, cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare)); diff != "" {
			t.Errorf("%s:\n%s", path, diff)
		}
	}
	agrees("testdata/some_types.json", false)
	for _, published := range testkit.OutsideSamples(t, "flw", "agent-types.json") {
		agrees(published, true)
	}
}

func TestEveryTypeIsFoundByItsLabelInAnySpelling(t *testing.T) {
	t.Parallel()
	c := builtin()
	if len(c.names) != 89 {
		t.Errorf("the catalog has %d types", len(c.names))
	}
	for _, name := range c.names {
		for _, label := range []string{c.types[name].display, strings.ToUpper(name) + " (12)", squeeze(name), strings.ReplaceAll(name, "_", " - ")} {
			if got := c.resolve(label); got != c.types[name] {
				t.Errorf("%q is %s, want %s", label, got.name, name)
			}
		}
	}
}

func TestANewerCatalogBringsItsOwnRules(t *testing.T) {
	t.Parallel()
	catalog, problems := LoadCatalog("testdata/newer_catalog.json")
	if problems != nil {
		t.Fatal(problems)
	}
	const path = "testdata/newer.flw"
	want := []string{"config_type weigher-1", "gate_branches sorter-1", "terminal_outbound printer-1"}
	if problems := CheckFile(path, Options{Catalog: catalog}).Problems; !slices.Equal(kinds(problems), want) {
		t.Error(problems)
	}
	if got := kinds(CheckFile(path, Options{}).Problems); !slices.Contains(got, "unknown_type scales-1") {
		t.Errorf("with the built-in catalog: %v", got)
	}
}

func TestABadCatalogIsRefused(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		`{"nodes": []}`:                                  `:1:1: a catalog needs "agents"`,
		`{"agents": {"a": 1}}`:                           `:1:13: "a" is not a type's name with an object`,
		`{"agents": {"a": {"singleton": "yes"}}}`:        ":1:32: singleton is text, and should be true or false",
		`{"agents": {"a": {"aliases": [1]}}}`:            ":1:31: an item of aliases is a number",
		`{"agents": {"a": {"input_slots": {"7": "x"}}}}`: ":1:35: a slot is 0, 1 or 2",
	} {
		if catalog, problems := LoadCatalog(save(t, text)); catalog != nil || !strings.Contains(problems.Error(), want) {
			t.Errorf("%s gives %v, want %s", text, problems, want)
		}
	}
}
