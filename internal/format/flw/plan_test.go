package flw

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rein/internal/testkit"
)

func selection(t *testing.T, answer string) *Selection {
	t.Helper()
	s, problems := builtin().Select(answer)
	if s == nil {
		t.Fatal(problems)
	}
	return s
}

func TestASelectionIsReadAsModelsWriteIt(t *testing.T) {
	t.Parallel()
	for _, answer := range []string{
		`["file_creator", "sleeper"]`, "See [1]:\n```json\n[\n \"Sleeper\", \"File-Creator\", \"starter\"\n]\n```\nThat is [all].",
		`{"types": ["sleeper", "sleeper", "FileCreator"]}`,
	} {
		s := selection(t, answer)
		if want := []string{"ender", "file_creator", "parametrizer", "sleeper", "starter"}; !slices.Equal(s.names(), want) {
			t.Errorf("%s gives %v", answer, s.names())
		}
		if records := s.Records(); !strings.Contains(records, "duration_ms (int)") || strings.Count(records, "## ") != 5 {
			t.Error(records)
		}
	}
	for answer, want := range map[string]string{
		`["sleper"]`: `did you mean "sleeper"`, `["sleeper", 7]`: "no node type 7", "[]": "no JSON list", "sleeper": "no JSON list",
		`["sleeper",`: "the JSON ends inside",
	} {
		if s, problems := builtin().Select(answer); s != nil || !strings.Contains(problems.Error(), want) {
			t.Errorf("%s gives %v", answer, problems)
		}
	}
}

func TestEveryTypeHasAShortLine(t *testing.T) {
	t.Parallel()
	for _, name := range builtin().names {
		if purposes()[name] == "" {
			t.Errorf("%s has no purpose", name)
		}
	}
	if roster := builtin().Roster(); len(purposes()) != 89 || strings.Count(roster, "\n") != 89 || len(roster) > 8000 {
		t.Error(roster)
	}
}

func TestAPlanBecomesAFileThatLeavesNothingImplicit(t *testing.T) {
	t.Parallel()
	s := selection(t, `["executer", "forker", "counter", "and", "globber", "prompter", "cleaner", "flowhypervisor"]`)
	file, problems := s.Build("Here it is:\n```json\n" + testkit.Read(t, "testdata", "plan.json") + "```\n")
	if file == nil {
		t.Fatal(problems)
	}
	testkit.Golden(t, "testdata/plan.out", string(file))
	if report := CheckFile(save(t, string(file)), Options{}); len(report.Problems) > 0 {
		t.Error(report.Problems)
	}
}

// The real files are what the app saves, so a plan of their nodes must give their graphs.
func TestAPlanOfASamplesNodesGivesItsGraph(t *testing.T) {
	t.Parallel()
	everything, _ := json.Marshal(builtin().names)
	edges := func(path string) (names []string) {
		g, _ := builtin().Read(path)
		for _, e := range g.Edges {
			names = append(names, e.From+" "+e.To+" "+string(e.Kind)+" "+e.Label)
		}
		return slices.Sorted(slices.Values(names))
	}
	for _, path := range testkit.Samples(t, "flw", "*.flw") {
		m, _ := load(path, builtin())
		var plan []map[string]any
		for _, a := range m.agents {
			plan = append(plan, map[string]any{"agent_type": a.label, "config": a.config.Value()})
		}
		answer, _ := json.Marshal(plan)
		file, problems := selection(t, string(everything)).Build(string(answer))
		if file == nil {
			t.Errorf("%s: %v", path, problems)
		} else if diff := cmp.Diff(edges(path), edges(save(t, string(file)))); diff != "" {
			t.Errorf("%s:\n%s", path, diff)
		}
	}
}

func TestAnInvalidPlanGivesNoFile(t *testing.T) {
	t.Parallel()
	s := selection(t, `["sleeper", "forker", "raiser", "or", "globber"]`)
	for nodes, want := range map[string]string{
		`{"agent_type": "sleeper", "config": {"duration": 1}}`:                                          "unknown_config_key",
		`{"agent_type": "sleeper", "config": {"duration_ms": "1"}}`:                                     "config_type",
		`{"agent_type": "sleeper", "config": {"source_agents": "starter_1"}}`:                           "config_type",
		`{"agent_type": "sleeper", "config": {"_note": 1}}`:                                             "unknown_config_key",
		`{"agent_type": "sleeper", "config": {"duration_ms": 1, "duration_ms": 2}}`:                     "duplicate_key",
		`{"agent_type": "sleeper", "config": {"target_agents": ["ender"]}}`:                             "dangling_reference",
		`{"agent_type": "sleeper", "config": {"target_agents": [{}]}}`:                                  "dangling_reference",
		`{"agent_type": "sleeper", "config": []}`:                                                       "parse",
		`{"agent_type": "sleeper", "id": "nap"}`:                                                        "unknown_key",
		`{"agent_type": "sleeper"}, 7`:                                                                  "missing_key",
		`{"agent_type": "sleeper"}, {"agent_type": "ender"}`:                                            "no_input",
		`{"agent_type": "sleeper"}, {"agent_type": "napper"}`:                                           "unknown_type",
		`{"agent_type": "sleeper"}, {"agent_type": "pser", "config": {"source_agents": ["sleeper_1"]}}`: "unselected_type",
		`{"agent_type": "sleeper", "config": {"target_agents": ["or_1"]}},
		 {"agent_type": "globber", "config": {"source_agents": ["starter_1"]}},
		 {"agent_type": "or", "config": {"source_agent_1": "starter_1", "source_agent_2": "globber_1"}}`: "gate_inputs",
		`{"agent_type": "sleeper", "config": {"target_agents": ["forker_1"]}},
		 {"agent_type": "forker", "config": {"target_agents_a": ["sleeper_1"], "target_agents_b": ["sleeper_1"]}},
		 {"agent_type": "raiser", "config": {"source_agents": ["forker_1", "starter_1"]}}`: "branch_unspecified",
		`{"agent_type": "sleeper"}, {"agent_type": "globber", "config": {"source_agents": ["sleeper_1"]}}, {"agent_type": "sleeper"},
		 {"agent_type": "parametrizer", "config": {"source_agent": "globber_1", "target_agent": "sleeper_2"}}`: "parametrizer_mapping",
	} {
		file, problems := s.Build(`[{"agent_type": "starter", "config": {"target_agents": ["sleeper_1"]}}, ` + nodes + "]")
		if file != nil || problems[0].Kind != want {
			t.Errorf("%s gives %v, want %s", nodes, kinds(problems), want)
		}
	}
}
