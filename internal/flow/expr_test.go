package flow_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

var errDidNotRun = errors.New("the step did not run")

func lookup(ref flow.Ref) (any, error) {
	step := map[string]any{
		"status": "ok", "text": "<b> {{ task }}", "n": 7.0, "half": 0.5, "note": nil,
		"areas": []any{"ui", "<db>"}, "data": map[string]any{"b": 1.0, "a": 2.0},
	}
	switch {
	case ref.Source == flow.FromStep && ref.Name == "skipped" && ref.Path[0] == "status":
		return "skipped", nil
	case ref.Source == flow.FromStep && ref.Name == "skipped":
		return nil, errDidNotRun
	case ref.Source == flow.FromStep:
		return flow.Follow(step, ref.Path)
	case ref.Source == flow.FromItem:
		return flow.Follow(map[string]any{"name": "x"}, ref.Path)
	case ref.Source == flow.FromRound:
		return 2.0, nil
	default:
		return string(ref.Source) + ":" + ref.Name, nil
	}
}

func TestEval(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]any{
		`skipped.status == "ok" && skipped.x`:    false,
		`steps["a-b"].n % 2 + a.half`:            1.5,
		`round == 2 && run.id == "run:id"`:       true,
		`inputs.x + task + inputs["a-b"]`:        "inputs:xtask:inputs:a-b",
		`count.n + first.n + filter.n + join.n`:  28.0,
		`join(filter(join.areas, # != "ui"))`:    "<db>",
		`steps["in"].status`:                     "ok",
		`1 < a.n < 9`:                            true,
		`a.n in [7, 8]`:                          true,
		`a.note == nil`:                          true,
		`a.note ?? "none"`:                       "none",
		`item.absent ?? item.name`:               "x",
		`item?.absent == nil && a?.n == 7`:       true,
		`a.areas[-1] + a.areas[0]`:               "<db>ui",
		`let n = a.n; n * n`:                     49.0,
		`1..round`:                               []any{1.0, 2.0},
		`keys(a.data)`:                           []any{"a", "b"},
		`filter(a.areas, # == "none")`:           []any{},
		`split("a b", " ")`:                      []any{"a", "b"},
		`a.status == "ok" ? a.areas : skipped.x`: []any{"ui", "<db>"},
	} {
		got, err := (&flow.Expr{Source: source}).Eval(lookup)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", source, err, diff)
		}
	}
}

func TestALookupErrorIsNeverAValue(t *testing.T) {
	t.Parallel()
	for _, source := range []string{`skipped.x`, `skipped.x ?? true`, `skipped?.x == nil`, `skipped.x.y ?? true`, `any([1], skipped.x)`} {
		if _, err := (&flow.Expr{Source: source}).Bool(lookup); !errors.Is(err, errDidNotRun) {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func TestEvalErrors(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		`a.text`:         "gives a text, not true or false",
		`a.note`:         "gives nothing, not true or false",
		`item.nmae == 1`: `did you mean "name"?`,
		`a.n >`:          "unexpected token",
		`now() != nil`:   "resumed",
		`shout(a.text)`:  "there is no function shout",
		`a.text > 1`:     "invalid operation",
		`1 / 0`:          "not data",
	} {
		if _, err := (&flow.Expr{Source: source}).Bool(lookup); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
	if _, err := (&flow.Expr{Source: "0..100000"}).List(lookup); err == nil || !strings.Contains(err.Error(), "limit of 100000") {
		t.Errorf("too many items: got %v", err)
	}
}

func TestExprCheck(t *testing.T) {
	t.Parallel()
	fields := map[string]flow.Field{
		"risk": {Type: flow.FieldChoice, Choices: []string{"low", "high"}},
		"n":    {Type: flow.FieldNumber}, "areas": {Type: flow.FieldList}, "text": {Type: flow.FieldText},
	}
	for source, want := range map[string]string{
		`a.risk == "high" && a.n % 2 > 0.5`: "",
		`a.risk == nil || a.json.x`:         "",
		`(a.risk ?? "low") == "low"`:        "",
		`"ui" in a.areas`:                   "",
		`"é" == a.risk`:                     "f:1:1 impossible_choice",
		`a.risk not in ["low", "hihg"]`:     "f:1:23 impossible_choice",
		`a.text`:                            "f:1:1 not_boolean",
		`a.text > 3`:                        "f:1:8 type_mismatch",
		"true &&\n  high":                   "f:2:3 bad_expression",
		`in.text == ""`:                     "f:1:1 bad_expression",
		`true.text == ""`:                   "f:1:5 bad_expression",
	} {
		e := &flow.Expr{Source: source, Pos: diag.Pos{File: "f", Line: 1, Column: 1}}
		var got []string
		for _, p := range e.Check(flow.FieldBool, func(r flow.Ref) flow.Field { return fields[r.Path[0]] }) {
			got = append(got, p.Pos.String()+" "+p.Kind)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func FuzzAnExpressionsProblemsHaveRemedies(f *testing.F) {
	for _, seed := range []string{
		`skipped.status == "ok" && steps["a-b"].n % 2 > a.half`, `let x = a.data?.c ?? item.name; x in keys(a.data)`, `filter(a.areas, # != task)[0:round]`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		e := &flow.Expr{Source: source, Pos: diag.Pos{File: "f", Line: 1, Column: 1}}
		for _, problem := range e.Check(flow.FieldBool, func(flow.Ref) flow.Field { return flow.Field{} }) {
			if problem.Hint == "" || problem.Pos.Line == 0 {
				t.Errorf("%+v has no line or no remedy", problem)
			}
		}
		_, _ = e.Eval(lookup) // it may fail, but not panic
	})
}
