//go:build linux || darwin

package proc

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// How long each signal is given to work.
const (
	interruptGrace = 2 * time.Second
	terminateGrace = 2 * time.Second
	killGrace      = 5 * time.Second
)

// process is a living process. Its pid and start together name it for good.
type process struct {
	pid, parent, session int
	start                int64
}

// family is everything that a command started. A process belongs to it by carrying
// its mark, by being the child of a member, or by being in a session that a member leads.
type family struct {
	root     int // zero when only marks are known
	began    time.Time
	marked   func(mark string) bool
	sessions map[int]bool
	known    map[int]int64 // pid to start: a member stays one when its parent dies
}

// running holds the session of every command in flight.
var running sync.Map

// A session of its own gathers the command's processes under one number, and
// takes away the terminal, so that nothing can stop to prompt on it.
func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func exitStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

func newFamily(root *os.Process, id string, began time.Time) *family {
	running.Store(root.Pid, nil)
	return &family{
		root:     root.Pid,
		began:    began,
		marked:   func(mark string) bool { return mark == id },
		sessions: map[int]bool{root.Pid: true},
		known:    map[int]int64{},
	}
}

func (f *family) release() { running.Delete(f.root) }

func endMarked(marked func(string) bool, known map[int]int64) (int, error) {
	f := &family{marked: marked, sessions: map[int]bool{}, known: known}
	err := f.escalate(false)
	return len(f.known), err
}

// endLeftovers follows a command that ended by itself. Nearly always there are
// none, so it first looks only at the processes that are newer than the command. It reports whether there were any.
func (f *family) endLeftovers() bool {
	ours, _ := unix.Getsid(0)
	leftOver := func(pid int) bool {
		session, err := unix.Getsid(pid)
		if err != nil || session == 0 || session == ours {
			return false
		}
		_, another := running.Load(session)
		return session == f.root || !another && f.carriesMark(pid)
	}
	if anyNewer(f.root, f.began, leftOver) {
		f.end(false)
	}
	return len(f.known) > 0
}

func (f *family) end(interrupt bool) {
	if f.escalate(interrupt) != nil {
		_ = unix.Kill(-f.root, unix.SIGKILL) // all that can be done without a list of processes
	}
}

func (f *family) escalate(interrupt bool) error {
	stages := []struct {
		signal unix.Signal
		grace  time.Duration
	}{{unix.SIGINT, interruptGrace}, {unix.SIGTERM, terminateGrace}, {unix.SIGKILL, killGrace}}
	if !interrupt {
		stages = stages[1:]
	}
	var left []int
	for _, stage := range stages {
		var err error
		if left, err = f.signal(stage.signal, stage.grace); err != nil || len(left) == 0 {
			return err
		}
	}
	return fmt.Errorf("processes %v do not end, even when killed", left)
}

// signal sends a signal to the members, and returns those that outlast the grace.
func (f *family) signal(signal unix.Signal, grace time.Duration) ([]int, error) {
	deadline := time.Now().Add(grace)
	var told []int
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		members, err := f.members()
		if err == nil && len(members) == 0 {
			members, err = f.members() // one that forked and left during the first look is seen by the second
		}
		if err != nil || len(members) == 0 || time.Now().After(deadline) {
			return members, err
		}
		// A newcomer is spared while one that was told lives: it may be that one's tidying up.
		tidying := slices.ContainsFunc(told, func(pid int) bool { return slices.Contains(members, pid) })
		if !tidying || signal == unix.SIGKILL {
			told = members
			for _, pid := range members {
				_ = unix.Kill(pid, signal)       // it may have ended meanwhile
				_ = unix.Kill(pid, unix.SIGCONT) // a stopped process handles no signal
			}
		} else if signal == unix.SIGINT && !slices.Contains(members, f.root) {
			return members, nil // background jobs ignore SIGINT, so waiting for them is no use
		}
		time.Sleep(pause)
	}
}

// members lists the family's living processes, oldest first.
func (f *family) members() ([]int, error) {
	others, err := processes()
	if err != nil {
		return nil, fmt.Errorf("listing processes: %w", err)
	}
	self := os.Getpid()
	var members []int
	adopt := func(belongs func(process) bool) bool {
		before := len(members)
		others = slices.DeleteFunc(others, func(p process) bool {
			if p.pid == self || !belongs(p) {
				return false
			}
			members, f.known[p.pid] = append(members, p.pid), p.start
			if p.session == p.pid {
				f.sessions[p.pid] = true
			}
			return true
		})
		return len(members) > before
	}
	adopt(func(p process) bool {
		start, known := f.known[p.pid]
		return known && start == p.start || f.sessions[p.session] || f.carriesMark(p.pid)
	})
	for grew := len(members) > 0; grew; {
		grew = adopt(func(p process) bool { return f.sessions[p.session] || slices.Contains(members, p.parent) })
	}
	return members, nil
}

func (f *family) carriesMark(pid int) bool {
	for setting := range bytes.SplitSeq(environmentOf(pid), []byte{0}) {
		if marks, ok := bytes.CutPrefix(setting, []byte(MarkVariable+"=")); ok {
			return slices.ContainsFunc(strings.Split(string(marks), ","), f.marked)
		}
	}
	return false
}
