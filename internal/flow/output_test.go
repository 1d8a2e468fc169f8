package flow_test

import (
	"strings"
	"testing"

	"rein/internal/flow"
)

func TestParseFields(t *testing.T) {
	t.Parallel()
	fields := []flow.Field{
		{Name: "risk", Type: flow.FieldChoice, Choices: []string{"low", "high"}},
		{Name: "areas", Type: flow.FieldList},
		{Name: "note", Type: flow.FieldText, Optional: true},
	}
	const object, value = `{"risk": "low", "areas": ["}"]}`, `{"areas":["}"],"note":null,"risk":"low"}`
	for _, c := range []struct{ reply, want string }{
		{object, value},
		{"Here {it} is:\n```json\n" + object + "\n```\nUse {} or {\"x\": 1}.", value},
		{`Not {"risk": "high", "areas": [], "note": "x"} but ` + object, value},
		{`{"risk": "low", "areas": ["}"], "note": null, "extra": 1}`, value},
		{"no idea", "holds no JSON object"},
		{`{"risk": "low", "areas": [`, "does not parse"},
		{`{"risk": "low", "areas": [],}`, "does not parse"},
		{`{"risk": "low"}`, `"areas" is missing`},
		{`{"risk": "mid", "areas": []}`, `"risk" is "mid", and must fit {"enum":["low","high"]`},
		{`{"risk": "low", "areas": null}`, `"areas" is null, and must fit`},
		{object + ` or rather {"risk": "low", "areas": [1]}`, `"areas" is [1], and must fit {"items":{"type":"string"}`},
	} {
		values, err := flow.ParseFields(fields, c.reply)
		got := flow.Format(values)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.reply, got, c.want)
		}
	}
}
