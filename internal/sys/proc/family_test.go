//go:build linux || darwin

package proc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"rein/internal/testkit"
)

// Each script starts a process that would outlive it, and prints that process's id once it is in place.
const (
	sameGroup  = `sleep 600 & echo $!`
	ownGroup   = `perl -e 'if ($p = fork) { setpgrp $p, $p; print "$p\n"; exit } sleep 600'`
	daemon     = `perl -MPOSIX -e '$|=1; pipe R, W; if (fork) { close W; <R>; exit } setsid; exit if fork; print "$$\n"; close STDOUT; close STDERR; close W; sleep 600'`
	unmarked   = `env -i /bin/sleep 600 & echo $!`
	disguised  = `env -i "$(command -v perl)" -MPOSIX -e '$|=1; setsid; print "$$\n"; sleep 600' &`
	stubborn   = `trap "" TERM; sleep 600 & echo $!`
	justForked = `perl -MPOSIX -e 'if ($p = fork) { print "$p\n"; exit } setsid; exec "sleep", 600'`
)

func alive(t *testing.T, printed string) bool {
	t.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(printed))
	all, listErr := processes()
	if err := errors.Join(err, listErr); err != nil {
		t.Fatal(err)
	}
	return slices.ContainsFunc(all, func(p process) bool { return p.pid == pid })
}

func TestNothingOutlivesACommand(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "perl")
	for name, script := range map[string]string{
		"holding the pipes": sameGroup, "in its own group": ownGroup, "a daemon": daemon, "with no mark": unmarked,
		"ignoring SIGTERM": stubborn, "still starting": justForked, "a daemon of a long command": daemon + "; sleep 0.6",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if code, pid := capture(t, sh(script)); code != 0 || alive(t, pid) {
				t.Errorf("exit %d; process %s may be alive", code, pid)
			}
		})
	}
}

func TestNothingOutlivesAStoppedCommand(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "perl")
	for name, script := range map[string]string{"a grandchild": sameGroup, "a daemon": daemon, "no mark, own session": disguised} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithCancel(t.Context())
			pid := ""
			c := sh(script + "\nsleep 600")
			c.Stdout = writerFunc(func(p []byte) (int, error) { pid = string(p); cancel(); return len(p), nil })
			if _, err := Run(ctx, c); !errors.Is(err, context.Canceled) || alive(t, pid) {
				t.Errorf("got %v; process %s may be alive", err, pid)
			}
		})
	}
}

// leave starts a marked process as a rein that was then killed would have, and returns its id.
func leave(t *testing.T, marks string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", "echo $$; exec sleep 600")
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), MarkVariable + "=" + marks}
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	pid, _ := bufio.NewReader(out).ReadString('\n')
	return pid
}

func TestEndSurvivorsEndsOnlyThatRun(t *testing.T) {
	t.Parallel()
	run := fmt.Sprintf("test-%d-1", os.Getpid())
	ours, nested, other := leave(t, run+"/build"), leave(t, run+"/a,inner/b"), leave(t, run+"0/build")
	if n, err := LedgerIn(t.TempDir()).EndSurvivors(run); n != 2 || err != nil {
		t.Errorf("got %d, %v; want 2", n, err)
	}
	if alive(t, ours) || alive(t, nested) || !alive(t, other) {
		t.Errorf("alive: ours %v, nested %v, another run's %v", alive(t, ours), alive(t, nested), alive(t, other))
	}
	if _, err := LedgerIn(t.TempDir()).EndSurvivors(""); err == nil {
		t.Error("an empty mark was accepted")
	}
}

func TestTheLedgerFindsACommandWhoseMarkCannotBeRead(t *testing.T) {
	t.Parallel()
	ledger, run := LedgerIn(t.TempDir()), fmt.Sprintf("test-%d-3", os.Getpid())
	// An entry from before this id was used again is nobody's.
	bystander := leave(t, "")
	stale := fmt.Sprintf(`{"pid":%s,"start":1,"boot":%q,"mark":%q}`, bystander, bootID(), run)
	testkit.Write(t, string(ledger), map[string]string{strings.TrimSpace(bystander): stale})

	c, ended := sh(`exec env -i /bin/sh -c '/bin/sleep 600 & echo started; wait'`), 0
	c.Mark = run + "/step"
	c.Stdout = writerFunc(func(p []byte) (n int, err error) {
		for ended == 0 && err == nil { // It is noted only once it has run for a moment.
			time.Sleep(brief)
			ended, err = ledger.EndSurvivors(run)
		}
		return len(p), err
	})
	code, err := Run(ledger.Recording(t.Context()), c)
	left, _ := os.ReadDir(string(ledger))
	if err != nil || ended != 2 || len(left) != 0 || !alive(t, bystander) {
		t.Errorf("exit %d, %v; %d were ended, and the ledger has %v", code, err, ended, left)
	}
}

func TestACommandSparesOthersWithItsMark(t *testing.T) {
	t.Parallel()
	c := sh(sameGroup)
	c.Mark = fmt.Sprintf("test-%d-2/step", os.Getpid())
	sibling := leave(t, c.Mark)
	capture(t, c)
	if !alive(t, sibling) {
		t.Error("another command's process was ended")
	}
}

func TestAnEscapedProcessCannotHoldACommandUp(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "perl")
	// With no mark, no parent and a session of its own, it is nobody's to signal. It ends when its pipe breaks.
	code, output := capture(t, sh(`env -i "$(command -v perl)" -MPOSIX -e '$|=1; pipe R, W;
		if (fork) { close W; <R>; print "done"; exit }
		setsid; close W; while (print ".") { select undef, undef, undef, 0.01 }'`))
	if code != 0 || !strings.Contains(output, "done") {
		t.Errorf("exit %d: %q", code, output)
	}
}
