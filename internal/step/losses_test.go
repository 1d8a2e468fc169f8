package step_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/run"
	"rein/internal/run/runtest"
	"rein/internal/sys/sandbox"
	"rein/internal/testkit"
)

// writing scripts an agent that is given a private copy.
const writing = `a: {say: Done., writes: {made: a}}`

// inCopy runs a script in the private copy while the step a is at work, as its agent would.
func inCopy(p *runtest.Project, script string) {
	once(p, func() { p.Sh(`cd "$REIN_HOME"/workspaces/*/1/w/*/; ` + script) })
}

// keptAs returns what the run has kept of a file, once its notes are seen to say where.
func keptAs(t *testing.T, outcome *run.Outcome, kind, name string) string {
	t.Helper()
	dirs, _ := filepath.Glob(filepath.Join(outcome.Dir, "kept", "*", kind+"*"))
	if len(dirs) == 0 {
		return ""
	}
	if len(dirs) > 1 || !strings.Contains(testkit.Read(t, outcome.Dir, "steps.jsonl"), dirs[0]) {
		t.Fatalf("it kept %q, which should be one folder that a note names", dirs)
	}
	data, _ := os.ReadFile(filepath.Join(dirs[0], name))
	return string(data)
}

func TestWorkThatCannotBeBroughtBackWaitsForAResume(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `steps: [{id: a, ask: Edit.}]`, files{
		runtest.RepliesFile: `a: {say: Done., writes: {f: new, out/report: made}}`, ".gitignore": "out\n", "f": "old",
	}).InGit()
	once(p, func() { p.Sh(`cd "$REIN_HOME"/runs/*/; touch kept`) }) // No receipt can then be saved.
	stopped := p.Run(engine.RunFailed, run.Start{})
	if undone, err := p.Undo(t.Context(), "last", true); err != nil || strings.Join(undone.Files, " ") != "f" {
		t.Errorf("an undo gives %+v, %v", undone, err)
	}
	p.CarryOn(engine.RunFailed, run.Resume{})
	if err := os.Remove(filepath.Join(stopped.Dir, "kept")); err != nil {
		t.Fatal(err)
	}
	if done := p.CarryOn(engine.RunOK, run.Resume{}); done.Spend.Calls != 1 || p.Result(done) != "Done." {
		t.Errorf("it took %d calls to say %q", done.Spend.Calls, p.Result(done))
	}
	p.Want(files{"f": "new", "out/report": "made"})
}

func TestAWriteStepKeepsWhatMayBeAPersons(t *testing.T) {
	t.Parallel()
	const edit = `{run: "sleep 0.02; printf mine > f"}` // It stands for a person who saves while a command runs.
	for name, c := range map[string]struct{ steps, ignore, kept string }{
		"during a command":          {edit, "", "mine"},
		"an ignored file":           {edit, "f", "mine"},
		"and then an agent's edit":  {edit + `, {id: a, ask: Edit.}`, "", "agent"},
		"as it was at the start":    {`{run: "true"}`, "", ""},
		"ignored from the start":    {`{run: "true"}`, "f", "old"},
		"only an agent's":           {`{id: a, ask: Edit.}`, "", ""},
		"only another write step's": {`{run: echo first}, {write: f}`, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := runtest.New(t, `steps: [`+c.steps+`, {run: printf new}, {write: f}]`, files{
				runtest.RepliesFile: `a: {say: Done., writes: {f: agent}}`, "f": "old", ".gitignore": c.ignore,
			}).InGit()
			if !strings.Contains(c.steps, "id: a") {
				p.Sh("rm " + runtest.RepliesFile)
			}
			if kept := keptAs(t, p.Run(engine.RunOK, run.Start{}), "replaced", "f"); kept != c.kept {
				t.Errorf("it kept %q", kept)
			}
			p.Want(files{"f": "new"})
		})
	}
}

func TestUndoPutsBackAnIgnoredFileThatWriteStepsReplaced(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `steps: [{ask: Say.}, {write: f, content: one}, {write: f, content: two}]`, files{"f": "old", ".gitignore": "f"}).InGit()
	done := p.Run(engine.RunOK, run.Start{})
	p.Want(files{"f": "two"})
	if _, err := p.Undo(t.Context(), done.ID, false); err != nil {
		t.Fatal(err)
	}
	p.Want(files{"f": "old"})
}

func TestALargeFileDoesNotLoseItsSecretEither(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `steps: [{run: "echo '[redacted DB_PASSWORD]'"}, {write: dump}]`,
		files{"dump": "hunter2-hunter2\n"}, "DB_PASSWORD=hunter2-hunter2")
	if err := os.Truncate(filepath.Join(p.StartDir, "dump"), 33<<20); err != nil {
		t.Fatal(err)
	}
	if stopped := p.Run(engine.RunFailed, run.Start{}); !strings.Contains(stopped.Message, "where the file has the secret") {
		t.Errorf("it stopped with %q", stopped.Message)
	}
}

func TestGitInACopyDoesNotWipeUncommittedWork(t *testing.T) {
	t.Parallel()
	whole := files{"f": "mine\r\n", "notes": "notes", "more": "more"}
	for script, c := range map[string]struct{ want, kept files }{
		"git stash -uq":                       {want: whole},
		"git stash -uq -- notes":              {want: whole},
		"git reset -q --hard; git clean -fdq": {want: whole},
		"git checkout -q f; git clean -fdq":   {files{"f": "old\r\n", "notes": ""}, whole},
		"git reset -q; rm notes":              {files{"f": "mine\r\n", "notes": ""}, files{"notes": "notes"}},
		"printf more >> f":                    {files{"f": "mine\r\nmore"}, files{"f": ""}},
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			// The gate must see what the user gets.
			p := runtest.New(t, `steps: [{id: a, ask: Tidy., gates: [{gate: command, command: cp f seen}]}]`,
				files{runtest.RepliesFile: writing, "f": "old\r\n", ".gitattributes": "f text eol=crlf\n"}).InGit()
			p.Write(whole)
			inCopy(p, script)
			done := p.Run(engine.RunOK, run.Start{})
			p.Want(c.want)
			p.Want(files{"seen": c.want["f"]})
			for name, want := range c.kept {
				if got := keptAs(t, done, "uncommitted", name); got != want {
					t.Errorf("it kept %s as %q", name, got)
				}
			}
			if c.kept == nil && !strings.Contains(testkit.Read(t, done.Dir, "steps.jsonl"), "yours is as it was") {
				t.Error("no note says that the work was spared")
			}
		})
	}
}

func TestAnEditAfterAResetIsMergedWithTheUsersWork(t *testing.T) {
	t.Parallel()
	for _, tidy := range []string{"git reset -q --hard", "git stash -q", "git stash -q; git stash pop -q"} {
		p := runtest.New(t, `steps: [{id: a, ask: Work.}]`, files{runtest.RepliesFile: writing, "f": "1\n2\n3\n"}).InGit()
		p.Write(files{"f": "mine\n1\n2\n3\n"})
		inCopy(p, tidy+"; echo new >> f")
		p.Run(engine.RunOK, run.Start{})
		p.Want(files{"f": "mine\n1\n2\n3\nnew\n"})
	}
}

func TestAStashSparesWhatWasWrittenDuringTheRun(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `steps: [{run: echo mine | tee f > notes}, {id: a, ask: Work.}]`, files{runtest.RepliesFile: writing, "f": "old"}).InGit()
	inCopy(p, "git stash -uq; git stash drop -q")
	p.Run(engine.RunOK, run.Start{})
	p.Want(files{"f": "mine\n", "notes": "mine\n"})
}

func TestAFileWithConflictMarkersIsNotSettled(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `steps: [{id: a, ask: Work.}]`, files{runtest.RepliesFile: `a: {say: Done., writes: {f: step}}`, "f": "old"}).InGit()
	p.Meanwhile = func(string) { p.Write(files{"f": "mine"}) }
	p.Run(engine.RunFailed, run.Start{})
	p.Meanwhile = nil
	p.Write(files{"f": "<<<<<<< f\nmine\n=======\nstep\n>>>>>>> g\n"})
	p.CarryOn(engine.RunFailed, run.Resume{})
	p.Write(files{"f": "both"})
	p.CarryOn(engine.RunOK, run.Resume{})
}

func TestAnAgentsStashAndRepositoriesAreKept(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `steps: [{id: a, ask: Work., gates: [{gate: command, command: "true"}]}]`,
		files{runtest.RepliesFile: writing, "f": "old"}).InGit()
	inCopy(p, `echo stashed > f; git stash -q; git init -q new/lib; cd new/lib; echo 1 > l; git add l; git commit -qm Nested`)
	done := p.Run(engine.RunOK, run.Start{})
	p.Want(files{"f": "old", "new/lib/l": "1\n"})
	if got := p.Sh(`git stash list; git stash apply -q $(git branch --list 'rein/*'); cat f`); got != "stashed" {
		t.Errorf("the stash gives %q", got)
	}
	keptAs(t, done, "repositories", "")
	if got := p.Sh(`git -C "` + done.Dir + `"/kept/*/repositories/new/lib log --format=%s`); got != "Nested" {
		t.Errorf("the kept repository has %q", got)
	}
}

func TestAGateDoesNotSeeWhatWasHeldBack(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `
steps:
  - {id: a, ask: Edit., protect: out/new, gates: [{gate: command, command: "cat out/* out/deep/* > seen || true"}]}
`, files{runtest.RepliesFile: writing, ".gitignore": "out\n", "out/db": "mine\n", "out/deep/gone": "too\n"}).InGit()
	inCopy(p, `echo agent > out/db; echo agent > out/new; rm -r out/deep`)
	if kept := keptAs(t, p.Run(engine.RunOK, run.Start{}), "ignored", "out/db"); kept != "agent\n" {
		t.Errorf("it kept %q", kept)
	}
	p.Want(files{"seen": "mine\ntoo\n", "out/db": "mine\n", "out/new": ""})
}

func TestAForbiddenChangeFailsTheStepOnceItsConflictIsSettled(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `steps: [{id: a, ask: Edit., protect: locked}]`, files{
		runtest.RepliesFile: `a: {say: Done., writes: {locked: agent, f: agent}}`, "locked": "mine", "f": "old",
	})
	once(p, func() { p.Write(files{"f": "person"}) })
	p.Run(engine.RunFailed, run.Start{})
	p.Write(files{"f": "both"})
	if stopped := p.CarryOn(engine.RunFailed, run.Resume{}); *stopped.Cause != protocol.CauseFence {
		t.Errorf("it stopped with %q", stopped.Message)
	}
	if done := p.CarryOn(engine.RunOK, run.Resume{}); done.Spend.Calls != 1 {
		t.Errorf("it took %d calls", done.Spend.Calls)
	}
}

func TestNoFileOfKeysReachesAGateOrASnapshot(t *testing.T) {
	t.Parallel()
	keys := files{
		".env": "A=planted\n", ".next/standalone/.env": "A=planted\n", "terraform.tfvars": "a = \"planted\"\n",
		".npmrc": "//registry.example/:_authToken=planted\n",
	}
	p := runtest.New(t, `
watch: [.env, .npmrc]
steps:
  - id: a
    ask: Work.
    gates: [{gate: command, command: 'grep -rhs -e "p[l]anted" -e mirror= . $OUTSIDE > seen; env | grep NODE_ >> seen; true'}]
    env: {OUTSIDE: "{{ task }}"}
`, files{".gitignore": ".next\n.npmrc\n"}, "NODE_EXTRA=ghp_"+"aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1eF3hJ5").InGit()
	p.Write(keys)
	p.Write(files{"app/.npmrc": "mirror=a\n"})
	other := filepath.Join(testkit.Folder(t, nil), "other")
	p.Sh("git worktree add -q " + other + "; cp .env " + other)
	outside := ""
	if sandbox.Available() {
		outside = other + "/.env"
		for name := range keys {
			outside += " " + filepath.Join(p.StartDir, name)
		}
	}
	p.Run(engine.RunOK, run.Start{Task: &outside})
	if seen := p.Sh(`grep -v gates: seen`); seen != "mirror=a" {
		t.Errorf("the gate saw %q", seen)
	}
	if stored := p.Sh(`git --git-dir "$REIN_HOME"/trees/store cat-file --batch-all-objects --batch`); strings.Contains(stored, "planted") {
		t.Error("a snapshot has a key")
	}
}

func TestUndoTakesOutTheIgnoredFilesThatCameFromAWorktree(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `steps: [{id: a, ask: Edit., worktree: true}]`, files{
		runtest.RepliesFile: `a: {say: Done., writes: {f: new, out/report: made}}`, ".gitignore": "out\n", "f": "old",
	}).InGit()
	done := p.Run(engine.RunOK, run.Start{})
	if undone, err := p.Undo(t.Context(), done.ID, false); err != nil || strings.Join(undone.Files, " ") != "f out/report" {
		t.Errorf("an undo gives %+v, %v", undone, err)
	}
}
