package format_test

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"rein/internal/check"
	"rein/internal/format"
)

// Bytes allocated stand in for time, which a busy machine would blur. The test
// is not parallel, so that they are its own.
func TestATextOfManyPiecesCostsInStepWithItsSize(t *testing.T) {
	const node = `{"nodes": [{"id": "a", "type": `
	dir := t.TempDir()
	for file, shape := range map[string][3]string{
		"braces.yaml":          {"steps: [{log: '", `{{ "{{" }} some more words `, "'}]"},
		"pattern.yaml":         {"steps: [{log: a, gates: [{gate: regex, pattern: '", "words", "'}]}]"},
		"variables.armaflow":   {"/set v \"some more words to say\"\n/log ", "$v ", ""},
		"prompt.workflow.json": {node + `"llm", "promptTemplate": "`, "{{node.id}} some more words ", `"}]}`},
		"args.workflow.json":   {node + `"tool", "tool": "t", "args": {"list": [`, `"some more words", `, `0]}}]}`},
	} {
		allocated := func(pieces int) uint64 {
			finder := &format.Finder{StartDir: dir, Overlay: files{filepath.Join(dir, file): shape[0] + strings.Repeat(shape[1], pieces) + shape[2]}}
			at, err := finder.Locate(file)
			if err != nil {
				t.Fatal(err)
			}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			f, problems := finder.Load(at)
			if problems.Add(check.Flow(f, check.Environment{})...); len(problems) > 0 {
				t.Fatalf("%s: %v", file, problems[0])
			}
			runtime.ReadMemStats(&after)
			return after.TotalAlloc - before.TotalAlloc
		}
		if small, large := allocated(500), allocated(2000); large > 8*small {
			t.Errorf("%s: four times the text takes %d times the memory", file, large/small)
		}
	}
}
