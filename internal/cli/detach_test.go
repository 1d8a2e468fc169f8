//go:build unix

package cli_test

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"rein/internal/sys/paths"
	"rein/internal/testkit"
)

const heldThenDone = `steps: [{id: slow, run: "echo at work; ` + untilReleased + `"}, {run: echo done}]`

// detach returns only when nothing holds the command's stdout any more.
func detach(t *testing.T, dir string, args ...string) (answer struct {
	ID, Log string
	PID     int
},
) {
	t.Helper()
	output, err := command(t, dir, append(args, "--detach", "--json")...).Output()
	if err != nil || json.Unmarshal(output, &answer) != nil || answer.PID <= 0 {
		t.Fatalf("%v: %s", err, output)
	}
	return answer
}

func appears(t *testing.T, path string) {
	t.Helper()
	for giveUp := time.Now().Add(time.Minute); !paths.Exists(path); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatalf("%s was never made", path)
		}
	}
}

func TestADetachedRunOutlivesItsTerminalAndCanBeFollowedByMany(t *testing.T) {
	t.Parallel()
	dir := project(t, heldThenDone)
	shell := command(t, dir)
	shell.Path, shell.Args = "/bin/sh", []string{"sh", "-c", "rein run trial --detach; echo back; read line"}
	p := onTerminal(t, shell)
	p.expect("Running", "rein attach", "back")
	p.must(p.keyboard.(*os.File).Close())
	_ = syscall.Kill(-shell.Process.Pid, syscall.SIGHUP) // as a login shell does to its jobs
	_ = shell.Process.Kill()                             // It ignores that signal if the tests run under nohup.
	_ = shell.Wait()

	leaver := onTerminal(t, command(t, dir, "attach"))
	leaver.expect("slow", "at work")
	leaver.press("\x03")
	leaver.expect("Left", "running")
	leaver.exits(130)

	live, plain := onTerminal(t, command(t, dir, "attach")), onPipe(t, command(t, dir, "attach", "last"))
	live.expect("at work")
	plain.expect("slow: started")
	p.release()
	live.expect("slow", "ok", "done")
	plain.expect("slow: ok", "trial ok", "\ndone\n")
	live.exits(0)
	plain.exits(0)
}

func TestADetachedRunTakesItsTaskFromStdinHoldsNoPipeAndNotifies(t *testing.T) {
	t.Parallel()
	dir := project(t, `steps: [{run: "`+untilReleased+`"}]`+"\nresult: \"{{ task }}\"")
	testkit.Write(t, dir, map[string]string{"rein.yaml": "notify: {command: touch " + dir + "/notified}"})
	reader, writer := pipe(t)
	defer reader.Close()
	cmd := command(t, dir, "run", "trial", "--task-file", "-", "--detach")
	cmd.Stdin, cmd.ExtraFiles = strings.NewReader("the task\n"), []*os.File{writer}
	id, err := cmd.Output()
	if writer.Close(); err != nil {
		t.Fatal(err)
	}
	_, _ = io.ReadAll(reader) // It ends only when no process has the pipe.
	testkit.Write(t, dir, map[string]string{"released": ""})
	if result, err := command(t, dir, "attach", strings.TrimSpace(string(id))).Output(); string(result) != "the task\n" {
		t.Errorf("attach gave %q, %v", result, err)
	}
	appears(t, filepath.Join(dir, "notified"))
}

func TestAStartThatIsDetachedStillAsksAndFailsInView(t *testing.T) {
	t.Parallel()
	dir := project(t, "pass_env: [SOME_TOKEN]\nsteps: [{log: hello}]")
	missing := onPipe(t, command(t, dir, "run", "nowhere", "--detach", "--json"))
	missing.expect("rein:", `"error"`)
	missing.exits(1)
	cmd := command(t, dir, "run", "trial", "--detach")
	cmd.Env = append(cmd.Env, "REIN_TRUST=")
	p := onTerminal(t, cmd)
	p.expect("SOME_TOKEN", "[y/N]")
	p.press("y\n")
	p.expect("rein attach")
	p.exits(0)
	onPipe(t, command(t, dir, "attach")).exits(0)
}

func TestARunThatAttachAnswersGoesOnWithoutIt(t *testing.T) {
	t.Parallel()
	dir := project(t, draftAndApproval+"\n"+`  - {id: slow, run: "echo at work; `+untilReleased+`"}`)
	detach(t, dir, "run", "trial")
	onPipe(t, command(t, dir, "attach")).exits(3)
	p := onTerminal(t, command(t, dir, "attach"))
	p.expect("Approve?")
	p.press("n\n")
	p.expect("Why?")
	p.press("--too short\n")
	p.expect("--too short", "Approve?")
	p.press("y\n")
	p.expect("at work")
	p.press("\x03")
	p.exits(130)
	p.release()
	onPipe(t, command(t, dir, "attach")).exits(0)
}

func TestACrashOfTheDetachedProcessIsSeenAndLeavesItsTrace(t *testing.T) {
	t.Parallel()
	dir := project(t, heldThenDone)
	started := detach(t, dir, "run", "trial")
	p := onPipe(t, command(t, dir, "attach"))
	p.expect("slow: started")
	p.must(syscall.Kill(started.PID, syscall.SIGQUIT))
	p.expect("interrupted", started.Log, "rein resume")
	p.exits(130)
	if log := testkit.Read(t, started.Log); !strings.Contains(log, "goroutine") {
		t.Errorf("the log has no trace: %s", log)
	}
	p.release()
	detach(t, dir, "resume")
	onPipe(t, command(t, dir, "attach")).exits(0)
}

func TestARunKeepsTheMachineAwakeUntilItEndsOrIsKilled(t *testing.T) {
	t.Parallel()
	for _, killed := range []bool{false, true} {
		dir := project(t, heldThenDone)
		// The stand-in holds a pipe for as long as it would hold the machine.
		const standIn = "#!/bin/sh\nwhile [ \"$1\" != cat ]; do shift; done\nexec \"$@\" >\"${0%/*}/held\"\n"
		bin := t.TempDir()
		for _, name := range []string{"systemd-inhibit", "caffeinate"} {
			if err := os.WriteFile(filepath.Join(bin, name), []byte(standIn), 0o700); err != nil {
				t.Fatal(err)
			}
		}
		cmd := command(t, dir, "run", "trial")
		cmd.Env = append(cmd.Env, "PATH="+bin+":"+os.Getenv("PATH"))
		if err := syscall.Mkfifo(filepath.Join(bin, "held"), 0o600); err != nil {
			t.Fatal(err)
		}
		p := onPipe(t, cmd)
		held, err := os.Open(filepath.Join(bin, "held"))
		if p.must(err); killed {
			p.must(cmd.Process.Kill())
		}
		p.release()
		_, err = io.ReadAll(held)
		p.must(err)
		if held.Close(); killed {
			onPipe(t, command(t, dir, "resume")).exits(0)
		} else {
			p.exits(0)
		}
	}
}

func TestTakeoverSaysWhyItCannotOpenAConversation(t *testing.T) {
	t.Parallel()
	dir := project(t, `steps: [{id: think, ask: Think.}, {id: slow, run: "`+untilReleased+`"}]`)
	refused := func(why string, step ...string) {
		p := onTerminal(t, command(t, dir, append([]string{"takeover", "last"}, step...)...))
		p.expect(why)
		p.exits(1)
	}
	detach(t, dir, "run", "trial", "--provider", "fake")
	refused("is running in another process")
	testkit.Write(t, dir, map[string]string{"released": ""})
	onPipe(t, command(t, dir, "attach")).exits(0)
	refused("it was answered by fake")
	refused("it is a run step", "slow")
	refused(`no step "thing"`, "thing")
}
