package convert_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"rein/internal/flow"
	"rein/internal/format"
	"rein/internal/format/convert"
	"rein/internal/format/folder"
	"rein/internal/testkit"
	"rein/internal/text/diag"
	"rein/library"
)

var options = convert.Options{Roles: []folder.Library{{FS: library.Roles}}}

func load(files map[string]string) (*flow.Flow, diag.List) {
	return folder.Load(folder.Source{Dir: "main"}, folder.Options{Roles: options.Roles, Files: files})
}

func TestEveryKeyOfTheLanguageIsPrinted(t *testing.T) {
	t.Parallel()
	archive := txtar.Parse([]byte(testkit.Read(t, "..", "folder", "testdata", "everything.txtar")))
	files := map[string]string{"flow.yaml": string(archive.Comment) +
		"  - {tool: post, stdin: '{{ run.now }}', dir: site, after: [worker, critic.failed], needs_all: true}\n" +
		"  - {run: ls, shell: bash, stdin: '', fanout: true, worktree: true}\ndeadline: 2h\n"}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	f, _ := load(files)
	other, _ := load(map[string]string{"flow.yaml": "steps: [log: hello]"})
	f.Steps[6].Subflow.Key, f.Subflows = "key", map[string]*flow.Flow{"key": other}
	folders, problems := convert.Flow(f, "main", options)
	if len(problems) > 0 || len(folders) != 2 || folders[1].Name != "main-2" {
		t.Fatalf("got %v, %v", folders, problems)
	}
	testkit.Golden(t, filepath.Join("testdata", "everything.yaml"), folders[0].Files["flow.yaml"])
}

func TestTheLibraryConverts(t *testing.T) {
	t.Parallel()
	finder := &format.Finder{StartDir: t.TempDir()}
	for _, at := range finder.List() {
		f, _ := finder.Load(at)
		if folders, problems := convert.Flow(f, at.Name, options); len(problems) > 0 || len(folders) != 1+len(f.Subflows) {
			t.Errorf("%s: %d folders, %v", at.Name, len(folders), problems)
		}
	}
}

func TestWhatCannotBeSpeltIsRefusedByName(t *testing.T) {
	t.Parallel()
	at := diag.Pos{File: "source", Line: 7, Column: 1}
	for want, change := range map[string]func(*flow.Flow){
		"the prompt of step a":  func(f *flow.Flow) { f.Steps[0].Agent.Prompt = flow.Literal("Say {TASK}.", at) },
		"the verdict of step a": func(f *flow.Flow) { f.Steps[0].Agent.Prompt = flow.Literal("VERDICT: ok", at) },
		"the triggers of this flow": func(f *flow.Flow) {
			f.Triggers = []flow.Trigger{{Cron: "0 9 * * *", Timezone: "UTC"}, {Cron: "0 8 * * *", Timezone: "Asia/Tokyo", Pos: at}}
		},
	} {
		f := &flow.Flow{Steps: []*flow.Step{{ID: "a", Kind: flow.KindAgent, Pos: at, Agent: &flow.Agent{Prompt: flow.Literal("Work.", at)}}}}
		change(f)
		folders, problems := convert.Flow(f, "main", options)
		if folders != nil || len(problems) != 1 || problems[0].Pos != at || !strings.HasSuffix(problems[0].Message, want) {
			t.Errorf("%s: got %v", want, problems)
		}
	}
}

func TestARoleBringsInNoTextThatTheSourceLacks(t *testing.T) {
	t.Parallel()
	f := &flow.Flow{}
	for _, role := range []string{"reviewer", "instructions", "scout"} {
		f.Steps = append(f.Steps, &flow.Step{ID: role, Kind: flow.KindAgent, Agent: &flow.Agent{Role: role, Prompt: flow.Literal("Look.", diag.Pos{})}})
	}
	folders, problems := convert.Flow(f, "main", options)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	if text := folders[0].Files["flow.yaml"]; strings.Count(text, "role:") != 1 || !strings.Contains(text, "role: scout") {
		t.Errorf("got\n%s", text)
	}
}

func TestWriteIsAllOrNothing(t *testing.T) {
	t.Parallel()
	parent := testkit.Folder(t, map[string]string{"main/mine.txt": "mine"})
	files := map[string]string{"flow.yaml": "steps: []"}
	err := convert.Write(parent, []convert.Folder{{Name: "main", Files: files}, {Name: "sub", Files: files}})
	entries, _ := os.ReadDir(parent)
	if !errors.Is(err, fs.ErrExist) || len(entries) != 1 || testkit.Read(t, parent, "main", "mine.txt") != "mine" {
		t.Errorf("got %v, and the folder holds %v", err, entries)
	}
}
