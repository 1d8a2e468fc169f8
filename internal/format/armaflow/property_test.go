package armaflow

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
	"pgregory.net/rapid"

	"rein/internal/check"
	"rein/internal/flow"
	"rein/internal/testkit"
	"rein/internal/text/diag"
	"rein/internal/text/textfile"
)

func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "500"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// author writes a random script, and remembers which way each condition must go for a line to run.
type author struct {
	t      *rapid.T
	lines  []string
	guards []map[int]bool // by line: the line of each condition around it, and its outcome
}

var (
	freeTexts = []string{"plain words", `"it's \"quoted\" \\ here"`, `"two\nlines"`, `'-> --not-a-flag'`, `"$a.result é"`, `"$v # x"`, `"$b.grade"`}
	shapes    = []string{
		"/spawn A", "/spawn A T", "/chain A T", "/chain A T --model low --timeout 5s --allow 'my docs'", "/spawn new T --budget 1.50",
		"/chain A -> B", "/chain A -> x -> y --model low", "/worker A w T", "/msg A T", "/seed A user T", "/seed A system --file notes.md",
		"/wait A", "/wait A complete 9000", "/join [A, B]", "/collect A -> B", "/pipe A->./tidy", "/pipe A -> tidy -> B", "/log T", "/log T",
		"/approve T", "/gate confirm T", "/set v T", "/emit ready T", "/wait --event go", "/sleep 5", "/allow docs 'a b'", "/kill A", "# a comment", "",
	}
)

func (a *author) say(guard map[int]bool, line string) {
	a.lines, a.guards = append(a.lines, line), append(a.guards, guard)
}

func (a *author) directive(guard map[int]bool) {
	agents := rapid.Permutation([]string{"a", "b", "c"}).Draw(a.t, "agents")
	fill := strings.NewReplacer("A", agents[0], "B", agents[1], "T", rapid.SampledFrom(freeTexts).Draw(a.t, "text"))
	a.say(guard, fill.Replace(rapid.SampledFrom(shapes).Draw(a.t, "shape")))
}

func (a *author) block(guard map[int]bool) {
	for range rapid.IntRange(0, 4).Draw(a.t, "length") {
		switch kind := rapid.IntRange(0, 6).Draw(a.t, "kind"); {
		case kind >= 5 && len(guard) < 3:
			a.condition(guard, "/if")
			a.say(guard, "/endif")
		case kind == 4:
			a.say(guard, "/parallel")
			for range rapid.IntRange(0, 3).Draw(a.t, "members") {
				a.directive(guard)
			}
			a.say(guard, "/end")
		default:
			a.directive(guard)
		}
	}
}

func (a *author) condition(guard map[int]bool, verb string) {
	a.say(guard, verb+" "+rapid.SampledFrom([]string{"$v == 1", `not $b.grade == "good" or $a.result contains x`}).Draw(a.t, "test"))
	sides := map[bool]map[int]bool{true: {len(a.lines): true}, false: {len(a.lines): false}}
	for line, outcome := range guard {
		sides[true][line], sides[false][line] = outcome, outcome
	}
	a.block(sides[true])
	switch rapid.IntRange(0, 3).Draw(a.t, "rest") {
	case 1:
		a.condition(sides[false], "/elif")
	case 2, 3:
		a.say(guard, "/else")
		a.say(sides[false], "/log otherwise")
		a.block(sides[false])
	}
}

func anyScript(t *rapid.T) (*author, string) {
	a := &author{t: t}
	for _, line := range []string{
		"/description It's a flow", `/trigger cron "0 2 * * *"`, "/budget 2.50", "/set v 1", "/spawn a first", "/spawn b second",
		"  /complete --purpose Why", "    /field grade enum(good, bad) required 'The grade'", "/spawn c third",
	} {
		a.say(nil, line)
	}
	a.block(nil)
	a.block(nil)
	return a, strings.Join(a.lines, "\n") + "\n"
}

// scriptOf is the text that Render would give, before it is encoded.
func scriptOf(doc *Document, edited Drawing) (string, diag.List) {
	_, lines, problems := doc.lay(edited)
	return lines.String(), problems
}

func inMemory(text string) *Document {
	doc := &Document{JSON: &textfile.File{}, Text: &textfile.File{Text: text, Digest: "there"}}
	_ = doc.read() // fromText gives the same problems
	doc.Drawing, _ = doc.opened.plain()
	return doc
}

func TestTextToJSONToTextKeepsTheModel(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		_, text := anyScript(t)
		want, problems := fromText("f", "f", text)
		doc := inMemory(text)
		stored := doc.patched(doc.Drawing)
		if got, more := fromJSON("f", "f", stored); outline(got) != outline(want) || more.HasErrors() != problems.HasErrors() {
			t.Fatalf("%s\nas JSON is\n%s%v\nand not\n%s", text, outline(got), more, outline(want))
		}
		d, from, _ := readDrawing("f", stored)
		lines, _ := write(d, from)
		again := revise(script{}, nil, lines).String()
		if got, _ := fromText("f", "f", again); outline(got) != outline(want) || !sameLines(withoutHeaders(lines), withoutHeaders(doc.script.lines)) {
			t.Fatalf("%s\ncomes back as\n%s", text, again)
		}
	})
}

// Without the keys that say what the script did, and in any order, a drawing is as one drawn by hand.
func TestAnyDrawingBehavesAsItsText(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		_, text := anyScript(t)
		d := inMemory(text).Drawing
		d.Nodes = rapid.Permutation(d.Nodes).Draw(t, "nodes")
		for _, n := range d.Nodes {
			delete(n.Config, rapid.SampledFrom([]string{"wait", "handoff", "parent", "agentNames", "elif", ""}).Draw(t, "key"))
		}
		lines, problems := write(d, source{file: "f"})
		for i, l := range lines {
			l.pos.Line = i + 1
		}
		want, _ := compile("f", diag.Pos{}, lines)
		written := revise(script{}, nil, lines).String()
		if got, _ := fromText("f", "f", written); problems.HasErrors() || outline(got) != outline(want) {
			t.Fatalf("%v\n%s\nis\n%s\nand not\n%s", problems, written, outline(got), outline(want))
		}
	})
}

// reached plays the engine's rule for edges.
func reached(f *flow.Flow, outcomes map[int]bool) map[string]bool {
	ran, took := map[string]bool{}, map[string]string{}
	for _, s := range f.Steps {
		taken := 0
		for _, e := range s.Needs {
			if ran[e.From] && took[e.From] == e.On {
				taken++
			}
		}
		ran[s.ID] = taken == len(s.Needs) || taken > 0 && !s.NeedsAll
		if s.Kind == flow.KindCondition {
			took[s.ID] = fmt.Sprint(outcomes[s.Pos.Line])
		}
	}
	return ran
}

func TestAStepRunsExactlyWhenItsLineWould(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		a, text := anyScript(t)
		f, problems := fromText("f", "f", text)
		if problems.HasErrors() {
			return
		}
		if problems := check.Flow(f, check.Environment{}); problems.HasErrors() {
			t.Fatalf("%s\n%s%v", text, outline(f), problems)
		}
		outcomes := map[int]bool{}
		for line := range a.lines {
			outcomes[line+1] = rapid.Bool().Draw(t, "outcome")
		}
		ran := reached(f, outcomes)
		for _, s := range f.Steps {
			want := true
			for line, outcome := range a.guards[s.Pos.Line-1] {
				want = want && outcomes[line] == outcome
			}
			// A message from before a condition becomes a turn in each branch, so an agent's line may have several steps.
			wrong := ran[s.ID] && !want || !ran[s.ID] && want && s.Agent == nil && s.Run == nil && s.Kind != flow.KindJoin
			if wrong || ran[s.ID] && slices.ContainsFunc(stepsIn(s.Refs()), func(id string) bool { return !ran[id] }) {
				t.Fatalf("%s\n%s%s ran: %v, with %v", text, outline(f), s.ID, ran[s.ID], outcomes)
			}
		}
	})
}

func FuzzScript(f *testing.F) {
	for _, name := range []string{"scripts", "mistakes"} {
		for text := range strings.SplitSeq(testkit.Read(f, "testdata", name+".txtar"), "\n-- ") {
			_, text, _ = strings.Cut(text, "\n")
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, data string) {
		file, err := textfile.Decode("f", []byte(data))
		if err != nil {
			return
		}
		model, problems := fromText("f", "f", file.Text)
		for _, problem := range slices.Concat(problems, check.Flow(model, check.Environment{})) {
			if problem.Hint == "" || problem.Pos.Line == 0 && problem.Kind != "empty_flow" {
				t.Errorf("%+v has no line or no remedy", problem)
			}
		}
		doc := inMemory(file.Text)
		if text, problems := scriptOf(doc, doc.Drawing); text != file.Text {
			t.Errorf("it comes back as %q, with %v", text, problems)
		}
		doc.Drawing.Description, model.Description = "Edited", "Edited"
		text, _ := scriptOf(doc, doc.Drawing)
		if edited, _ := fromText("f", "f", text); len(problems) == 0 && outline(edited) != outline(model) {
			t.Errorf("a new description makes it %q", text)
		}
	})
}

func FuzzDrawing(f *testing.F) {
	for _, file := range txtar.Parse([]byte(testkit.Read(f, "testdata", "drawings.txtar"))).Files {
		f.Add(string(file.Data))
	}
	f.Fuzz(func(t *testing.T, data string) {
		file, err := textfile.Decode("f", []byte(data))
		if err != nil {
			return
		}
		model, problems := fromJSON("f", "f", file.Text)
		if problems.Add(check.Flow(model, check.Environment{})...); len(model.Steps) == 0 && !problems.HasErrors() {
			t.Error("it has no steps, and no error")
		}
		doc := &Document{JSON: file, Text: &textfile.File{}}
		if doc.read().HasErrors() {
			return
		}
		doc.opened, _ = doc.opened.plain()
		edited, _ := doc.opened.plain()
		edited.Description += " Edited"
		if saved, _, problems := readDrawing("f", doc.patched(edited)); saved.Description != edited.Description {
			t.Errorf("its description is saved as %q, with %v", saved.Description, problems)
		}
	})
}
