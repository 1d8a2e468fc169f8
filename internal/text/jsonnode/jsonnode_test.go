package jsonnode

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"rein/internal/text/diag"
	"rein/internal/text/limits"
)

const sample = "{\"é\": [1, \"a\\\"\\u00e9\", null],\n\t\"b\": {\"x\": true}, \"é\": -2.0e1}"

func TestEveryKeyAndValueHasItsPlace(t *testing.T) {
	t.Parallel()
	root, _ := Parse("f", sample)
	var got []string
	root.Walk(func(n *Node) { got = append(got, fmt.Sprint(n.Pos, " ", n.Kind, " ", n.Text)) })
	for _, m := range root.Members {
		got = append(got, fmt.Sprint(m.Key.Pos, " ", sample[m.Key.Start:m.Key.End]))
	}
	want := []string{
		"f:1:1 an object ", "f:1:7 a list ", "f:1:8 a number 1", `f:1:11 text a"é`, "f:1:24 null null",
		"f:2:7 an object ", "f:2:13 true or false true", "f:2:25 a number -2.0e1",
		`f:1:2 "é"`, `f:2:2 "b"`, `f:2:20 "é"`,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestTheLastOfRepeatedKeysCounts(t *testing.T) {
	t.Parallel()
	root, _ := Parse("f", sample)
	if got, ok := root.Get("é").Int(); !ok || got != -20 {
		t.Errorf("got %d, %v", got, ok)
	}
	if got := root.Duplicates().Error(); !strings.HasPrefix(got, `f:2:20: key "é" is already set on line 1`) {
		t.Error(got)
	}
}

func TestReplaceChangesOneValue(t *testing.T) {
	t.Parallel()
	root, _ := Parse("f", sample)
	if got := root.Get("b").Get("x").Replace(sample, "[]"); got != strings.Replace(sample, "true", "[]", 1) {
		t.Error(got)
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	steps := func(n int) string { return `{"steps":[` + strings.Repeat("0,", n-1) + "0]}" }
	nested := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	for _, c := range []struct{ text, kind, want string }{
		{" \n", "syntax", "f:1:1: the file is empty"},
		{"{\"a\":\n [1,\n", "syntax", "f:2:5: the JSON ends inside the [ that opens on line 2"},
		{"tru", "syntax", "f:1:4: the JSON ends inside a value"},
		{"{}\nx", "syntax", "f:2:1: there is more text"},
		{"{}}", "syntax", "f:1:3: there is more text"},
		{`[1, ]`, "syntax", "f:1:5: JSON allows no comma before ']'"},
		{"```json\n{}\n```", "syntax", "f:1:1: this is a Markdown code fence, which is not JSON"},
		{"{\"a\":\u00a01}", "syntax", "f:1:6: this is a no-break or other special space (U+00A0), which JSON does not allow"},
		{`{"é":1 // c`, "syntax", "f:1:8: JSON has no comments"},
		{`["C:\dir"]`, "syntax", "f:1:6: a backslash"},
		{"[\"a\n\"]", "syntax", `f:1:4: a JSON string cannot hold a raw '\n'`},
		{`{“a”:1}`, "syntax", "f:1:2: unexpected '“' in JSON (write a key"},
		{`{"a" 1}`, "syntax", "f:1:6: unexpected '1' in JSON (put a colon"},
		{`{"a":1 "b":2}`, "syntax", `f:1:8: unexpected '"' in JSON (put a comma between entries`},
		{`[1}`, "syntax", "f:1:3: unexpected '}' in JSON (put a comma between items"},
		{`[nil]`, "syntax", "f:1:3: unexpected 'i' in JSON (write a number"},
		{`[True]`, "syntax", "f:1:2: unexpected 'T' in JSON (write a value"},
		{nested(limits.Nesting), "", ""},
		{`["` + nested(200) + `"]`, "", ""},
		{nested(limits.Nesting + 1), "too_deep", "f:1:101: "},
		{strings.Repeat("[", 50_000), "too_deep", "f:1:101: "},
		{steps(limits.Steps), "", ""},
		{steps(limits.Steps + 1), "too_many_steps", "f:1:200011: "},
	} {
		kind := ""
		root, problems := Parse("f", c.text, "steps")
		if root == nil {
			kind = problems[0].Kind
		}
		if kind != c.kind || !strings.HasPrefix(problems.Error(), c.want) {
			t.Errorf("%.30q gives %s %v, want %s %s", c.text, kind, problems, c.kind, c.want)
		}
	}
}

func FuzzParseAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{sample, "0", `"\ud800"`, `[[],{}]`, `{"a":`, `]`, `"\\"`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		root, problems := Parse("f", text)
		if root == nil {
			if p := problems[0]; p.Pos.Column < 1 || p.Hint == "" || p.Kind == "syntax" && json.Valid([]byte(text)) {
				t.Fatal(p)
			}
			return
		}
		if !json.Valid([]byte(text)) {
			t.Fatal("accepted")
		}
		root.Walk(func(n *Node) {
			var want any
			decoder := json.NewDecoder(strings.NewReader(text[n.Start:n.End]))
			decoder.UseNumber()
			if err := decoder.Decode(&want); err != nil || !reflect.DeepEqual(n.Value(), want) {
				t.Fatalf("got %v, want %v (%v)", n.Value(), want, err)
			}
			if pos := (diag.Pos{File: "f", Line: 1, Column: 1}).After(text[:n.Start]); n.Pos != pos {
				t.Fatalf("at %v, want %v", n.Pos, pos)
			}
		})
	})
}
