package jsonnode

import (
	"encoding/json"
	"errors"
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestParseJSON5(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"// top\n{a: 'it\\'s \"x\"', /* b */ $b: [1, 2.5,], 'c': null,} // end": `{"$b":[1,2.5],"a":"it's \"x\"","c":null}`,
		"{a: '\\x41\\ud83d\\ude00\\\nB', u: 'http://x/*y'}":                     `{"a":"A😀B","u":"http://x/*y"}`,
		"{a: 0xFF, b: +1, c: .5, d: -Infinity, é: true}":                        `{"a":"0xFF","b":"+1","c":".5","d":"-Infinity","é":true}`,
		"{\n a: 1\n b: 2}":       "f:3:2",
		"{key: sk-secret}":       "f:1:7",
		"{a: 'open}":             "never closed",
		"{a: 1} /* open":         "never closed",
		"{a: '\\u12'}":           "bad escape",
		"{} x":                   "more after",
		"[1,,]":                  "a value is missing",
		"{":                      "a key is missing",
		strings.Repeat("[", 999): "too deeply",
	} {
		n, err := ParseJSON5("f", text)
		got, _ := json.Marshal(n.Value())
		if err != nil {
			got = []byte(err.Error())
		}
		if !strings.Contains(string(got), want) || strings.Contains(string(got), "secret") {
			t.Errorf("%q gave %s, not %s", text, got, want)
		}
	}
}

func TestEditsKeepTheLayout(t *testing.T) {
	t.Parallel()
	set := func(d *Document) { d.Set(2, "b") }
	for _, c := range []struct {
		text string
		edit func(*Document)
		want string
	}{
		{"", func(d *Document) { d.Set(1, "a", "b") }, "{\n  \"a\": {\n    \"b\": 1\n  }\n}\n"},
		{"{\n\ta: 1 // one\n}", set, "{\n\ta: 1, // one\n\t\"b\": 2\n}"},
		{"{\n\ta: 1, // one\n}", set, "{\n\ta: 1, // one\n\t\"b\": 2,\n}"},
		{"{ a: 1 }", set, `{ a: 1, "b": 2 }`},
		{"{ // none\n}", set, "{ // none\n  \"b\": 2\n}"},
		{"{b: /* x */ 1}", set, "{b: /* x */ 2}"},
		{"{b: 'same'}", func(d *Document) { d.Set("same", "b") }, "{b: 'same'}"},
		{"{l: [\n  1,\n  // two\n  2\n]}", func(d *Document) { d.Delete(1, "l") }, "{l: [\n  1\n  // two\n]}"},
		{"{l: [\n  1,\n  2,\n]}", func(d *Document) { d.Delete(0, "l") }, "{l: [\n  2,\n]}"},
	} {
		d, err := Open("f", c.text)
		if err != nil {
			t.Fatal(err)
		}
		if c.edit(d); d.Err != nil || d.Text != c.want {
			t.Errorf("%q became %q, not %q (%v)", c.text, d.Text, c.want, d.Err)
		}
	}
}

func TestAnEditOfTheWrongShapeFails(t *testing.T) {
	t.Parallel()
	d, _ := Open("f", `{agents: "none"}`)
	if d.Insert(1, 0, "agents", "list"); d.Err == nil || d.Text != `{agents: "none"}` {
		t.Errorf("it became %s (%v)", d.Text, d.Err)
	}
}

func TestListEditsMeanWhatTheySay(t *testing.T) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		gap := rapid.SampledFrom([]string{"", " ", "\n  ", " // c, ]\n", "/* c */"})
		text := `{"l": [` + gap.Draw(t, "") + "1" + gap.Draw(t, "") + "," + gap.Draw(t, "") + "2" + gap.Draw(t, "") +
			rapid.SampledFrom([]string{"", ","}).Draw(t, "") + gap.Draw(t, "") + "]}"
		d, _ := Open("f", text)
		want := []int{1, 2}
		for n := range 6 {
			if at := rapid.IntRange(0, len(want)).Draw(t, "at"); at < len(want) && rapid.Bool().Draw(t, "delete") {
				d.Delete(at, "l")
				want = slices.Delete(want, at, at+1)
			} else {
				d.Insert(n+3, at, "l")
				want = slices.Insert(want, at, n+3)
			}
			if d.Err != nil || !Equal(d.Get("l"), want) || strings.Count(d.Text, "c") != strings.Count(text, "c") ||
				json.Valid([]byte(text)) && !json.Valid([]byte(d.Text)) {
				t.Fatalf("%q became %q, not %v (%v)", text, d.Text, want, d.Err)
			}
		}
	})
}
