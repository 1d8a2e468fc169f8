package yamledit_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"rein/internal/testkit"
	"rein/internal/text/textfile"
	"rein/internal/text/yamledit"
)

func TestRandomEdits(t *testing.T) {
	t.Parallel()
	awkward, _ := filepath.Glob(filepath.Join("testdata", "*.yaml"))
	library, _ := filepath.Glob(filepath.Join(testkit.Root(), "library", "flows", "*", "flow.yaml"))
	for name, paths := range map[string][]string{
		"awkward": awkward, "library": library, "samples": testkit.Samples(t, "flow-folder", "*", "flow.yaml"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			texts := readFiles(t, paths)
			for seed := range 100 {
				random, text := rand.New(rand.NewPCG(uint64(seed), 0)), texts[seed%len(texts)]
				anyEditIsFaithful(t, random, text)
				reorderingKeepsComments(t, random, text)
				if name != "awkward" { // where an alias is written out, more lines change
					oneFieldIsOneLine(t, random, text)
				}
			}
		})
	}
}

func anyEditIsFaithful(t *testing.T, random *rand.Rand, text string) {
	t.Helper()
	for range 3 {
		document := decode(t, text)
		if apply(t, text, document) != text {
			t.Fatalf("no edit changed:\n%s", text)
		}
		for range 1 + random.IntN(3) {
			mutate(random, document)
		}
		text = apply(t, text, document)
		if diff := cmp.Diff(document, decode(t, text)); diff != "" {
			t.Fatalf("(-edited +saved):\n%s\n%s", diff, text)
		}
	}
}

var comment = regexp.MustCompile(`(?m)(^|\s)# .*$`)

func reorderingKeepsComments(t *testing.T, random *rand.Rand, text string) {
	t.Helper()
	document := decode(t, text)
	steps := document["steps"].([]any)
	steps[random.IntN(len(steps))].(map[string]any)["id"] = "renamed"
	steps = append(steps, map[string]any{"log": "added"})
	random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
	document["steps"] = steps
	got := apply(t, text, document)
	for _, found := range comment.FindAllString(text, -1) {
		if !strings.Contains(got, strings.TrimSpace(found)) {
			t.Fatalf("%q is lost from:\n%s", found, got)
		}
	}
}

func oneFieldIsOneLine(t *testing.T, random *rand.Rand, text string) {
	t.Helper()
	document := decode(t, text)
	step := pick(random, document["steps"].([]any)).(map[string]any)
	key := pick(random, slices.Sorted(maps.Keys(step)))
	old, isText := step[key].(string)
	if !isText {
		return
	}
	step[key] = "x" + old
	before, after := strings.Split(text, "\n"), strings.Split(apply(t, text, document), "\n")
	changed := max(len(before), len(after))
	for i := range min(len(before), len(after)) {
		if before[i] == after[i] {
			changed--
		}
	}
	if changed != 1 {
		t.Fatalf("changing %s changed %d lines:\n%s", key, changed, cmp.Diff(before, after))
	}
}

func pick[T any](random *rand.Rand, among []T) T { return among[random.IntN(len(among))] }

var awkwardValues = []any{
	nil, true, 3.0, 0.25, "", "word", "two words", "yes", "null", "12", "1.50", "2.5", "why?", "{{ task }}", "a: b", "a #b", "- x", "*x", "&x", "! x", "a, b]", "<<", "|",
	`it's "so"`, `back\slash`, " lead", "trail ", "é → 😀", "one\ntwo", "one\n\n  two\n", "  one\ntwo\n", "end\n\n", "\n", "# no\nb", "a\tb\x01\u2028", "---",
}

func randomValue(random *rand.Rand, depth int) any {
	list, object := []any{}, map[string]any{}
	switch kind := random.IntN(6); {
	case depth == 0 || kind > 1:
		return pick(random, awkwardValues)
	case kind == 0:
		for range random.IntN(3) {
			list = append(list, randomValue(random, depth-1))
		}
		return list
	default:
		for range random.IntN(3) {
			object[fmt.Sprint(pick(random, awkwardValues))] = randomValue(random, depth-1)
		}
		return object
	}
}

// mutate makes one edit somewhere in a value.
func mutate(random *rand.Rand, value any) any {
	action := random.IntN(10)
	if object, ok := value.(map[string]any); ok && len(object) > 0 && action < 9 {
		key := pick(random, slices.Sorted(maps.Keys(object)))
		if object["steps"] != nil && random.IntN(3) > 0 {
			key, action = "steps", 8
		}
		switch old := object[key]; action {
		case 0:
			delete(object, key)
		case 1:
			object[fmt.Sprint(pick(random, awkwardValues))] = randomValue(random, 2)
		case 2:
			delete(object, key)
			object[key+"2"] = old
		default:
			object[key] = mutate(random, old)
		}
		return object
	}
	if list, ok := value.([]any); ok && len(list) > 0 && action < 9 {
		switch i, j := random.IntN(len(list)), random.IntN(len(list)); action {
		case 0:
			return slices.Delete(list, i, i+1)
		case 1:
			return slices.Insert(list, random.IntN(len(list)+1), randomValue(random, 2))
		case 2:
			list[i], list[j] = list[j], list[i]
		default:
			list[i] = mutate(random, list[i])
		}
		return list
	}
	if text, ok := value.(string); ok && action < 5 {
		runes := []rune(text)
		at := random.IntN(len(runes) + 1)
		return string(runes[:at]) + fmt.Sprint(pick(random, awkwardValues)) + string(runes[min(at+random.IntN(3), len(runes)):])
	}
	return randomValue(random, 2)
}

func FuzzApply(f *testing.F) {
	archive := txtar.Parse([]byte(testkit.Read(f, "testdata", "edits.txtar")))
	for files := range slices.Chunk(archive.Files, 3) {
		f.Add(string(files[0].Data), uint64(len(files[0].Name)))
	}
	f.Fuzz(func(t *testing.T, data string, seed uint64) {
		file, err := textfile.Decode("flow.yaml", []byte(data))
		if err != nil {
			return
		}
		if _, err := yamledit.Read("flow.yaml", file.Text); err != nil {
			return
		}
		document := decode(t, file.Text)
		if got := apply(t, file.Text, document); got != file.Text {
			t.Fatalf("with no edit it becomes %q", got)
		}
		mutate(rand.New(rand.NewPCG(seed, 0)), document)
		edited, _ := json.Marshal(document)
		// An edit may be refused, but one that is made leaves a file that reads.
		if got, err := yamledit.Apply("flow.yaml", file.Text, edited); err == nil {
			decode(t, got)
		}
	})
}
