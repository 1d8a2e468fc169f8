package step_test

import (
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/run"
	"rein/internal/run/runtest"
	"rein/internal/sys/sandbox"
	"rein/internal/testkit"
)

const fiveLines = "1\n2\n3\n4\n5\n"

// once has the person act the first time that the step a says something.
func once(p *runtest.Project, act func()) {
	do := sync.OnceFunc(act)
	p.Meanwhile = func(said string) {
		if said == "a" {
			do()
		}
	}
}

func TestAPersonsEditsAreMergedWithAnAgentsAndNeverBlamed(t *testing.T) {
	t.Parallel()
	for _, inGit := range []bool{true, false} {
		p := runtest.New(t, `steps: [{id: a, ask: Edit., writes: [shared, new]}, {run: cat shared new}]`, files{
			runtest.RepliesFile: `a: {say: Done., writes: {shared: "agent\n2\n3\n4\n5\n", new: "made\n"}}`, "shared": fiveLines, "notes": "old",
		})
		if inGit {
			p.InGit()
		}
		once(p, func() {
			p.Want(files{"shared": fiveLines, "new": ""})
			p.Write(files{"shared": "1\n2\n3\n4\nperson\n", "notes": "mine", "mine": "new"})
		})
		if got := p.Result(p.Run(engine.RunOK, run.Start{})); got != "agent\n2\n3\n4\nperson\nmade\n" {
			t.Errorf("the next step saw %q", got)
		}
		p.Want(files{"notes": "mine", "mine": "new"})
		if _, err := p.Undo(t.Context(), "last", false); err != nil {
			t.Fatal(err)
		}
		p.Want(files{"shared": "1\n2\n3\n4\nperson\n", "new": "", "notes": "mine", "mine": "new"})
	}
}

func TestAConflictKeepsBothVersionsAndIsSettledWithNoNewCall(t *testing.T) {
	t.Parallel()
	for name, steps := range map[string]string{
		"an agent":     `[{id: a, ask: Edit.}]`,
		"a write step": `[{id: a, ask: Say., tools: []}, {write: shared}]`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			reply := map[string]string{"an agent": `{say: Done., writes: {shared: step}}`, "a write step": "step"}[name]
			p := runtest.New(t, "steps: "+steps, files{runtest.RepliesFile: "a: " + reply, "shared": "old"}).InGit()
			once(p, func() { p.Write(files{"shared": "person"}) })
			stopped := p.Run(engine.RunFailed, run.Start{})
			kept, _ := filepath.Glob(filepath.Join(stopped.Dir, "kept", "*", "conflict", "step", "shared"))
			if *stopped.Cause != protocol.CauseConflict || len(kept) != 1 || testkit.Read(t, kept[0]) != "step" ||
				!strings.Contains(stopped.Message, filepath.Dir(kept[0])) {
				t.Fatalf("it stopped with %q, and kept %q", stopped.Message, kept)
			}
			p.CarryOn(engine.RunFailed, run.Resume{})
			p.Want(files{"shared": "person"})
			p.Write(files{"shared": "both"})
			if done := p.CarryOn(engine.RunOK, run.Resume{}); done.Spend.Calls != 1 {
				t.Errorf("it took %d calls", done.Spend.Calls)
			}
			p.Want(files{"shared": "both"})
		})
	}
}

func TestAWriteStepKeepsAnEditToOtherLines(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `steps: [{run: sed s/1/one/ f}, {approve: Save}, {write: f}]`, files{"f": fiveLines})
	p.Run(engine.RunParked, run.Start{})
	p.Write(files{"f": "1\n2\n3\n4\nfive\n"})
	p.Approve(engine.RunParked, "")
	p.Approve(engine.RunOK, "")
	p.Want(files{"f": "one\n2\n3\n4\nfive\n"})
}

func TestAForbiddenChangeNeverArrives(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `steps: [{id: a, ask: Edit., protect: locked}]`, files{
		runtest.RepliesFile: `a: {say: Done., writes: {locked: agent, free: agent}}`, "locked": "mine",
	}).InGit()
	if stopped := p.Run(engine.RunFailed, run.Start{}); *stopped.Cause != protocol.CauseFence || !strings.Contains(stopped.Message, "locked") {
		t.Errorf("it stopped with %q", stopped.Message)
	}
	if done := p.CarryOn(engine.RunOK, run.Resume{}); done.Spend.Calls != 1 {
		t.Errorf("it took %d calls", done.Spend.Calls)
	}
	p.Want(files{"locked": "mine", "free": "agent"})
}

func TestIgnoredOutputArrivesUnlessTheFileIsTheUsers(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `steps: [{id: a, ask: Make.}, {id: b, ask: Again.}]`, files{
		runtest.RepliesFile: `{a: {say: A., writes: {out/report: first, out/dev.db: wiped, .env: theirs}}, b: {say: B., writes: {out/report: second}}}`,
		".gitignore":        "out\n", "out/dev.db": "my data",
	}).InGit()
	p.Write(files{".env": "KEY=mine"})
	done := p.Run(engine.RunOK, run.Start{})
	p.Want(files{"out/report": "second", "out/dev.db": "my data", ".env": "KEY=mine"})
	if kept := testkit.Read(t, done.Dir, "kept", "001", "ignored", "out", "dev.db"); kept != "wiped" {
		t.Errorf("the step's version is %q", kept)
	}
	if _, err := p.Undo(t.Context(), "last", false); err != nil {
		t.Fatal(err)
	}
	p.Want(files{"out/report": "", "out/dev.db": "my data"})
}

func TestDependenciesChangeOnlyWithTheirManifestAndCanBeUndone(t *testing.T) {
	t.Parallel()
	const upgrade = `node_modules/x/index.js: two, node_modules/x/added.js: two`
	for writes, want := range map[string]files{
		upgrade:                       {"node_modules/x/index.js": "one", "node_modules/x/added.js": ""},
		upgrade + `, package.json: n`: {"node_modules/x/index.js": "two", "node_modules/x/added.js": "two"},
		`node_modules/y/index.js: y`:  {"node_modules/y/index.js": "y"},
	} {
		p := runtest.New(t, `steps: [{id: a, ask: Install.}]`, files{
			runtest.RepliesFile: `a: {say: Done., writes: {` + writes + `}}`,
			".gitignore":        "node_modules\n", "package.json": "{}", "node_modules/x/index.js": "one",
		}).InGit()
		p.Run(engine.RunOK, run.Start{})
		p.Want(want)
		if _, err := p.Undo(t.Context(), "last", false); err != nil {
			t.Fatal(err)
		}
		p.Want(files{"package.json": "{}", "node_modules/x/index.js": "one", "node_modules/x/added.js": "", "node_modules/y/index.js": ""})
	}
}

func TestAGateSeesWhatEarlierStepsBuiltAndNoCredential(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `
pass_env: GIVEN
steps:
  - {id: first, ask: Edit.}
  - run: mkdir -p out build; echo built > out/app; echo made > build/app; touch build/CMakeCache.txt; echo edited > src
  - id: a
    ask: Edit.
    gates: [{gate: command, command: 'cat out/app build/app src > seen; echo "$GIVEN/$DB_PW" >> seen; cat .env >> seen; pwd; exit 1'}]
`, files{
		runtest.RepliesFile: `{first: {say: A., writes: {src: old}}, a: {say: A., writes: {new: n}}}`, ".gitignore": "out\nbuild\n",
	}, "GIVEN=given", "DB_PW=withheld").InGit()
	p.Write(files{".env": "KEY=mine\n"})
	stopped := p.Run(engine.RunFailed, run.Start{})
	p.Want(files{"seen": "built\nmade\nedited\ngiven/\n"})
	if record := testkit.Read(t, stopped.Dir, "steps.jsonl"); !strings.Contains(record, "DB_PW; if it needs one") {
		t.Errorf("the record does not name what was withheld:\n%s", record)
	}
	if !strings.Contains(stopped.Message, "\n"+p.StartDir) {
		t.Errorf("the gate's output does not point into the work folder: %s", stopped.Message)
	}
}

func TestOnlyAUsersOwnProgramIsSaidToLackAVariable(t *testing.T) {
	t.Parallel()
	for kind, hinted := range map[string]bool{"command": true, "acp": false} {
		p := runtest.New(t, `steps: [{ask: Work., retries: 0}]`, files{"rein.yaml": "provider: {provider: " + kind + ", command: 'false'}"}, "DB_PW=withheld")
		session, err := p.Start(t.Context(), run.Start{Flow: "f"})
		if record := testkit.Read(t, p.Drive(engine.RunFailed, session, err).Dir, "steps.jsonl"); strings.Contains(record, "pass_env") != hinted {
			t.Errorf("the failure of %s is recorded as %s", kind, record)
		}
	}
}

func TestAScriptedEmptyAnswerIsNoAnswer(t *testing.T) {
	t.Parallel()
	for reply, want := range map[string]engine.RunStatus{`""`: engine.RunFailed, `{say: "", delay: 1ms}`: engine.RunFailed, `{delay: 1ms}`: engine.RunOK} {
		runtest.New(t, `steps: [{id: a, ask: Think., tools: [], retries: 0}]`, files{runtest.RepliesFile: "a: " + reply}).Run(want, run.Start{})
	}
}

func TestAStepInPlaceWritesToTheFolderItself(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `steps: [{id: a, ask: Edit., in_place: true}]`, files{
		runtest.RepliesFile: `a: {say: Done., writes: {out/db: agent}}`, ".gitignore": "out\n", "out/db": "mine",
	}).InGit()
	p.Run(engine.RunOK, run.Start{})
	p.Want(files{"out/db": "agent"})
}

func TestAModelsCopyOfAFileDoesNotReplaceItsSecret(t *testing.T) {
	t.Parallel()
	const config = "password: hunter2-hunter2\n"
	p := runtest.New(t, `steps: [{id: a, ask: Rewrite., tools: []}, {write: config}]`, files{
		runtest.RepliesFile: `a: "password: [redacted DB_PASSWORD]"`, "config": config,
	}, "DB_PASSWORD=hunter2-hunter2")
	p.Run(engine.RunFailed, run.Start{})
	p.Want(files{"config": config})
}

func TestStepsThatAddLinesToOneLogAtOnceAllLand(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `steps: [{id: a, each: "1..2", workers: 2, ask: "Log {{ item }}."}]`, files{
		runtest.RepliesFile: `a: [{say: A., writes: {log: "one\n"}}, {say: B., writes: {log: "two\n"}}]`,
	})
	var both sync.WaitGroup
	both.Add(2)
	p.Meanwhile = func(string) { both.Done(); both.Wait() }
	p.Run(engine.RunOK, run.Start{})
	if log := p.Sh("sort log"); log != "one\ntwo" {
		t.Errorf("the log holds %q", log)
	}
}

func TestAGateGetsNothingFromGitsCredentialHelpersOrSettings(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `
steps:
  - id: a
    ask: Edit.
    gates:
      - gate: command
        command: |
          printf 'url=https://forge.test\n\n' | GIT_TERMINAL_PROMPT=0 git credential fill
          cat ~/kept ~/more.conf; git status --short && echo git works; exit 1
`, files{runtest.RepliesFile: `a: {say: A., writes: {new: n}}`}).InGit()
	testkit.Write(t, p.Getenv("HOME"), files{
		".gitconfig": "[credential]\nhelper = store --file ~/kept\n[include]\npath = more.conf\n", "kept": "https://me:first-token@forge.test\n",
		"more.conf": "[url \"https://second-token@forge.test/\"]\ninsteadOf = https://forge.test/\n",
	})
	said := p.Run(engine.RunFailed, run.Start{}).Message
	if sandbox.Available() && strings.Contains(said, "-token") || !strings.Contains(said, "git works") {
		t.Errorf("the gate said:\n%s", said)
	}
}
