package armaflow

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"golang.org/x/tools/txtar"

	"rein/internal/check"
	"rein/internal/flow"
	"rein/internal/testkit"
	"rein/internal/text/diag"
)

func load(path string) (*flow.Flow, diag.List) {
	f, problems := Load("f", path, nil, filepath.Base)
	return f, append(problems, check.Flow(f, check.Environment{})...).Sorted()
}

// outline shows all that the compiler decides of a flow, but for positions.
func outline(f *flow.Flow) string {
	var out strings.Builder
	field := func(name string, value any) {
		if text := fmt.Sprint(value); text != "" && text != "0s" && text != "false" && text != "[]" {
			fmt.Fprintf(&out, " %s=%q", name, text)
		}
	}
	fmt.Fprintf(&out, "flow budget=%s", f.Limits.USD.Decimal())
	field("title", f.Title)
	field("description", f.Description)
	field("deadline", f.Deadline)
	for _, trigger := range f.Triggers {
		field("cron", trigger.Cron)
	}
	for _, s := range f.Steps {
		fmt.Fprintf(&out, "\n%s %s", s.Kind, s.ID)
		for _, e := range s.Needs {
			fmt.Fprintf(&out, " %s%s", map[bool]string{false: "<", true: "~"}[e.OrderOnly], strings.TrimSuffix(e.From+"."+e.On, "."))
		}
		field("all", s.NeedsAll)
		field("first", s.First)
		field("text", s.Text)
		field("data", s.Data)
		field("sleep", s.Sleep)
		field("stop", s.Stop.Text)
		field("timeout", s.Timeout)
		outlineWork(s, field)
	}
	return out.String() + "\n"
}

func outlineWork(s *flow.Step, field func(string, any)) {
	for _, f := range s.Output {
		field("field", fmt.Sprint(f.Name, " ", f.Type, f.Choices, !f.Optional, " ", f.Description))
	}
	if s.Condition != nil {
		field("if", s.Condition.Source)
	}
	if s.Run != nil {
		field("run", s.Run.Argv)
		if s.Run.Stdin != nil {
			field("stdin", *s.Run.Stdin)
		}
	}
	if a := s.Agent; a != nil {
		field("continues", a.Continues.Text)
		field("model", a.Model.Text)
		field("allow", a.Allow)
		if a.Provider != nil {
			field("provider", a.Provider.Name)
		}
		if a.MaxCost > 0 {
			field("budget", a.MaxCost.Decimal())
		}
		for _, seed := range a.Seed {
			field(seed.Role, seed.Text)
		}
		field("ask", a.Prompt)
	}
}

// Each file in an archive gives its outline, or its errors, in the archive's .out.
func TestCases(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"scripts", "drawings", "mistakes"} {
		archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		for _, file := range archive.Files {
			f, problems := load(filepath.Join(testkit.Folder(t, map[string]string{file.Name: string(file.Data)}), file.Name))
			fmt.Fprintf(&out, "-- %s --\n", file.Name)
			for _, p := range problems {
				fmt.Fprintf(&out, "%d:%d %s %s: %s; %s\n", p.Pos.Line, p.Pos.Column, p.Severity, p.Kind, p.Message, p.Hint)
			}
			if !problems.HasErrors() {
				out.WriteString(outline(f))
			}
		}
		testkit.Golden(t, filepath.Join("testdata", name+".out"), out.String())
	}
}

func samples(t testing.TB) []string { return testkit.Samples(t, "armaflow", "*", "*.armaflow") }

func TestEverySampleChecksInBothForms(t *testing.T) {
	t.Parallel()
	for _, path := range samples(t) {
		name := filepath.Base(path)
		if _, problems := load(path); len(problems) > 0 {
			t.Errorf("%s: %v", name, problems)
		}
		_, problems := load(filepath.Join(testkit.Folder(t, map[string]string{name + ".json": testkit.Read(t, path+".json")}), name+".json"))
		if name == "label-pipe.armaflow" || name == "doc-review-pipe.armaflow" {
			if len(problems) != 1 || problems[0].Message != "this /pipe has no script" || problems[0].Pos.Line == 0 {
				t.Errorf("the lost script is reported as %v", problems)
			}
		} else if problems.HasErrors() {
			t.Errorf("%s.json: %v", name, problems)
		}
	}
}

func TestOrdinaryFilesReadLikeCleanOnesAndKeepTheirBytes(t *testing.T) {
	t.Parallel()
	variants := map[string]func(string) string{
		"bom":     func(s string) string { return "\ufeff" + s },
		"crlf":    func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"unended": func(s string) string { return strings.TrimSuffix(s, "\n") },
		"utf16": func(s string) string {
			var data []byte
			for _, unit := range utf16.Encode([]rune("\ufeff" + s)) {
				data = append(data, byte(unit), byte(unit>>8))
			}
			return string(data)
		},
	}
	clean := map[string]string{"/Mön flow.ArmaFlow": "/name é\n# Why.\n/chain a \"Two\nlines\"\n/log done\n"}
	clean["/Mön flow.armaflow.JSON"] = asJSON(t, clean["/Mön flow.ArmaFlow"])
	for name, text := range clean {
		want, _ := fromText("f", "f", clean["/Mön flow.ArmaFlow"])
		for variant, change := range variants {
			path := testkit.Folder(t, map[string]string{name[1:]: change(text)}) + name
			if got, problems := load(path); len(problems) > 0 || outline(got) != outline(want) {
				t.Errorf("%s as %s: %v\n%s", name, variant, problems, outline(got))
			}
			doc := open(t, path)
			doc.Drawing.Nodes[1].Config["message"] = "over"
			script, drawing := render(t, doc)
			edited := change(strings.NewReplacer("/log done", `/log "over"`, `"done"`, `"over"`).Replace(text))
			if script != edited && drawing != edited {
				t.Errorf("%s as %s is saved as %q and %q", name, variant, script, drawing)
			}
		}
	}
}

func TestUnsavedTextIsLoadedInPlaceOfTheFiles(t *testing.T) {
	t.Parallel()
	path := filepath.Join(testkit.Folder(t, map[string]string{"f.armaflow.json": "{"}), "f.armaflow")
	f, problems := Load("f", path+".json", map[string]string{path: "/log unsaved"}, filepath.Base)
	if len(problems) > 0 || f.Steps[0].Text.String() != "unsaved" || f.Pos.File != "f.armaflow" {
		t.Errorf("%v\n%s", problems, outline(f))
	}
}

func BenchmarkALongScript(b *testing.B) {
	var text strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&text, "/chain a%d \"Work.\"\n/log \"$a%[1]d.result\"\n", i)
	}
	for b.Loop() {
		if _, problems := fromText("f", "f", text.String()); len(problems) > 0 {
			b.Fatal(problems)
		}
	}
}
