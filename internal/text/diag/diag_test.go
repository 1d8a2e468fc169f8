package diag_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rein/internal/text/diag"
)

func TestSuggest(t *testing.T) {
	t.Parallel()
	candidates := []string{"if", "id", "needs", "max_cost", "max_calls", "a"}
	for word, want := range map[string]string{
		"nedes": "needs", "need": "needs", "NEEDS": "needs", "max-cost": "max_cost", "max_call": "max_calls",
		"ix": "if", "b": "", "": "", "workers": "",
	} {
		if got := diag.Suggest(word, candidates); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}

func TestRender(t *testing.T) {
	t.Parallel()
	source := "\t名前: \x1b[2J x\n" + strings.Repeat("a", 500) + "X" + strings.Repeat("b", 500)
	at := func(line, column int) diag.Pos { return diag.Pos{File: "f", Line: line, Column: column} }
	problems := diag.List{
		diag.Errorf(at(1, 11), "one", "bad \a").WithHint("mend it"),
		diag.Warnf(at(2, 501), "two", "long"),
		diag.Errorf(at(9, 1), "three", "past the end"),
		diag.Errorf(diag.Pos{}, "four", "nowhere"),
	}
	want := "f:1:11: error: bad � [one]\n  1 |  名前: �[2J x\n    |             ^\n  hint: mend it\n" +
		"f:2:501: warning: long [two]\n  2 | ..." + strings.Repeat("a", 60) + "X" + strings.Repeat("b", 59) + "...\n" +
		"    | " + strings.Repeat(" ", 63) + "^\n" +
		"f:9:1: error: past the end [three]\nerror: nowhere [four]\n"
	var plain, colored strings.Builder
	if err := diag.Render(&plain, problems, diag.Options{Source: func(string) string { return source }}); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, plain.String()); diff != "" {
		t.Error(diff)
	}
	if err := diag.Render(&colored, problems, diag.Options{Color: true}); err != nil || !strings.Contains(colored.String(), "\x1b[1;33mwarning\x1b[0m") {
		t.Errorf("got %q, %v", colored.String(), err)
	}
}

func TestReportAsJSON(t *testing.T) {
	t.Parallel()
	placed := diag.Errorf(diag.Pos{File: "f", Line: 1, Column: 2}, "k", "m").WithHint("h").In("n")
	for want, problems := range map[string]diag.List{
		`{"ok":true,"problems":[],"summary":"no problems"}`: nil,
		`{"ok":false,"problems":[` +
			`{"node_id":null,"kind":"w","message":"m","severity":"warning","file":null,"line":null,"column":null,"hint":null},` +
			`{"node_id":"n","kind":"k","message":"m","severity":"error","file":"f","line":1,"column":2,"hint":"h"}` +
			`],"summary":"1 error, 1 warning"}`: {placed, placed, diag.Warnf(diag.Pos{}, "w", "m")},
	} {
		report := diag.NewReport(problems)
		data, err := json.Marshal(report)
		if err != nil || string(data) != want {
			t.Errorf("got %s, %v", data, err)
		}
		var back diag.Report
		if err := json.Unmarshal(data, &back); err != nil || !cmp.Equal(report, back) {
			t.Errorf("read back %+v, %v", back, err)
		}
	}
}
