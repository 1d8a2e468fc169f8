package clean_test

import (
	"database/sql"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rein/internal/engine"
	"rein/internal/run"
	"rein/internal/run/clean"
	"rein/internal/run/runtest"
	"rein/internal/sys/paths"
	"rein/internal/testkit"
)

type files = map[string]string

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-ec", script)
	command.Dir, command.Env = dir, []string{"PATH=/usr/bin:/bin", "HOME=" + t.TempDir()}
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func committedProject(t *testing.T, flow string, content files) *runtest.Project {
	t.Helper()
	p := runtest.New(t, flow, content)
	shell(t, p.StartDir, "git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm start")
	return p
}

func cleanAll(t *testing.T, p *runtest.Project, dryRun bool) *clean.Report {
	t.Helper()
	cleaned, err := clean.Runs(t.Context(), p.Service, clean.Options{OlderThan: -time.Second, Ignored: true, DryRun: dryRun})
	if err != nil {
		t.Fatal(err)
	}
	return cleaned
}

// wantKept checks that a plain clean-up spares the project's one run, for the sake of the named files.
func wantKept(t *testing.T, p *runtest.Project, names string) {
	t.Helper()
	cleaned, err := clean.Runs(t.Context(), p.Service, clean.Options{OlderThan: -time.Second})
	if err != nil || len(cleaned.Runs) > 0 || len(cleaned.Kept) != 1 || !strings.Contains(cleaned.Kept[0].Why, names) {
		t.Errorf("got %+v, %v", cleaned, err)
	}
}

// holds reports whether the text can be read in a snapshot, or in any file of the state folder.
func holds(t *testing.T, p *runtest.Project, text string) bool {
	t.Helper()
	found := strings.Contains(shell(t, p.Home, "git --git-dir=trees/store cat-file --batch-all-objects --batch"), text)
	_ = filepath.WalkDir(p.Home, func(path string, e fs.DirEntry, _ error) error {
		// Closing a file would drop the locks that SQLite has on it in this process.
		if e.Type().IsRegular() && !found {
			found = exec.CommandContext(t.Context(), "grep", "-qF", text, path).Run() == nil
		}
		return nil
	})
	return found
}

func notesOf(t *testing.T, p *runtest.Project) string {
	t.Helper()
	shown, err := p.Show(t.Context(), "last")
	if err != nil {
		t.Fatal(err)
	}
	var notes []string
	for _, pass := range shown.Passes {
		notes = append(notes, pass.Notes...)
	}
	return strings.Join(notes, "\n")
}

func TestCleanLeavesNoTraceOfARunAndAllThatAnotherNeeds(t *testing.T) {
	p := committedProject(t, "steps: [{id: s, ask: Go.}, {run: 'cat data'}, {approve: Fine}]", files{
		"data": "first", runtest.RepliesFile: "s: {say: ok, writes: {made: parked-work}}",
	})
	parked := p.Run(engine.RunParked, run.Start{})
	testkit.Write(t, p.StartDir, files{"data": "doomed-words", runtest.FlowFile: "steps: [{id: s, ask: Go.}, {run: 'cat data'}]"})
	done := p.Run(engine.RunOK, run.Start{})
	testkit.Write(t, p.Home, files{
		"providers/runs/" + done.ID + "/claude/session": "doomed-words", "providers/claude/session": "doomed-words",
		"providers/runs/" + parked.ID + "/claude/session": "", "providers/caches/opencode/cache": "",
	})

	planned := cleanAll(t, p, true)
	if !holds(t, p, "doomed-words") || planned.Snapshots.Bytes == 0 || len(planned.Conversations) != 2 {
		t.Fatalf("the dry run gave %+v", planned)
	}
	if cleaned := cleanAll(t, p, false); cleaned.Snapshots != planned.Snapshots || holds(t, p, "doomed-words") {
		t.Errorf("got %+v after the plan %+v; the words are there: %v", cleaned, planned, holds(t, p, "doomed-words"))
	}
	shown, err := p.Show(t.Context(), parked.ID)
	if err != nil || !strings.Contains(shown.Waiting[0].Diff, "+parked-work") {
		t.Errorf("the parked run shows %+v, %v", shown, err)
	}
	for _, dir := range []string{"runs/" + parked.ID, "caches"} {
		if !paths.Exists(filepath.Join(p.Home, "providers", dir)) {
			t.Errorf("%s has gone", dir)
		}
	}
}

func TestCleanLeavesSnapshotsWhileARunIsHeld(t *testing.T) {
	p := committedProject(t, "steps: [{ask: Go.}, {run: 'true'}]", files{"data": "words"})
	p.Run(engine.RunOK, run.Start{})
	session, err := p.Begin(run.Start{})
	if cleaned := cleanAll(t, p, false); len(cleaned.Runs) != 1 || cleaned.Snapshots.Skipped == "" {
		t.Errorf("got %+v", cleaned)
	}
	p.Drive(engine.RunOK, session, err)
	if cleaned := cleanAll(t, p, false); cleaned.Snapshots.Objects == 0 {
		t.Errorf("got %+v", cleaned)
	}
}

func TestCleanKeepsWhatTheJournalHasLost(t *testing.T) {
	p := committedProject(t, "steps: [{ask: Go.}, {run: 'true'}]", files{"data": "lost-words"})
	done := p.Run(engine.RunOK, run.Start{})
	if err := os.CopyFS(filepath.Join(p.Home, "runs", "lost"), os.DirFS(done.Dir)); err != nil {
		t.Fatal(err)
	}
	cleaned := cleanAll(t, p, false)
	if len(cleaned.Kept) != 1 || cleaned.Kept[0].Run != "lost" || !holds(t, p, "lost-words") {
		t.Errorf("got %+v", cleaned)
	}
}

func TestIgnoredOutputLeavesAStepsWorktreeAndReplacesNothing(t *testing.T) {
	outside := testkit.Folder(t, nil)
	p := committedProject(t, "steps: [{id: s, run: 'sh make "+outside+"', worktree: true}]", files{
		".gitignore": "out\nlinked\nnode_modules\n__pycache__\n*.log\n", "rein.yaml": "setup: [touch, setup.log]",
		"out/old": "the person's", "out/same": "untouched", "node_modules/a/index.js": "a",
		"make": `mkdir -p out/deps out/clone __pycache__ web/node_modules; git -C out/clone init -q
			echo new > out/new; echo changed > out/old; touch out/deps/list __pycache__/a web/node_modules/b node_modules/c
			rm linked; mkdir linked; touch linked/escapes`,
	})
	shell(t, p.StartDir, "ln -s "+outside+" linked")
	done := p.Run(engine.RunOK, run.Start{})
	apart := filepath.Join(done.Dir, "ignored", "*")
	got := shell(t, p.StartDir, "cat out/new out/old "+apart+"/out/old; ls out/deps/list out/clone/.git/HEAD "+apart+"/linked")
	if !strings.HasPrefix(got, "new\nthe person'schanged\n") || !strings.Contains(got, "escapes") {
		t.Errorf("got %q", got)
	}
	for _, name := range []string{"__pycache__", "web", "node_modules/c", "setup.log", "linked/escapes"} {
		if paths.Exists(filepath.Join(p.StartDir, name)) {
			t.Errorf("%s came back", name)
		}
	}
	notes := notesOf(t, p)
	for _, want := range []string{": out/clone, out/deps/list, out/new\n", ": linked/escapes, out/old\n", ": web/node_modules"} {
		if !strings.Contains(notes, want) {
			t.Errorf("the record lacks %q:\n%s", want, notes)
		}
	}
	wantKept(t, p, "/out/old")
	if named := cleanAll(t, p, true).Ignored; len(named) != 1 || len(named[0].Files) != 2 {
		t.Errorf("clean names %+v", named)
	}
}

func TestTheIgnoredOutputOfARunsWorktreeGoesOnlyWhenAsked(t *testing.T) {
	p := committedProject(t, "steps: [{run: 'touch out/inner', worktree: true}, {run: 'touch out/outer'}]", files{
		".gitignore": "out\n", "out/given": "",
	})
	p.Run(engine.RunOK, run.Start{Worktree: true})
	if notes := notesOf(t, p); !strings.Contains(notes, "removes it: out/inner, out/outer") {
		t.Errorf("the record says %q", notes)
	}
	wantKept(t, p, "out/inner, out/outer")
	for _, dryRun := range []bool{true, false} {
		named := cleanAll(t, p, dryRun).Ignored
		if len(named) != 1 || !slices.Equal(named[0].Files, []string{"out/inner", "out/outer"}) {
			t.Errorf("clean names %+v", named)
		}
	}
}

func TestTheSharedConversationsStayForARunThatUsesThem(t *testing.T) {
	p := runtest.New(t, "steps: [{approve: Fine}]", nil)
	parked := p.Run(engine.RunParked, run.Start{})
	db, err := sql.Open("sqlite", filepath.Join(p.Home, "rein.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec(`UPDATE runs SET fake = 0, options = json_remove(options, '$.own_conversations')`); err != nil {
		t.Fatal(err)
	}
	testkit.Write(t, p.Home, files{"providers/claude/session": ""})
	if cleaned := cleanAll(t, p, false); len(cleaned.Conversations) > 0 {
		t.Errorf("%s lost %q", parked.ID, cleaned.Conversations)
	}
}
