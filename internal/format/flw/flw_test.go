package flw

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"rein/internal/flow"
	"rein/internal/testkit"
	"rein/internal/text/diag"
	"rein/internal/text/jsonnode"
	"rein/internal/text/textfile"
)

func files(t testing.TB, pattern string) []string {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("no file matches %s", pattern)
	}
	return paths
}

func save(t testing.TB, text string) string {
	t.Helper()
	const name = "my flöws/a b.FLW"
	return filepath.Join(testkit.Folder(t, map[string]string{name: text}), name)
}

func rendered(t *testing.T, report diag.Report) string {
	t.Helper()
	var out strings.Builder
	if err := diag.Render(&out, report.Problems, diag.Options{Source: func(file string) string { return testkit.Read(t, file) }}); err != nil {
		t.Fatal(err)
	}
	return out.String() + report.Summary + "\n"
}

func kinds(problems diag.List) []string {
	var out []string
	for _, p := range problems {
		out = append(out, strings.TrimSpace(p.Kind+" "+p.NodeID))
	}
	return out
}

func requirePlaceAndRemedy(t *testing.T, problems diag.List) {
	t.Helper()
	for _, p := range problems {
		if p.Pos.File == "" || p.Pos.Line < 1 || p.Pos.Column < 1 || p.Hint == "" {
			t.Errorf("%v lacks a place or a remedy", p)
		}
	}
}

// A bad file is named for the kind of problem that it shows.
func TestBadFiles(t *testing.T) {
	t.Parallel()
	for _, path := range files(t, "testdata/bad/*.flw") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			report := CheckFile(path, Options{})
			kind, _, _ := strings.Cut(filepath.Base(path), ".")
			if !slices.ContainsFunc(report.Problems, func(p diag.Problem) bool { return p.Kind == kind }) {
				t.Errorf("no %s among %v", kind, kinds(report.Problems))
			}
			requirePlaceAndRemedy(t, report.Problems)
			testkit.Golden(t, strings.TrimSuffix(path, ".flw")+".txt", rendered(t, report)+strings.Join(kinds(report.Problems), "\n")+"\n")

			_, problems := builtin().Read(path)
			for _, problem := range problems {
				if !slices.Contains(report.Problems, problem) {
					t.Errorf("only Read reports %v", problem)
				}
			}
		})
	}
}

func TestTheManualListsEveryKindThatHasABadFile(t *testing.T) {
	t.Parallel()
	manual := testkit.Read(t, testkit.Root(), "docs", "flw.md")
	for _, path := range files(t, "testdata/bad/*.flw") {
		if kind, _, _ := strings.Cut(filepath.Base(path), "."); !strings.Contains(manual, "| `"+kind+"`") {
			t.Errorf("docs/flw.md has no row for %s", kind)
		}
	}
}

func TestGoodFilesPassAndAreDrawn(t *testing.T) {
	t.Parallel()
	for _, path := range files(t, "testdata/ok/*.flw") {
		if report := CheckFile(path, Options{}); !report.OK || len(report.Problems) > 0 {
			t.Error(report.Problems)
		}
		g, _ := builtin().Read(path)
		testkit.Golden(t, strings.TrimSuffix(path, ".flw")+".mmd", g.Diagram().Mermaid())
	}
}

func TestTheGraphAsJSON(t *testing.T) {
	t.Parallel()
	for name, path := range map[string]string{"ids": "ok/ids", "v1": "ok/v1", "sketch": "bad/obsolete_dialect"} {
		g, _ := builtin().Read("testdata/" + path + ".flw")
		data, err := json.Marshal(g)
		if err != nil {
			t.Fatal(err)
		}
		oneALine := regexp.MustCompile(`\{"(id|from)"`).ReplaceAllString(string(data), "\n$0")
		testkit.Golden(t, "testdata/graph_"+name+".json", oneALine+"\n")
	}
}

func TestStrictAllowsNoExceptions(t *testing.T) {
	t.Parallel()
	testkit.Golden(t, "testdata/strict.txt", rendered(t, CheckFile("testdata/ok/watchers.flw", Options{Strict: true})))
}

func TestSamplesPassUnlessStrict(t *testing.T) {
	t.Parallel()
	sizes := map[string][2]int{"open-orders": {6, 5}, "demo1": {5, 4}, "demo3": {5, 4}, "MCPMemoriesFlowCreation": {17, 16}}
	for _, path := range testkit.Samples(t, "flw", "*.flw") {
		name, _, _ := strings.Cut(strings.TrimSuffix(filepath.Base(path), ".flw"), "_")
		size := sizes[name]
		g, _ := builtin().Read(path)
		if problems := CheckFile(path, Options{}).Problems; len(problems) > 0 {
			t.Error(problems)
		}
		if got := [2]int{len(g.Nodes), len(g.Edges)}; got != size || g.Dialect != V2 {
			t.Errorf("%s is %s with nodes and edges %v, want %v", name, g.Dialect, got, size)
		}
		if got := kinds(CheckFile(path, Options{Strict: true}).Problems); !slices.Equal(got, []string{"wrong_output_key ender-1"}) {
			t.Errorf("%s, strictly: %v", name, got)
		}
	}
}

func TestAFileReadsTheSameHoweverItIsSaved(t *testing.T) {
	t.Parallel()
	outcome := func(text string) string {
		path := save(t, text)
		g, _ := builtin().Read(path)
		data, _ := json.Marshal([]any{g, CheckFile(path, Options{})})
		return strings.ReplaceAll(string(data), path, "")
	}
	for _, path := range []string{"testdata/ok/loop.flw", "testdata/bad/dangling_reference.flw", "testdata/bad/parse.flw"} {
		clean := testkit.Read(t, path)
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
		for name, text := range map[string]string{
			"BOM": "\ufeff" + clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "UTF-16LE": little, "UTF-16BE": big,
			"no final newline": strings.TrimSpace(clean),
		} {
			if diff := cmp.Diff(outcome(clean), outcome(text)); diff != "" {
				t.Errorf("%s with %s:\n%s", path, name, diff)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	for kind, path := range map[string]string{
		"missing_file":    "testdata/absent.flw",
		"unreadable_file": "testdata",
		"parse":           save(t, "{\"caf\xe9\": 1}"),
		"too_large":       save(t, strings.Repeat(" ", textfile.MaxSize+1)),
		"too_many_steps":  save(t, emptyNodes(flow.MaxSteps+1)),
	} {
		if report := CheckFile(path, Options{}); report.OK || !slices.Equal(kinds(report.Problems), []string{kind}) {
			t.Errorf("got %v, want %s", report.Problems, kind)
		}
	}
}

func TestSharedMappingsCountTowardsTheLimit(t *testing.T) {
	t.Parallel()
	mappings := strings.Repeat(`,{"source_field": "a", "target_param": "b"}`, 1000)[1:]
	nodes := strings.Repeat(`,{"text": "Parametrizer"}`, 101)[1:]
	path := save(t, `{"nodes": [`+nodes+`], "connections": [], "artifacts": {"parametrizerMappings": {"Parametrizer": [`+mappings+`]}}}`)
	if !slices.Contains(kinds(CheckFile(path, Options{}).Problems), "too_many_steps parametrizer-101") {
		t.Error("the mappings were not refused")
	}
}

func FuzzCheck(f *testing.F) {
	for _, path := range files(f, "testdata/*/*.flw") {
		f.Add(testkit.Read(f, path), false)
	}
	f.Fuzz(func(t *testing.T, text string, strict bool) {
		root, _ := jsonnode.Parse("f", text)
		if root == nil {
			return
		}
		m, problems := compile(root, builtin())
		requirePlaceAndRemedy(t, problems)
		if m == nil {
			return
		}
		requirePlaceAndRemedy(t, check(m, strict))
		g := m.graph()
		if _, err := json.Marshal(g); err != nil {
			t.Error(err)
		}
		if got, want := strings.Count(g.Diagram().Mermaid(), "\n"), 1+len(g.Nodes)+len(g.Edges); got != want {
			t.Errorf("the diagram has %d lines, want %d", got, want)
		}
	})
}

func emptyNodes(n int) string { return `{"nodes":[` + strings.Repeat("{},", n-1) + "{}]}" }

// chain is a Starter and n-1 nodes of a type, each of which names the next as target_N.
func chain(n int, label, target string) string {
	nodes, connections := []string{`{"text": "Starter"}`}, []string{}
	for i := 1; i < n; i++ {
		nodes = append(nodes, fmt.Sprintf(`{"text": %q, "left": "%dpx", "top": "0px", "configData": {"target_agents": ["%s_%d"]}}`,
			label, i, target, i%(n-1)+1))
		connections = append(connections, fmt.Sprintf(`{"sourceIndex": %d, "targetIndex": %d}`, i-1, i))
	}
	return `{"nodes": [` + strings.Join(nodes, ",\n") + `], "connections": [` + strings.Join(connections, ",\n") + "]}"
}

func benchmark(b *testing.B, name, text string, ok bool) {
	b.Run(name, func(b *testing.B) {
		path := save(b, text)
		for b.Loop() {
			if report := CheckFile(path, Options{}); report.OK != ok {
				b.Fatal(report.Summary)
			}
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		benchmark(b, fmt.Sprint("valid/", n), chain(n, "Sleeper", "sleeper"), true)
		benchmark(b, fmt.Sprint("broken/", n), chain(n, "Ender", "edner"), false)
	}
}

func BenchmarkRefuse(b *testing.B) {
	benchmark(b, "size", strings.Repeat(" ", textfile.MaxSize+1), false)
	benchmark(b, "depth", strings.Repeat("[", textfile.MaxSize), false)
	benchmark(b, "nodes", emptyNodes(textfile.MaxSize/4), false)
}
