//go:build unix

package cli_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"rein/internal/testkit"
)

// process is a real rein, whose output a test waits for.
type process struct {
	*testing.T
	cmd      *exec.Cmd
	keyboard io.Writer
	output   chan string
	seen     string
	unread   int // where in seen the next expect starts
}

// project makes a folder with the flow "trial".
func project(t *testing.T, flow string) string {
	t.Helper()
	return testkit.Folder(t, map[string]string{"flows/trial/flow.yaml": flow, ".tmp/keep": ""})
}

func command(t *testing.T, dir string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "rein", args...) // TestMain has put this program first on PATH
	cmd.Dir, cmd.Env = dir, append(environ(dir), "TERM=xterm")
	return cmd
}

func watch(t *testing.T, cmd *exec.Cmd, output *os.File) *process {
	p := &process{T: t, cmd: cmd, keyboard: output, output: make(chan string, 4096)}
	t.Cleanup(func() { output.Close() })
	go func() {
		defer close(p.output)
		for buffer := make([]byte, 4096); ; {
			n, err := output.Read(buffer)
			if p.output <- string(buffer[:n]); err != nil {
				return
			}
		}
	}()
	return p
}

func onTerminal(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
	if err != nil {
		t.Fatal(err)
	}
	return watch(t, cmd, terminal)
}

func onPipe(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	reader, writer := pipe(t)
	defer writer.Close()
	cmd.Stdout, cmd.Stderr = writer, writer
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return watch(t, cmd, reader)
}

func pipe(t *testing.T) (reader, writer *os.File) {
	t.Helper()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	return reader, writer
}

func (p *process) expect(texts ...string) {
	p.Helper()
	for _, text := range texts {
		for patience := time.After(time.Minute); !strings.Contains(p.seen[p.unread:], text); {
			select {
			case more, open := <-p.output:
				if p.seen += more; !open {
					p.Fatalf("rein ended without %q:\n%s", text, p.seen)
				}
			case <-patience:
				p.Fatalf("rein has not said %q:\n%s", text, p.seen)
			}
		}
		p.unread += strings.Index(p.seen[p.unread:], text) + len(text)
	}
}

func (p *process) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *process) press(keys string) {
	p.Helper()
	_, err := io.WriteString(p.keyboard, keys)
	p.must(err)
}

func (p *process) exits(code int) {
	p.Helper()
	if _ = p.cmd.Wait(); p.cmd.ProcessState.ExitCode() != code {
		p.Fatalf("%v, want exit code %d:\n%s", p.cmd.ProcessState, code, p.seen)
	}
}

const untilReleased = "until test -e released; do sleep 0.02; done"

func (p *process) release() { p.must(os.WriteFile(filepath.Join(p.cmd.Dir, "released"), nil, 0o600)) }

func TestLiveViewShowsWhatStepsSay(t *testing.T) {
	t.Parallel()
	cmd := command(t, project(t, `steps:
  - id: build
    run: printf 'compiling \033]0;title\007%0200d\n' 0; `+untilReleased), "run", "trial")
	cmd.Env = append(cmd.Env, "NO_COLOR=1")
	p := onTerminal(t, cmd)
	p.expect("build", "compiling", "00…", "0 of 1 step", "$0.00 of $10.00")
	p.release()
	p.expect("✓ build", "trial ok", "title")
	p.exits(0)
	for _, code := range []string{"\x1b]", "\a", "\x1b[0m"} {
		if strings.Contains(p.seen, code) {
			t.Errorf("%q reached the terminal", code)
		}
	}
}

func TestApprovalIsAskedWhileAnotherBranchRuns(t *testing.T) {
	t.Parallel()
	p := onTerminal(t, command(t, project(t, `steps:
  - {id: slow, run: "`+untilReleased+`"}
  - {id: way, needs: [], approve: "Which way?", choices: [left, right]}
  - {needs: way.right, run: touch released}
  - {needs: way.left, log: left}`), "run", "trial"))
	p.expect("Which way?", "[2] right")
	p.press("y\n")
	p.expect("[2] right")
	p.press("2\n")
	p.expect("approved: right", "record")
	p.exits(0)
}

const draftAndApproval = `steps:
  - {id: draft, run: echo the draft}
  - {id: sign, approve: "Ship it?", on_redo: draft}`

func TestRejectionSendsWorkBackAndAsksAgain(t *testing.T) {
	t.Parallel()
	p := onTerminal(t, command(t, project(t, draftAndApproval), "run", "trial"))
	p.expect("the draft", "Spent so far", "Approve?")
	p.press("n\n")
	p.expect("Why?")
	p.press("too short\n")
	p.expect("round 2", "Approve?")
	p.press("y\n")
	p.expect("approved", "record")
	p.exits(0)
}

func TestUnansweredQuestionLeavesTheRunParked(t *testing.T) {
	t.Parallel()
	for keys, code := range map[string]int{"later\n": 3, "\x04": 3, "\x03": 130} {
		cmd := command(t, project(t, draftAndApproval), "run", "trial")
		p := onTerminal(t, cmd)
		p.expect("Approve?")
		p.press(keys)
		p.expect("parked", "rein approve")
		p.exits(code)
	}
}

func TestQuestionDecidedElsewhereIsWithdrawn(t *testing.T) {
	t.Parallel()
	dir := project(t, `steps: [{run: "`+untilReleased+`"}, {approve: "Ship it?"}]`)
	p := onTerminal(t, command(t, dir, "run", "trial"))
	p.press("y\n") // too early to be an answer
	p.expect("y\r\n")
	p.release()
	p.expect("Approve?")
	onPipe(t, command(t, dir, "cancel", "last")).exits(0)
	p.expect("cancelled")
	p.exits(2)
}

func TestSignalInterruptsInGoodOrder(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		dir := project(t, `steps: [{id: slow, run: "`+untilReleased+`"}]`)
		p := onPipe(t, command(t, dir, "run", "trial"))
		p.expect("slow: started")
		p.must(p.cmd.Process.Signal(signal))
		p.expect("trial interrupted", "rein resume")
		p.exits(130)
		p.release()
		onPipe(t, command(t, dir, "resume")).exits(0)
	}
}

func TestSecondSignalExitsAtOnce(t *testing.T) {
	t.Parallel()
	dir := project(t, `steps: [{id: stubborn, run: "trap '' INT TERM; echo trapped; `+untilReleased+`"}]`)
	p := onTerminal(t, command(t, dir, "run", "trial"))
	p.expect("trapped")
	p.press("\x03")
	p.expect("Stopping")
	p.press("\x03")
	p.exits(130)
	for more := range p.output {
		if strings.Contains(more, "record") {
			t.Error("rein waited for the step")
		}
	}
	p.release()
	onPipe(t, command(t, dir, "resume")).exits(0)
}

func TestClosedPipesDoNotEndARun(t *testing.T) {
	t.Parallel()
	dir := project(t, `steps: [{run: echo one}, {run: echo two | tee done}]`)
	reader, writer := pipe(t)
	reader.Close()
	defer writer.Close()
	cmd := command(t, dir, "run", "trial")
	cmd.Stdout, cmd.Stderr = writer, writer
	if err := cmd.Run(); err != nil || testkit.Read(t, dir, "done") != "two\n" {
		t.Fatalf("the run did not finish: %v", err)
	}
}

func TestATerminalIsAskedForTrustOnce(t *testing.T) {
	t.Parallel()
	dir := project(t, "pass_env: [SOME_TOKEN]\nsteps: [{log: hello}]")
	start := func() *process {
		cmd := command(t, dir, "run", "trial")
		cmd.Env = append(cmd.Env, "REIN_TRUST=", "NO_COLOR=1")
		return onTerminal(t, cmd)
	}
	for code, answer := range slices.Backward([]string{"y\n", "\n"}) {
		p := start()
		p.expect("pass_env", "SOME_TOKEN", "[y/N]")
		p.press(answer)
		p.exits(code)
	}
	start().expect("trial ok")
}
