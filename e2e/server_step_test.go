//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// The server prints all the time, and answers a request by removing it. It ends with the project's folder.
const serverStep = `steps:
  - id: server
    run: while [ -d "$PWD" ]; do echo log; rm -f request; sleep 0.02; done & echo $! >> pids
`

// servers says of each that was started whether it is alive.
func (p *project) servers() (states string) {
	for pid := range strings.FieldsSeq(p.read("pids")) {
		state, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output() // it fails for one that has gone
		if text := strings.TrimSpace(string(state)); text == "" || text[0] == 'Z' {
			states += "ended "
		} else {
			states += "alive "
		}
	}
	return strings.TrimSpace(states)
}

func TestAServerIsKeptForTheRun(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"f/flow.yaml": serverStep + `    keep_running: true
  - {approve: Look at it., on_redo: server}
  - {run: "touch request; while [ -e request ]; do sleep 0.02; done", timeout: 1m, retries: 0}`})
	then := func(want string, code int, args ...string) {
		t.Helper()
		p.rein(code, args...)
		if got := p.servers(); got != want {
			t.Fatalf("after %v, the servers are %q", args, got)
		}
	}
	then("alive", 3, "run", "./f")
	then("ended alive", 3, "reject", "last", "--note", "Again.")
	then("ended ended", 0, "approve", "last")
	os.Remove(p.dir + "/pids")
	then("alive", 3, "run", "./f")
	p.start("cancel", "last").wait()
	if got := p.servers(); got != "ended" {
		t.Errorf("after a cancel, the server is %s", got)
	}
}

func TestAServerThatIsEndedIsMentioned(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{
		"f/flow.yaml": serverStep + "  - run: echo next", "kept/flow.yaml": serverStep + "    keep_running: true\n  - {run: exit 1, retries: 0}",
	})
	if r := p.rein(0, "run", "./f"); strings.Count(r.stderr, "keep_running") != 1 || p.servers() != "ended" {
		t.Errorf("the server is %s, and rein said: %s", p.servers(), r.stderr)
	}
	wantText(t, p.rein(1, "run", "./kept", "--engine", "temporal").stderr, "cannot reach what it keeps running")
	p.rein(2, "run", "./kept")
	if r := p.rein(2, "resume", "last"); !strings.Contains(r.stderr, "--from server") || p.servers() != "ended ended" {
		t.Errorf("the servers are %s, and rein said: %s", p.servers(), r.stderr)
	}
}
