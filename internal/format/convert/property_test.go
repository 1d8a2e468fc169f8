package convert_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"rein/internal/flow"
	"rein/internal/format/convert"
	"rein/internal/text/diag"
)

// awkward is made of what YAML, Markdown files and templates could each misread.
var awkward = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
	"word", " ", "\n", "\n\n", "\t", "\r\n", "{{", "}}", "{", "}", "{{ task }}", `"`, "'", `\`, ": ", " #", "- ", "---", "|", ">", "*a", "&a", "!",
	"null", "yes", "~", "1.10", "é", "🙂", "\u2028", "\x1b", "[", "]", "??", "%", "@", "<<", strings.Repeat("long ", 50),
}), 0, 6), func(pieces []string) string { return strings.Join(pieces, "") })

func someTemplate(t *rapid.T, earlier []*flow.Step) flow.Template {
	var parts []flow.Part
	for range rapid.IntRange(0, 3).Draw(t, "parts") {
		refs := []flow.Ref{{Source: flow.FromTask}, {Source: flow.FromClock}, {Source: flow.FromFile, Name: awkward.Draw(t, "file")}}
		for _, s := range earlier {
			refs = append(refs, flow.Ref{Source: flow.FromStep, Name: s.ID, Path: []string{flow.PartJSON, awkward.Draw(t, "key")}})
		}
		ref := rapid.SampledFrom(refs).Draw(t, "ref")
		ref.Or, ref.Escaped = rapid.Ptr(awkward, true).Draw(t, "or"), rapid.Bool().Draw(t, "escaped")
		parts = append(parts, flow.Part{Text: awkward.Draw(t, "text")}, flow.Part{Ref: &ref})
	}
	return flow.Join(diag.Pos{}, append(parts, flow.Part{Text: awkward.Draw(t, "end")})...)
}

func someStep(t *rapid.T, earlier []*flow.Step) *flow.Step {
	id := fmt.Sprint(rapid.SampledFrom([]string{"a", "A", "run-", "a b", "é.", "1", "instructions"}).Draw(t, "id"), len(earlier)+1)
	s := &flow.Step{ID: id, Timeout: rapid.SampledFrom([]time.Duration{0, 1500 * time.Millisecond, 10 * time.Minute, 10 * time.Hour}).Draw(t, "timeout")}
	for _, orderOnly := range []bool{false, true} {
		for _, from := range earlier {
			if rapid.Bool().Draw(t, "edge") {
				s.Needs = append(s.Needs, flow.Edge{From: from.ID, On: rapid.SampledFrom([]string{"", "", flow.Failed}).Draw(t, "on"), OrderOnly: orderOnly})
			}
		}
	}
	s.NeedsAll = len(s.Needs) > 1 && rapid.Bool().Draw(t, "all")
	loose, closed := someTemplate(t, earlier), someTemplate(t, earlier)
	closed = flow.Join(diag.Pos{}, append(closed.Parts, flow.Part{Text: "."})...)
	switch s.Kind = rapid.SampledFrom([]flow.Kind{flow.KindAgent, flow.KindRun, flow.KindWrite, flow.KindApprove, flow.KindLog}).Draw(t, "kind"); s.Kind {
	case flow.KindAgent:
		s.Agent = &flow.Agent{Prompt: closed, Role: rapid.SampledFrom([]string{"", "scout", id}).Draw(t, "role"), Seed: []flow.Seed{{Role: "system", Text: closed}}}
		s.Output = []flow.Field{{Name: awkward.Draw(t, "field"), Type: flow.FieldChoice, Choices: []string{awkward.Draw(t, "choice")}}}
		s.Redo = &flow.Redo{Target: id}
	case flow.KindRun:
		s.Run, s.Env = &flow.Command{Argv: []flow.Template{closed, loose}, Stdin: &loose}, []flow.Pair{{Name: "N", Value: loose}}
	case flow.KindWrite:
		s.Write = &flow.Write{Path: closed, Content: &loose}
	default:
		s.Text = loose
	}
	return s
}

func TestAFlowComesBackFromItsFolder(t *testing.T) {
	t.Parallel()
	flows := rapid.Custom(func(t *rapid.T) *flow.Flow {
		f := &flow.Flow{Name: "main", Title: awkward.Draw(t, "title"), SendBacks: rapid.IntRange(0, 3).Draw(t, "send-backs")}
		f.Inputs = []flow.Input{{Name: "topic", Default: rapid.Ptr(awkward, true).Draw(t, "default"), Description: awkward.Draw(t, "about")}}
		for range rapid.IntRange(1, 5).Draw(t, "steps") {
			f.Steps = append(f.Steps, someStep(t, slices.Clip(f.Steps)))
		}
		return f
	})
	for seed := range 300 {
		f := flows.Example(seed)
		folders, problems := convert.Flow(f, "main", options)
		if len(problems) > 0 {
			t.Fatalf("seed %d: %v\n%s", seed, problems, flow.Format(f))
		}
		again, _ := load(folders[0].Files)
		if diff := cmp.Diff(f, again, cmpopts.IgnoreTypes(diag.Pos{}), cmpopts.IgnoreFields(flow.Edge{}, "Implied"), cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("seed %d (-source +loaded):\n%s\n%s", seed, diff, folders[0].Files["flow.yaml"])
		}
	}
}
