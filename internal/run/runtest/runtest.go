// Package runtest runs flows in process, on the fake provider, for the tests of the packages
// that take part in a run.
package runtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rein/internal/engine"
	"rein/internal/run"
	"rein/internal/sys/paths"
	"rein/internal/testkit"
)

// FlowFile is where a project keeps the flow that Run starts, and RepliesFile what the fake provider plays.
const (
	FlowFile    = "flows/f/flow.yaml"
	RepliesFile = "replies.yaml"
)

// Project is a scratch work folder with a state folder of its own, and an environment built from nothing.
type Project struct {
	*run.Service
	// Meanwhile, if set, is called while a step is at work, each time that it says something.
	Meanwhile func(step string)

	t testing.TB
}

type observer struct{ *Project }

func (observer) Changed(run.Update) {}

func (o observer) Said(step, _ string) {
	if o.Meanwhile != nil {
		o.Meanwhile(step)
	}
}

// New makes a project of the given files, whose flow is text.
func New(t testing.TB, text string, files map[string]string, environ ...string) *Project {
	t.Helper()
	dir := testkit.Folder(t, files)
	testkit.Write(t, dir, map[string]string{FlowFile: text})
	environ = append([]string{"REIN_TRUST=1"}, environ...) // A test of trust sets it to nothing.
	environ = append(environ, testkit.NoSystemBus, "PATH=/usr/bin:/bin", "HOME="+testkit.Folder(t, nil), "REIN_HOME="+testkit.Folder(t, nil))
	service, err := run.New(run.Config{StartDir: dir, Environ: environ})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { service.Close() })
	return &Project{Service: service, t: t}
}

// Begin records a run of the project's flow, and does not drive it.
func (p *Project) Begin(start run.Start) (*run.Session, error) {
	start.Flow, start.Provider = "f", "fake"
	if paths.Exists(filepath.Join(p.StartDir, RepliesFile)) {
		start.Replies = RepliesFile
	}
	return p.Start(p.t.Context(), start)
}

// Run runs the project's flow, which must stop with the given status.
func (p *Project) Run(want engine.RunStatus, start run.Start) *run.Outcome {
	p.t.Helper()
	session, err := p.Begin(start)
	return p.Drive(want, session, err)
}

// CarryOn resumes the newest run, which must then stop with the given status.
func (p *Project) CarryOn(want engine.RunStatus, resume run.Resume) *run.Outcome {
	p.t.Helper()
	resume.Run = "last"
	session, err := p.Resume(p.t.Context(), resume)
	return p.Drive(want, session, err)
}

// Drive drives a session, unless making it gave an error.
func (p *Project) Drive(want engine.RunStatus, session *run.Session, err error) *run.Outcome {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
	outcome, err := session.Drive(p.t.Context(), observer{p})
	if err != nil {
		p.t.Fatal(err)
	}
	if outcome.Status != want || len(outcome.Warnings) > 0 {
		p.t.Fatalf("the run is %s, not %s: %s %q", outcome.Status, want, outcome.Message, outcome.Warnings)
	}
	return outcome
}

// Result is the whole text of a run's result.
func (p *Project) Result(outcome *run.Outcome) string {
	p.t.Helper()
	text, err := outcome.Result.Head(outcome.Result.Len())
	if err != nil {
		p.t.Fatal(err)
	}
	return text
}

// Write saves files in the work folder, as a person would.
func (p *Project) Write(files map[string]string) { testkit.Write(p.t, p.StartDir, files) }

// Want fails the test unless the work folder has these files. An empty content means that there is none.
func (p *Project) Want(files map[string]string) {
	p.t.Helper()
	for name, want := range files {
		if got, _ := os.ReadFile(filepath.Join(p.StartDir, name)); string(got) != want {
			p.t.Errorf("%s holds %q, not %q", name, got, want)
		}
	}
}

// Sh runs a script in the work folder, as a person would, and returns what it printed.
func (p *Project) Sh(script string) string {
	p.t.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = p.StartDir
	command.Env = append(slices.Clone(p.Environ), "GIT_AUTHOR_NAME=A", "GIT_COMMITTER_NAME=A", "EMAIL=a@example.com")
	output, err := command.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// InGit commits the project's files in a new repository.
func (p *Project) InGit() *Project {
	p.Sh("git init -q -b main && git add -A && git commit -qm Begin")
	return p
}

// Approve says yes to the step that waits, and carries the run on to the given status.
func (p *Project) Approve(want engine.RunStatus, choice string) *run.Outcome {
	p.t.Helper()
	delivery, err := p.Decide(p.t.Context(), run.Decision{Run: "last", Approve: true, Choice: choice})
	return p.Drive(want, delivery.Session, err)
}
