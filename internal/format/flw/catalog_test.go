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

// numbered gives slots as a catalog file has them.
func numbered(s slots) map[string]string {
	keys := map[string]string{}
	for slot, key := range s {
		if key != "" {
			keys[strconv.Itoa(slot)] = key
		}
	}
	return keys
}

func TestTheCatalogHoldsTheFactsOfEachType(t *testing.T) {
	t.Parallel()
	type facts struct {
		Display                 string
		Inputs, Outputs, Config map[string]string
		Flags                   []string
		Fields                  []string `json:"output_fields"`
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

// published writes the built-in types in the shape of Tlamatini's own flow_catalog.json.
func published(t *testing.T) string {
	t.Helper()
	records := map[string]any{}
	for _, name := range builtin().names {
		a, schema := builtin().types[name], map[string]any{}
		for key, kind := range a.schema {
			merge(schema, strings.Split(key, "."), map[bool]any{false: kind, true: map[string]any{}}[kind == anyKeys])
		}
		record := map[string]any{
			"display_name": a.display, "aliases": []string{name}, "purpose": strings.Repeat("It is long.\n", 100), "config_schema": schema,
			"output_fields": append([]string{}, a.fields...), "input_slots": numbered(a.inputs), "output_slots": numbered(a.outputs),
			"connection_fields": wiringKeys,
			"special":           map[string]string{ender: ender, parametrizer: parametrizer, "teletlamatini": "remote_chat_ingress"}[name],
		}
		for flag := range flagMeanings {
			record[flag] = a.is(flag)
		}
		records[name] = record
	}
	data, err := json.Marshal(map[string]any{"schema_version": 1, "agents": records})
	if err != nil {
		t.Fatal(err)
	}
	return save(t, string(data))
}

func TestACatalogFileOfTheBuiltInTypesSaysTheSame(t *testing.T) {
	t.Parallel()
	catalog, problems := LoadCatalog(published(t))
	if catalog == nil {
		t.Fatal(problems)
	}
	for _, name := range builtin().names {
		got := *catalog.types[name]
		got.purpose = ""
		if diff := cmp.Diff(*builtin().types[name], got, cmp.AllowUnexported(agentType{})); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
	if roster := catalog.Roster(); strings.Count(roster, "…\n") != 89 || len(roster) > 25_000 || !strings.HasPrefix(roster, "acpxer: It is long. It") {
		t.Error(roster)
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
		`{"nodes": []}`: `:1:1: a catalog needs "agents"`,
		`{"schema_version": 2, "agents": {"a": {}}}`:     ":1:20: schema_version is 2, and rein reads only 1",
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
