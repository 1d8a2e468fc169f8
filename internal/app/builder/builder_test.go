package builder_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rein/internal/app/builder"
	"rein/internal/app/flows"
	"rein/internal/engine"
	"rein/internal/format"
	"rein/internal/run"
	"rein/internal/run/runtest"
	"rein/internal/testkit"
	"rein/internal/text/textfile"
	"rein/library"
)

// The tests of internal/server have the edits that are refused, each with its status.

type project struct {
	*builder.Service
	*runtest.Project
	t *testing.T
}

func newProject(t *testing.T, flow string, files map[string]string) project {
	p := runtest.New(t, flow, files)
	return project{&builder.Service{Runs: p.Service, Flows: &flows.Service{Runs: p.Service}}, p, t}
}

func (p project) open(name string) *builder.Opened {
	p.t.Helper()
	at, err := p.Finder().Locate(name)
	if err != nil {
		p.t.Fatal(err)
	}
	opened, err := p.Open(at)
	if err != nil {
		p.t.Fatal(err)
	}
	return opened
}

func (p project) save(o *builder.Opened) *builder.Opened {
	p.t.Helper()
	saved, err := p.Save(o.Location, o.Edit)
	if err != nil {
		p.t.Fatal(err)
	}
	return saved
}

// wantFiles compares all that a flow's folder holds with want.
func (p project) wantFiles(name string, want map[string]string) {
	p.t.Helper()
	if diff := cmp.Diff(want, filesIn(p.t, os.DirFS(p.Abs("flows/"+name)))); diff != "" {
		p.t.Errorf("%s (-want +got):\n%s", name, diff)
	}
}

func filesIn(t *testing.T, folder fs.FS) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(folder, name)
		files[name] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func replace(o *builder.Opened, old, with string) {
	o.Document = bytes.Replace(o.Document, []byte(old), []byte(with), 1)
}

const oneStep = "steps: [{log: one}]\n"

func TestEverySampleOpensAndSavesUnchanged(t *testing.T) {
	t.Parallel()
	p := newProject(t, oneStep, nil)
	for _, path := range append(testkit.Samples(t, "flow-folder", "*", "flow.yaml"), testkit.Samples(t, "armaflow", "*", "*.armaflow")...) {
		name, files := strings.TrimPrefix(filepath.Base(filepath.Dir(path)), "_"), filesIn(t, os.DirFS(filepath.Dir(path)))
		testkit.Write(t, p.Abs("flows/"+name), files)
		p.save(p.open(name))
		p.wantFiles(name, files)
	}
}

func TestAnEditOfAFolderWritesWhatItsPreviewShowedEvenWithProblems(t *testing.T) {
	t.Parallel()
	const text = "# Mine\nsteps:\n  - role: worker\n    prompt: worker.md # for now\n"
	p := newProject(t, text, map[string]string{
		"flows/f/worker.md": "One\r\n", "flows/f/notes/why.txt": "Kept", "flows/f/.drafts/old.md": "Hidden", "flows/f/run.sh": "true",
	})
	o := p.open("f")
	if diff := cmp.Diff(map[string]string{"worker.md": "One\n", "notes/why.txt": "Kept"}, o.Files); diff != "" || len(o.Problems) > 0 {
		t.Errorf("it opens with %v, and the prompts (-want +got):\n%s", o.Problems, diff)
	}
	replace(o, "worker.md", "gone.md")
	o.Files = map[string]string{"worker.md": "Two\n", "roles/new.md": ""}
	preview, err := p.Preview(o.Location, o.Edit)
	if err != nil {
		t.Fatal(err)
	}
	if saved := p.save(o); !saved.Editable || !saved.Problems.HasErrors() || !cmp.Equal(*preview, saved.Preview) {
		t.Errorf("the preview was %+v, and it is saved as %+v", preview, saved.Preview)
	}
	p.wantFiles("f", map[string]string{
		"flow.yaml": strings.Replace(text, "worker.md", "gone.md", 1), "worker.md": "Two\r\n", "roles/new.md": "",
		"notes/why.txt": "Kept", ".drafts/old.md": "Hidden", "run.sh": "true",
	})
}

func TestAnEditOfAnArmaFlowChangesOneLineInEachFile(t *testing.T) {
	t.Parallel()
	p, files := newProject(t, oneStep, nil), filesIn(t, os.DirFS(testkit.OwnSamples(t, "armaflow", "pantry-count")[0]))
	testkit.Write(t, p.Abs("flows/pantry-count"), files)
	o := p.open("pantry-count")
	replace(o, "Ordered", "Sent")
	p.save(o)
	for name, text := range files {
		files[name] = strings.Replace(text, "Ordered", "Sent", 1)
	}
	p.wantFiles("pantry-count", files)
	if _, err := p.Save(o.Location, o.Edit); !errors.Is(err, textfile.ErrChanged) {
		t.Errorf("a second save from the same opening gave %v", err)
	}
}

func TestOfSavesAtOnceOnlyOneIsMade(t *testing.T) {
	t.Parallel()
	p := newProject(t, oneStep, nil)
	opened, failures := p.open("f"), make([]error, 6)
	var all sync.WaitGroup
	for i := range failures {
		o := *opened
		replace(&o, "one", fmt.Sprint("edit", i))
		all.Go(func() { _, failures[i] = p.Save(o.Location, o.Edit) })
	}
	all.Wait()
	winner := slices.Index(failures, nil)
	for i, err := range failures {
		if i != winner && !errors.Is(err, textfile.ErrChanged) {
			t.Errorf("save %d gave %v", i, err)
		}
	}
	p.wantFiles("f", map[string]string{"flow.yaml": fmt.Sprintf("steps: [{log: edit%d}]\n", winner)})
}

func TestWhatCannotBeEditedIsShownAndMayBeCopied(t *testing.T) {
	t.Parallel()
	p := newProject(t, oneStep, map[string]string{
		"flows/menu.workflow.json": `{"id": "menu", "nodes": [{"id": "idea", "type": "llm", "config": {"promptTemplate": "A bun"}}]}`,
		"flows/canvas.flw":         testkit.Read(t, testkit.OwnSamples(t, "flw", "open-orders.flw")[0]),
	})
	for name, node := range map[string]string{"menu": "idea", "flows/canvas.flw": "globber-1", "minimal": "worker"} {
		o := p.open(name)
		if _, err := p.Save(o.Location, o.Edit); !errors.Is(err, builder.ErrReadOnly) || o.Editable || !bytes.Contains(o.Document, []byte(node)) || o.Texts[0].Text == "" {
			t.Errorf("%s opens as %s, and a save gives %v", name, o.Document, err)
		}
	}
	for _, name := range []string{"menu", "minimal"} {
		if _, err := p.CopyFlow(p.open(name).Location, "my-"+name); err != nil {
			t.Fatal(err)
		}
		if o := p.open("my-" + name); !o.Editable || o.Format != format.Folder || o.Problems.HasErrors() {
			t.Errorf("the copy of %s is %+v", name, o)
		}
	}
	original, _ := fs.Sub(library.Flows, "minimal")
	p.wantFiles("my-minimal", filesIn(t, original))
}

func TestTheStarterFlowRunsAsItSuggests(t *testing.T) {
	t.Parallel()
	p := newProject(t, oneStep, nil)
	created, err := p.NewFlow("café")
	if err != nil {
		t.Fatal(err)
	}
	if len(created.Files) != 3 || created.Next[1].Command != "rein run café --provider fake --task 'Say hello'" {
		t.Errorf("got %+v", created)
	}
	session, err := p.Start(t.Context(), run.Start{Flow: "café", Choices: run.Choices{Provider: "fake"}, Task: new("Say hello")})
	p.Drive(engine.RunOK, session, err)
}

func TestADesignIsWrittenOnlyIfItsRunEndsWell(t *testing.T) {
	t.Parallel()
	p := newProject(t, "steps: [{run: [echo, 'steps: [{log: designed}]']}]", nil)
	var scratch string
	design := func(name string, failure error) error {
		d := builder.Design{Name: name, Description: "Say something", Choices: run.Choices{Provider: "fake"}}
		// The designer's gate would start this test's program as rein, so another run gives the result.
		_, err := p.DesignFlow(t.Context(), d, func(session *run.Session) (*run.Outcome, error) {
			dir := session.Notice.Workdir
			t.Cleanup(func() { os.RemoveAll(dir) })
			scratch = dir
			session.Close()
			return p.Run(engine.RunOK, run.Start{}), failure
		})
		return err
	}
	if err := design("f", nil); err == nil || scratch != "" {
		t.Errorf("with a name that is taken, it gave %v after a run in %q", err, scratch)
	}
	stopped := errors.New("stopped")
	err := design("mine", stopped)
	if _, gone := os.Stat(scratch); !errors.Is(err, stopped) || gone != nil {
		t.Errorf("it gave %v, and the folder to resume in %v", err, gone)
	}
	err = design("mine", nil)
	if _, gone := os.Stat(scratch); err != nil || gone == nil {
		t.Errorf("it gave %v, or left %s", err, scratch)
	}
	p.wantFiles("mine", map[string]string{"flow.yaml": "steps: [{log: designed}]\n"})
}
