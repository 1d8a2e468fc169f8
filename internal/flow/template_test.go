package flow_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

func parse(text string) (flow.Template, diag.List) {
	steps := diag.Speller{Words: []string{"a", "a-b", "skipped"}}
	names := flow.Names{IsStep: func(id string) bool { return slices.Contains(steps.Words, id) }, Nearest: steps.Suggest}
	return names.ParseTemplate(text, flow.Locate(text, diag.Pos{File: "f", Line: 3, Column: 5}))
}

func TestTemplates(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ text, rendered, problems string }{
		{text: "{{ a.text }}!", rendered: "<b> {{ task }}!"},
		{text: "{{a-b.areas}} {{ a.areas[1] }} {{ a.areas.0 }}", rendered: `["ui","<db>"] <db> ui`},
		{text: `{{ steps["x y"].n }} {{ a.half }} [{{ a.note }}] {{ a['data'] }}`, rendered: `7 0.5 [] {"a":2,"b":1}`},
		{text: "{{{ round }}} {{ item.name }} {{ run.id }} {{ inputs.x }}", rendered: "{2} x run:id inputs:x"},
		{text: "é\n ${{ github.sha }} {{ round }}", rendered: "é\n ${{ github.sha }} 2", problems: "f:4:3 unknown_name"},
		{text: "{{ task | upper }}", rendered: "{{ task | upper }}", problems: "f:3:5 bad_template"},
		{text: "{{ a }}", rendered: "{{ a }}", problems: "f:3:5 bad_template"},
		{text: "{{ task {{ round }}", rendered: "{{ task 2", problems: "f:3:5 bad_template"},
	} {
		template, problems := parse(c.text)
		var found []string
		for _, p := range problems {
			found = append(found, fmt.Sprint(p.Pos, " ", p.Kind))
		}
		rendered, err := template.Render(lookup)
		if err != nil || rendered != c.rendered || strings.Join(found, ", ") != c.problems {
			t.Errorf("%q: got %q, %v, %v", c.text, rendered, found, err)
		}
		again, _ := parse(template.String())
		if respelt, _ := again.Render(lookup); respelt != rendered {
			t.Errorf("%q is spelt %q, which gives %q", c.text, template, respelt)
		}
	}
}

func TestRenderFailsOnWhatIsNotThere(t *testing.T) {
	t.Parallel()
	template, _ := parse("{{ skipped.text }}")
	if _, err := template.Render(lookup); !errors.Is(err, errDidNotRun) {
		t.Errorf("got %v", err)
	}
	for _, text := range []string{"{{ a.areas[2] }}", "{{ a.text.x }}", "{{ a.data.c }}"} {
		template, _ := parse(text)
		if got, err := template.Render(lookup); err == nil {
			t.Errorf("%s gives %q", text, got)
		}
	}
}

func TestFallbacksEscapesAndTheRunsOwnValues(t *testing.T) {
	t.Parallel()
	finished := func(ref flow.Ref) (any, error) { return ref.Finish(lookup(ref)) }
	for text, want := range map[string]string{
		`{{ a.data.c ?? "{{c}} \"]" }}`:                          `{{c}} "]`,
		`{{ a.note??"none" }} {{ a.half ?? "none" }}`:            `none 0.5`,
		`"{{ a.areas | json_escape }}"`:                          `"[\"ui\",\"<db>\"]"`,
		`{{ skipped.text ?? "a\nb" |json_escape}}`:               `a\nb`,
		`{{ "{{" }} task }} {{ "{{" }}{{{ round }}`:              `{{ task }} {{{2`,
		`{{ run.file["a]}.md"] }} {{ run.notes.x }} {{run.now}}`: `file:a]}.md notes:x now:`,
	} {
		template, problems := parse(text)
		if got, err := template.Render(finished); got != want || err != nil || len(problems) > 0 {
			t.Errorf("%s: got %q, %v, %v", text, got, err, problems)
		}
	}
	for _, text := range []string{`{{ a.text ?? none }}`, `{{ a.text ?? "x" y }}`, `{{ run.file }}`, `{{ a.text | }}`} {
		if _, problems := parse(text); !problems.HasErrors() {
			t.Errorf("%s is taken for a reference", text)
		}
	}
}

func FuzzReferencesAreSpeltAsTheyAreRead(f *testing.F) {
	for _, seed := range []string{
		`{{ a.areas[1] }} {{ steps["x y"]['n'] ?? "{{\"" | json_escape }}`, `{{ "{{" }}{{{ item.0 }} {{ run.file["a]}"] }} {{ inputs.x`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		template, _ := parse(text)
		for _, ref := range template.Refs() {
			spelt := "{{ " + ref.String() + " }}"
			again, problems := flow.Names{IsStep: func(string) bool { return true }, Nearest: strings.Clone}.ParseTemplate(spelt, flow.Locate(spelt, diag.Pos{}))
			if ref.Pos = (diag.Pos{}); !reflect.DeepEqual(again.Refs(), []flow.Ref{ref}) {
				t.Errorf("%#v is spelt %s, which reads as %#v, %v", ref, spelt, again.Refs(), problems)
			}
		}
	})
}
