package flow_test

import (
	"slices"
	"strings"
	"testing"

	"rein/internal/flow"
)

func TestAStepListsEveryReference(t *testing.T) {
	t.Parallel()
	var want []string
	template := func(name string) flow.Template {
		want = append(want, "inputs."+name)
		return flow.Template{Parts: []flow.Part{{Ref: &flow.Ref{Source: flow.FromInput, Name: name}}}}
	}
	list := func(name string) []flow.Template { return []flow.Template{template(name)} }
	expression := func(name string) *flow.Expr { return &flow.Expr{Source: strings.Trim(template(name).String(), "{}")} }
	s := &flow.Step{
		If: expression("if"), Each: expression("each"), Condition: expression("condition"),
		Text: template("text"), Show: template("show"), Data: template("data"), Env: []flow.Pair{{Value: template("env")}},
		Run:     &flow.Command{Script: template("script"), Dir: template("dir")},
		Gates:   []flow.Gate{{Command: &flow.Command{Argv: list("gate")}, Cold: &flow.Cold{Command: flow.Command{Argv: list("cold")}}}},
		Redo:    &flow.Redo{Template: template("redo")},
		Subflow: &flow.Subflow{With: []flow.Pair{{Value: template("with")}}},
		Media:   &flow.Media{Ask: template("ask"), Path: template("media")},
		Write:   &flow.Write{Path: template("path"), Content: new(template("content"))},
		Agent: &flow.Agent{
			Prompt: template("prompt"), RoleText: template("role"), Seed: []flow.Seed{{Text: template("seed")}},
			Writes: new(list("writes")), Protect: list("protect"), Allow: list("allow"),
		},
	}
	var got []string
	for _, ref := range s.Refs() {
		got = append(got, ref.String())
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("got %v, want %v", got, want)
	}

	f := &flow.Flow{Steps: []*flow.Step{s}}
	before := f.UsesTask()
	if s.If.Source = `task != ""`; before || !f.UsesTask() {
		t.Errorf("UsesTask is %v, then %v", before, f.UsesTask())
	}
}
