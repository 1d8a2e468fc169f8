package run_test

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rein/internal/engine"
	"rein/internal/journal"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/run/clean"
	"rein/internal/run/runtest"
	"rein/internal/sys/environ"
	"rein/internal/testkit"
)

type files = map[string]string

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error with %q", err, part)
	}
}

func TestAStartThatIsRefusedRecordsNothing(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `{inputs: {who: {}}, steps: [{ask: "Greet {{ inputs.who }} about {{ task }}"}]}`, nil)
	who := map[string]string{"who": "Ada"}
	for part, start := range map[string]run.Start{
		"needs a task":        {Inputs: who},
		"the task is blank":   {Inputs: who, Task: new(" ")},
		"needs the input who": {Task: new("tea")},
		`has no input "whom"`: {Task: new("tea"), Inputs: map[string]string{"who": "Ada", "whom": "Ada"}},
		"needs worktrees":     {Task: new("tea"), Inputs: who, Worktree: true},
		"does not exist":      {Task: new("tea"), Inputs: who, Choices: run.Choices{Workdir: "absent"}},
	} {
		_, err := p.Begin(start)
		wantError(t, err, part)
	}
	if history, err := p.History(journal.Filter{}); err != nil || len(history.Runs) > 0 {
		t.Errorf("the history is %+v: %v", history.Runs, err)
	}
}

func TestAResumePaysOnlyForWhatIsLeft(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `steps: [{id: think, ask: Think.}, {run: cat ready}]`, nil)
	failed := p.Run(engine.RunFailed, run.Start{})
	testkit.Write(t, p.StartDir, files{"ready": "now"})
	done := p.CarryOn(engine.RunOK, run.Resume{})
	if done.ID != failed.ID || done.Spend.Calls != 1 || p.Result(done) != "now" {
		t.Errorf("the run gave %q after %d calls", p.Result(done), done.Spend.Calls)
	}
	if _, err := p.Resume(t.Context(), run.Resume{Run: done.ID}); !errors.As(err, new(*run.Finished)) {
		t.Errorf("resuming it again gave %v", err)
	}
}

func TestOnlyAPersonDecidesAndOnlyOnce(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `steps: [{approve: "Ship?"}, {run: printf shipped}]`, nil)
	yes := run.Decision{Run: p.Run(engine.RunParked, run.Start{}).ID, Approve: true}

	agent, err := p.With(run.Config{StartDir: p.StartDir, Environ: append(slices.Clone(p.Environ), environ.AgentVariable+"=1")})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := agent.Decide(t.Context(), yes); !errors.Is(err, run.ErrAgent) {
		t.Errorf("an agent's decision gave %v", err)
	}
	delivery, err := p.Decide(t.Context(), yes)
	if done := p.Drive(engine.RunOK, delivery.Session, err); p.Result(done) != "shipped" {
		t.Errorf("the result is %q", p.Result(done))
	}
	if _, err := p.Decide(t.Context(), yes); !errors.Is(err, engine.ErrNotWaiting) {
		t.Errorf("a second decision gave %v", err)
	}
}

func TestASecretThatAPersonTypesIsKeptOutOfTheRecord(t *testing.T) {
	t.Parallel()
	const secret = "devpass2024"
	p := runtest.New(t, `steps: [{approve: "Do {{ task }}?"}, {wait: news}]`, files{".env": "DB_PASSWORD=" + secret, ".gitignore": ".env"})
	start := run.Start{Flow: "f", Task: new("log in with " + secret)}
	id := p.Run(engine.RunParked, start).ID

	session, err := p.Restart(t.Context(), start, id)
	p.Drive(engine.RunParked, session, err)
	delivery, err := p.Decide(t.Context(), run.Decision{Run: id, Approve: true, Note: "a note with " + secret})
	p.Drive(engine.RunParked, delivery.Session, err)
	delivery, err = p.Signal(t.Context(), run.Signal{Run: id, Event: "news", Data: "news of " + secret})
	if done := p.Drive(engine.RunOK, delivery.Session, err); p.Result(done) != "news of [redacted DB_PASSWORD]" {
		t.Errorf("the result is %q", p.Result(done))
	}
	err = filepath.WalkDir(p.Home, func(path string, entry fs.DirEntry, err error) error {
		if path == filepath.Join(p.Home, "secrets") {
			return fs.SkipDir
		}
		if err == nil && entry.Type().IsRegular() && strings.Contains(testkit.Read(t, path), secret) {
			t.Errorf("%s holds the secret", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestARestartMayChangeOnlyTheCap(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `steps: [{approve: "Do {{ task }}?"}]`, nil)
	p.Run(engine.RunParked, run.Start{Task: new("this")})
	_, err := p.Restart(t.Context(), run.Start{Flow: "f", Task: new("that"), Worktree: true}, "")
	wantError(t, err, "conflicts with --worktree and the task")
	session, err := p.Restart(t.Context(), run.Start{Flow: "f", MaxCost: 3 * meter.Dollar}, "")
	if again := p.Drive(engine.RunParked, session, err); again.MaxCost != 3*meter.Dollar {
		t.Errorf("the cap is %s", again.MaxCost)
	}
}

func TestCleanKeepsAParkedRunUntilItIsCancelled(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `steps: [{approve: "Go?"}]`, nil)
	id := p.Run(engine.RunParked, run.Start{}).ID
	if cleaned, err := clean.Runs(t.Context(), p.Service, clean.Options{OlderThan: -time.Hour}); err != nil || len(cleaned.Runs) > 0 || len(cleaned.Kept) != 1 {
		t.Fatalf("a parked run gave %+v: %v", cleaned, err)
	}
	if _, err := p.Cancel(t.Context(), id); err != nil {
		t.Fatal(err)
	}
	if cleaned, err := clean.Runs(t.Context(), p.Service, clean.Options{OlderThan: -time.Hour}); err != nil || !slices.Equal(cleaned.Runs, []string{id}) {
		t.Fatalf("a cancelled run gave %+v: %v", cleaned, err)
	}
	if _, err := p.Find(id); !errors.Is(err, journal.ErrNoRun) {
		t.Errorf("finding it gave %v", err)
	}
}
