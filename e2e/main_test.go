// Package e2e tests the built binary as its users meet it. Only the models'
// answers are scripted.
package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rein/internal/meter"
	"rein/internal/suite/evidence"
	"rein/internal/testkit"
)

// binDir holds the rein under test.
var binDir string

func TestMain(m *testing.M) {
	code, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func buildAndRun(m *testing.M) (code int, err error) {
	if binDir, err = os.MkdirTemp("", "rein-bin-"); err != nil {
		return 0, err
	}
	defer os.RemoveAll(binDir)
	args := []string{"build", "-o", binDir}
	if coverDir() != "" {
		args = append(args, "-cover")
	}
	if os.Getenv("REIN_RACE") != "" {
		args = append(args, "-race")
	}
	build := exec.Command("go", append(args, "./cmd/rein")...)
	build.Dir = testkit.Root()
	if output, err := build.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("building rein: %w\n%s", err, output)
	}
	return m.Run(), nil
}

// coverDir is where the binary adds to the coverage that CI prints.
func coverDir() string { return os.Getenv("REIN_COVERDIR") }

// project is a work folder with a state folder of its own.
type project struct {
	t    testing.TB
	dir  string
	home string
	env  []string
}

func newProject(t testing.TB, files map[string]string) *project {
	t.Helper()
	p := &project{t: t, dir: testkit.Folder(t, files), home: testkit.Folder(t, nil)}
	return p.with([]string{"PATH=/usr/bin:/bin", "HOME=" + testkit.Folder(t, nil)})
}

// with gives the project an environment that was built from nothing.
func (p *project) with(env []string, more ...string) *project {
	p.env = append(slices.Concat(env, []string{"REIN_TRUST=1", testkit.NoSystemBus}, more), "REIN_HOME="+p.home, "GOCOVERDIR="+coverDir(), "GORACE=atexit_sleep_ms=0")
	return p
}

func (p *project) git(args ...string) string {
	p.t.Helper()
	command := exec.Command(testkit.Program(p.t, "git"), append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	command.Dir, command.Env = p.dir, p.env
	output, err := command.CombinedOutput()
	if err != nil {
		p.t.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (p *project) inGit() *project {
	p.git("init", "-q", "-b", "main")
	p.git("add", "-A")
	p.git("commit", "-qm", "Begin")
	return p
}

func (p *project) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(p.dir, name))
	return string(content)
}

// report is what a command printed with --json.
type report struct {
	ID, Status, Cause, Message, Result, Dir, Workdir, Branch, Error string
	Spend                                                           struct {
		Calls        int
		USD          meter.Money
		Estimated    bool
		EstimatedUSD meter.Money `json:"estimated_usd"`
		ListPrice    bool        `json:"list_price_equivalent"`
		ListPriceUSD meter.Money `json:"list_price_usd"`
	}
	Steps []struct {
		Path, Status string
		Outage       struct{ Reason string }
	}
	Passes []pass
	Tests  evidence.Summary

	code   int
	stderr string
}

type pass struct {
	Path, Outcome, Phase, Cause string
	Round                       int
	HeldBy                      string `json:"held_by"`
	Denied                      []string
	Gates                       []struct{ Gate, Status string }
	Grant                       struct {
		EnforcedBy []string `json:"enforced_by"`
		Argv       []string
	}
}

// process is a rein that has been started.
type process struct {
	*exec.Cmd
	t              testing.TB
	stdout, stderr bytes.Buffer
}

func (p *project) start(args ...string) *process {
	p.t.Helper()
	r := &process{t: p.t, Cmd: exec.Command(filepath.Join(binDir, "rein"), append(args, "--json")...)}
	r.Dir, r.Env, r.Stdout, r.Stderr = p.dir, p.env, &r.stdout, &r.stderr
	if err := r.Start(); err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { _ = r.Process.Kill() })
	return r
}

func (r *process) wait() (result report) {
	r.t.Helper()
	_ = r.Wait() // the exit code tells
	result.code, result.stderr = r.ProcessState.ExitCode(), r.stderr.String()
	if strings.Contains(result.stderr, "DATA RACE") {
		r.t.Errorf("%v:\n%s", r.Args, result.stderr)
	}
	if err := json.Unmarshal(r.stdout.Bytes(), &result); err != nil && result.code >= 0 {
		r.t.Fatalf("%v printed no JSON: %v\n%s\n%s", r.Args, err, &r.stdout, &r.stderr)
	}
	return result
}

func (r *process) kill() {
	_ = r.Process.Kill() // it may have ended
	r.wait()
}

// rein runs a command, which must exit with code.
func (p *project) rein(code int, args ...string) report {
	p.t.Helper()
	result := p.start(args...).wait()
	if result.code != code {
		p.t.Fatalf("rein %v exited with %d, not %d: %s\n%s", args, result.code, code, result.Error, result.stderr)
	}
	return result
}

// until waits for something that another process brings about.
func until(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for giveUp := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
