package work

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rein/internal/suite"
	"rein/internal/sys/paths"
	"rein/internal/testkit"
	"rein/internal/text/textfile"
	"rein/internal/work/codemap"
	"rein/internal/work/contract"
)

func project(t *testing.T, files map[string]string) *Project {
	t.Helper()
	p, err := Open(testkit.Folder(t, files), Options{Isolate: inPlace, Home: t.TempDir(), Env: []string{"PATH=/usr/bin:/bin"}})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestAChangeThatWasCutOffIsFinishedButNotOverAPersonsEdit(t *testing.T) {
	t.Parallel()
	p := project(t, map[string]string{".flow/written": "new", ".flow/due": "old\r\n", ".flow/edited": "a person's"})
	intent := []pending{
		{p.path(".flow/written"), textfile.Digest([]byte("old")), "new"},
		{p.path(".flow/due"), textfile.Digest([]byte("old\r\n")), "new\n"},
		{p.path(".flow/edited"), textfile.Digest([]byte("old")), "new"},
		{p.path(".flow/added"), "", "new"},
	}
	if err := saveJSON(p.intentFile(), intent); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(p.Dir, p.Options); err != nil || paths.Exists(p.intentFile()) {
		t.Fatalf("it was not finished: %v", err)
	}
	for name, want := range map[string]string{"written": "new", "due": "new\r\n", "edited": "a person's", "added": "new"} {
		if got := testkit.Read(t, p.Dir, ".flow", name); got != want {
			t.Errorf("%s holds %q", name, got)
		}
	}
}

func TestAPathThatLeavesTheProjectThroughALinkIsUnsafe(t *testing.T) {
	t.Parallel()
	p := project(t, map[string]string{"src/a": ""})
	for link, target := range map[string]string{"out": t.TempDir(), "dangling": "../absent/file", "in": "src", "loop": "loop"} {
		if err := os.Symlink(target, filepath.Join(p.Dir, link)); err != nil {
			t.Skip(err)
		}
	}
	for name, safe := range map[string]bool{"out/new/file": false, "dangling": false, "in/new/file": true, "loop": true, "é/new": true} {
		if p.isSafe(name) != safe {
			t.Errorf("%s: want %t", name, safe)
		}
	}
}

func TestVerifyPassesOnlyIfEveryCommandRanAndPassed(t *testing.T) {
	t.Parallel()
	p := project(t, map[string]string{"sub/file": ""})
	for commands, passes := range map[string]bool{
		"cd sub\ntest -f file # a remark\nexit 0": true,
		"false && true\ntrue":                     false,
		"exit 0\nfalse":                           false,
		"true\necho 'unclosed":                    false,
	} {
		if v := runVerify(t.Context(), &contract.Task{Commands: strings.Split(commands, "\n")}, suite.Options{Dir: p.Dir, Env: p.Env}); v.Passed != passes {
			t.Errorf("%q: %s", commands, v)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if v := runVerify(ctx, &contract.Task{Commands: []string{"sleep 600"}}, suite.Options{Dir: p.Dir, Env: p.Env}); v.Passed || !v.TimedOut {
		t.Errorf("past its time it gave %+v", v)
	}
}

func TestVerifyGoesByTheTestsThatARunnerReports(t *testing.T) {
	t.Parallel()
	p := project(t, map[string]string{
		"go.mod": "module m\ngo 1.22\n", "m_test.go": "package m\nimport \"testing\"\nfunc TestSum(t *testing.T) { t.Error(\"2 is not 3\") }\n",
	})
	p.Env = testkit.Toolchains(t)
	for command, want := range map[string]string{
		"go test ./...":             "Verify failed with exit code 1\n- m > TestSum\n",
		"go test -run Absent ./...": "Verify failed: it ran no test",
		"! go test ./...":           "Verify passed",
	} {
		task := &contract.Task{Commands: []string{"test -f go.mod", command}}
		if got := runVerify(t.Context(), task, suite.Options{Dir: p.Dir, Env: p.Env}).String(); !strings.HasPrefix(got, want) {
			t.Errorf("%s: %s", command, got)
		}
		if isSuite := task.Suite() == command; isSuite == strings.HasPrefix(command, "!") {
			t.Errorf("%s: its suite is %q", command, task.Suite())
		}
	}
}

func TestSettingAKeyKeepsTheRestOfTheFile(t *testing.T) {
	t.Parallel()
	const before = "\ufeff---\r\n# why\r\nid: 007\r\nsure: yes\r\nstatus: a\r\n---\r\nBody"
	p := project(t, map[string]string{"note é.md": before})
	if _, err := p.SetFrontMatter("note é.md", []string{"status=b", "count=2"}, false); err != nil {
		t.Fatal(err)
	}
	if got := testkit.Read(t, p.Dir, "note é.md"); got != strings.Replace(before, "status: a", "status: b\r\ncount: 2", 1) {
		t.Errorf("it holds %q", got)
	}
}

func TestTheMapIsNotWrittenOverATask(t *testing.T) {
	t.Parallel()
	name := itemFile("work-item-001", "tasks", "task-01.md")
	p := project(t, map[string]string{name: "a task"})
	if _, err := p.IndexMap(t.Context(), codemap.Options{}, name); err == nil || testkit.Read(t, p.Dir, name) != "a task" {
		t.Errorf("it gave %v, and the task holds %q", err, testkit.Read(t, p.Dir, name))
	}
}

func TestTheMapReplacesOnlyAMap(t *testing.T) {
	t.Parallel()
	files := map[string]string{"package.json": `{"files": {}}`, "old.json": "\ufeff" + codemap.Empty, mapFile: "<<<<<<<"}
	p := project(t, files)
	for name, replaced := range map[string]bool{"package.json": false, "old.json": true, "new.json": true, mapFile: true} {
		_, err := p.IndexMap(t.Context(), codemap.Options{}, name)
		if changed := testkit.Read(t, p.Dir, name) != files[name]; changed != replaced || (err == nil) != replaced {
			t.Errorf("%s gave %v, and has changed: %t", name, err, changed)
		}
	}
}

func TestAFixKeepsACommandThatHoldsAFence(t *testing.T) {
	t.Parallel()
	const command = "sh render.sh <<'E'\n```\nE"
	p := project(t, map[string]string{itemFile("work-item-001", "plan.md"): "task-01"})
	done := &contract.Task{ID: "task-01", Number: new(1), Files: []string{"a"}, Commands: []string{command}}
	l := &loop{Project: p, item: &item{id: "work-item-001", tasks: TaskSet{Tasks: []*contract.Task{done}}}}
	edits, err := l.fixTask(&Review{Overruled: "Mend it."})
	if err != nil {
		t.Fatal(err)
	}
	if fix := contract.ParseTask("task-02.md", edits[0].text, l.item.id, p.isSafe); !fix.Valid || fix.Commands[0] != command {
		t.Errorf("it runs %q, with %q", fix.Commands, fix.Errors)
	}
}

func TestAnAcceptanceStandsOnlyOnEvidence(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		report        contract.Report
		file, command string
		route         string
	}{
		"a test":              {contract.Report{Critic: "pass"}, "a.go", "go test", "none"},
		"a search of prose":   {contract.Report{Critic: "pass"}, "a.md", "git grep x", "none"},
		"a search of code":    {contract.Report{Critic: "pass"}, "a.go", "git grep x", contract.Planner},
		"a gap":               {contract.Report{Critic: "pass", Gaps: 1}, "a.go", "go test", contract.Planner},
		"a failed critic":     {contract.Report{Critic: "fail"}, "a.go", "go test", contract.Planner},
		"a blocked lifecycle": {contract.Report{Critic: "pass", Lifecycle: contract.Blocked}, "a.go", "go test", contract.Blocked},
	} {
		l := &loop{item: &item{tasks: TaskSet{Tasks: []*contract.Task{{Files: []string{c.file}, Commands: []string{c.command}}}}}}
		review := &Review{Report: c.report}
		review.Recommendation, review.Route = contract.Accepted, "none"
		if l.overrule(review, nil); review.Route != c.route || (review.Recommendation == contract.Accepted) != (c.route == "none") {
			t.Errorf("%s gave %+v", name, review)
		}
	}
}

func inPlace(_ context.Context, dir string, run func(suite.Options)) error {
	run(suite.Options{Dir: dir, Env: []string{"PATH=" + os.Getenv("PATH")}})
	return nil
}
