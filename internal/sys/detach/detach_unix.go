//go:build unix

package detach

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// Start starts the copy, and waits until it has left, which gives the exit code 0, or has ended.
func Start(c Command) (exitCode int, err error) {
	program, err := os.Executable()
	if err != nil {
		return 0, err
	}
	// The copy inherits its end under the same number, so that it covers no file that the caller has passed.
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return 0, err
	}
	unix.CloseOnExec(ends[0])
	line := os.NewFile(uintptr(ends[0]), "the line to the copy")
	defer line.Close()
	stops := make(chan os.Signal, 1)
	signal.Notify(stops, os.Interrupt, syscall.SIGTERM)
	defer func() { signal.Stop(stops); close(stops) }()
	cmd := exec.Command(program, c.Args...)
	cmd.Dir, cmd.Env = c.Dir, append(slices.Clip(c.Env), variable+"="+strconv.Itoa(ends[1]))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	err = cmd.Start()
	if unix.Close(ends[1]); err != nil {
		return 0, err
	}
	go func() {
		// The signal itself is not passed on, since a terminal has sent the copy one already, and a second means more.
		if _, stopped := <-stops; stopped {
			_, _ = line.Write([]byte{0}) // It may have ended.
		}
	}()
	if n, _ := line.Read(make([]byte, 1)); n > 0 {
		return 0, cmd.Process.Release()
	}
	if err := cmd.Wait(); cmd.ProcessState == nil || !cmd.ProcessState.Exited() {
		return 0, fmt.Errorf("the process that was to go on ended: %w", err)
	}
	return cmd.ProcessState.ExitCode(), nil
}

// Apart starts a process out of reach of the terminal's signals.
func Apart() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// Copy is this process, when Start has started it.
type Copy struct {
	line      *os.File
	inherited []int // the caller's files, besides the usual three
}

// Self returns nil unless Start has started this process. Call it before any child is started.
func Self() *Copy {
	line, err := strconv.Atoi(os.Getenv(variable))
	if os.Unsetenv(variable); err != nil {
		return nil
	}
	unix.CloseOnExec(line)
	c := &Copy{line: os.NewFile(uintptr(line), "the line to the first process")}
	open, _ := os.ReadDir("/dev/fd") // Without it, only the usual three are left.
	for _, entry := range open {
		// Whatever this process has opened itself is closed on exec.
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > 2 && err == nil && flags&unix.FD_CLOEXEC == 0 {
			unix.CloseOnExec(fd)
			c.inherited = append(c.inherited, fd)
		}
	}
	return c
}

// OnStop calls stop if the first process is interrupted or told to end. That it is gone is no reason to stop.
func (c *Copy) OnStop(stop func()) {
	go func() {
		if n, _ := c.line.Read(make([]byte, 1)); n > 0 {
			stop()
		}
	}()
}

// Leave gives up the terminal and all of the caller's files, and lets the first process end. From then on log is
// the process's stderr, so that it also gets the trace of a crash. lastWords may still use the caller's streams.
func (c *Copy) Leave(log *os.File, lastWords func()) error {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	if _, err := unix.Setsid(); err != nil {
		return err
	}
	lastWords()
	err = errors.Join(unix.Dup2(int(null.Fd()), 0), unix.Dup2(int(null.Fd()), 1), unix.Dup2(int(log.Fd()), 2))
	for _, fd := range c.inherited {
		unix.Close(fd)
	}
	_, _ = c.line.Write([]byte{0}) // The first process may have gone with its terminal.
	return err
}
