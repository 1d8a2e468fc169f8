//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rein/internal/sys/paths"
	"rein/internal/testkit"
)

const fixedGreeting = `greet() { echo "${1:-hello}"; }`

// ending is how a stored run is carried on, and what must come of it.
type ending struct {
	command []string // the run's id follows it
	code    int
	calls   []string          // the agent steps that are asked, in order
	result  string            // a part of it
	files   map[string]string // on the run's branch if it has one, and else in the work folder
}

var (
	resuming = []string{"resume"}
	greeting = map[string]string{"greet.sh": fixedGreeting, "tests/bye_test.sh": `[ "$(greet bye)" = bye ]`}
)

// storedEndings has every run that record.sh makes, by the name of its project.
var storedEndings = map[string]ending{
	"finished": {command: resuming, result: "Fixed.", files: greeting},
	"over-budget": {
		command: []string{"resume", "--max-cost", "5"}, calls: []string{"patcher", "reviewer"},
		result: "Fixed.", files: greeting,
	},
	"ctrl-c":    {command: resuming, calls: []string{"patcher", "reviewer"}, result: "Fixed.", files: greeting},
	"killed":    {command: resuming, calls: []string{"patcher", "reviewer"}, result: "Fixed.", files: greeting},
	"sent-back": {command: resuming, calls: []string{"coder", "reviewer"}, result: "Fixed.", files: greeting},
	"night":     {command: resuming, result: "## Not done: two", files: map[string]string{"one.txt": "1"}},
	"night-killed": {
		command: resuming, calls: []string{"work[1]/review"}, result: "## Done: two\n\nMade two.\n\nThe suite passes",
		files: map[string]string{"one.txt": "1", "two.txt": "2"},
	},
	"review":   {command: resuming, code: 5, calls: []string{"checker"}, result: "says the wrong word"},
	"approval": {command: []string{"approve"}, result: "approved", files: map[string]string{"greet.sh": fixedGreeting}},
	"work-item": {
		command: resuming, calls: []string{"build/tasks[0]/executor", "reviewer"}, result: "work-item-001 is complete",
		files: map[string]string{"greet.sh": fixedGreeting},
	},
}

// forEachFixture tries the runs of each version of the journal's schema that has a folder runs-VERSION.
func forEachFixture(t *testing.T, name string, try func(t *testing.T, r *storedRun)) {
	fixtures, _ := filepath.Glob(filepath.Join("testdata", "stores", "runs-*"))
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture)+"/"+name, func(t *testing.T) {
			t.Parallel()
			try(t, unpackRun(t, filepath.Base(fixture), name))
		})
	}
}

func TestThePresentSchemaHasAFixture(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.rein(1, "show", "last") // which makes the journal
	db := p.storeAfter("SELECT 1")
	defer db.Close()
	var version int
	p.must(db.QueryRow("PRAGMA user_version").Scan(&version))
	if !paths.Exists(filepath.Join("testdata", "stores", fmt.Sprint("runs-", version), "runs.tar.gz")) {
		t.Errorf("version %d of the schema has no fixture; `make fixture SCHEMA=%[1]d` records one", version)
	}
}

func TestStoredRunsShowAsTheyDidAndCarryOn(t *testing.T) {
	t.Parallel()
	for name, want := range storedEndings {
		forEachFixture(t, name, func(t *testing.T, r *storedRun) {
			r.wantShownAsBefore()
			r.rein(0, "report", r.was.ID)
			ended := r.rein(want.code, append(slices.Clone(want.command), r.was.ID)...)
			if !strings.Contains(ended.Result, want.result) {
				t.Errorf("the result lacks %q:\n%s", want.result, ended.Result)
			}
			r.wantCalls(want.calls)
			r.wantFiles(want.files)
			changed := r.changedFiles(r.was.ID)
			for name := range want.files {
				if !slices.Contains(changed, name) {
					t.Errorf("the diff has %q, and not %s", changed, name)
				}
			}
		})
	}
}

func TestAStoredRunIsUndoneAfterACleanUp(t *testing.T) {
	t.Parallel()
	forEachFixture(t, "approval", func(_ *testing.T, r *storedRun) {
		r.rein(0, "clean", "--older-than", "36500d")
		r.rein(0, "undo", r.was.ID)
		r.wantFiles(map[string]string{"greet.sh": "greet() { echo hello; }\n"})
	})
}

// The first release's agents worked in the folder itself, so a step that it left unfinished may have changed any file there.
func TestAForbiddenChangeOfAStoredRunStaysForbidden(t *testing.T) {
	t.Parallel()
	r := unpackRun(t, "runs-1", "killed")
	test := filepath.Join(r.was.Workdir, "tests", "bye_test.sh")
	whole := testkit.Read(t, test)
	r.must(os.WriteFile(test, []byte("true\n"), 0o644))
	for range 2 {
		if ended := r.rein(2, "resume", r.was.ID); ended.Cause != "fence" {
			t.Fatalf("with a test emptied, the cause is %q: %s", ended.Cause, ended.Message)
		}
	}
	r.must(os.WriteFile(test, []byte(whole), 0o644))
	r.rein(0, "resume", r.was.ID)
	r.wantFiles(greeting)
}

func (r *storedRun) wantShownAsBefore() {
	r.t.Helper()
	var before any
	r.must(json.Unmarshal(r.shown, &before))
	now, _ := r.start("show", r.was.ID).answer()
	for _, difference := range differences("show", before, now) {
		r.t.Error(difference)
	}
}

// wantCalls checks that these steps, and no others, have been paid for since the run was stored.
func (r *storedRun) wantCalls(want []string) {
	r.t.Helper()
	show := r.start("show", r.was.ID)
	now := show.wait()
	var record struct {
		Passes []struct{ Path, Provider string }
	}
	r.must(json.Unmarshal(show.stdout.Bytes(), &record))
	var asked []string
	for _, p := range record.Passes[len(r.was.Passes):] {
		if p.Provider != "" {
			asked = append(asked, p.Path)
		}
	}
	if diff := cmp.Diff(want, asked); diff != "" {
		r.t.Errorf("other steps were asked (-want +got):\n%s", diff)
	}
	if now.Spend.Calls != r.was.Spend.Calls+len(want) || len(want) == 0 && now.Spend.USD != r.was.Spend.USD {
		r.t.Errorf("the spend went from %+v to %+v", r.was.Spend, now.Spend)
	}
}

func (r *storedRun) wantFiles(want map[string]string) {
	r.t.Helper()
	for name, content := range want {
		got := r.read(name)
		if r.was.Branch != "" {
			got = r.git("show", r.was.Branch+":"+name)
		}
		if got != content {
			r.t.Errorf("%s is %q, not %q", name, got, content)
		}
	}
}

func TestAStoredRunGoesBackToTheFilesOfAnEarlierStep(t *testing.T) {
	t.Parallel()
	forEachFixture(t, "ctrl-c", func(_ *testing.T, r *storedRun) {
		r.rein(0, "resume", r.was.ID, "--from", "tester")
		r.wantCalls([]string{"tester", "patcher", "reviewer"})
		r.wantFiles(greeting)
	})
}

func TestAStoredRunTakesUpThePresentLibraryFlow(t *testing.T) {
	t.Parallel()
	r := unpackRun(t, "runs-1", "review")
	if ended := r.rein(5, "resume", r.was.ID, "--reload"); !strings.Contains(ended.Result, "says the wrong word") {
		t.Errorf("the review is %q", ended.Result)
	}
}

// changedFiles lists the files of a run's diff, which its report must have too.
func (p *project) changedFiles(id string) []string {
	p.t.Helper()
	var names [2][]string
	for i, command := range []string{"diff", "report"} {
		process := p.start(command, id)
		var answer struct{ Files []struct{ Path string } }
		if result := process.wait(); result.code != 0 || json.Unmarshal(process.stdout.Bytes(), &answer) != nil {
			p.t.Fatalf("rein %s: %s", command, &process.stdout)
		}
		for _, f := range answer.Files {
			names[i] = append(names[i], f.Path)
		}
	}
	if !slices.Equal(names[0], names[1]) {
		p.t.Errorf("the diff has %q, and the report %q", names[0], names[1])
	}
	return names[0]
}
