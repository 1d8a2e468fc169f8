package proc

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// Ledger is a folder with a file for each command in flight. A mark in the environment is not enough to find a command
// after a crash: macOS hides the environment of its own programs, such as sh, and any program may clear its own.
type Ledger string

// LedgerIn is the ledger of a state folder.
func LedgerIn(home string) Ledger { return Ledger(filepath.Join(home, "processes")) }

type ledgerKey struct{}

// Recording returns a context whose commands are noted in the ledger.
func (l Ledger) Recording(ctx context.Context) context.Context {
	return context.WithValue(ctx, ledgerKey{}, l)
}

func ledgerOf(ctx context.Context) Ledger {
	l, _ := ctx.Value(ledgerKey{}).(Ledger)
	return l
}

// entry names a process for good, since its id alone will be used again.
type entry struct {
	PID   int    `json:"pid"`
	Start int64  `json:"start"`
	Boot  string `json:"boot,omitempty"` // where Start counts from that
	Mark  string `json:"mark"`
}

func (l Ledger) path(pid int) string { return filepath.Join(string(l), strconv.Itoa(pid)) }

// brief is how long a command may run before it is noted. Most end sooner, and a file for each would slow a fan-out.
const brief = 50 * time.Millisecond

// track keeps a command in the ledger until the function that it returns is called.
func (l Ledger) track(pid int, mark string) (ended func()) {
	noted := make(chan struct{})
	timer := time.AfterFunc(brief, func() {
		defer close(noted)
		l.note(pid, mark)
	})
	return func() {
		if !timer.Stop() {
			<-noted
			l.strike(pid)
		}
	}
}

// note needs no sync, since what loses the file ends the process too. If it fails, there is still the mark.
func (l Ledger) note(pid int, mark string) {
	if l == "" || mark == "" {
		return
	}
	data, _ := json.Marshal(entry{PID: pid, Start: startOf(pid), Boot: bootID(), Mark: escapeMark(mark)}) // plain data
	if os.WriteFile(l.path(pid), data, 0o600) != nil && os.MkdirAll(string(l), 0o700) == nil {
		_ = os.WriteFile(l.path(pid), data, 0o600)
	}
}

func (l Ledger) strike(pid int) {
	if l != "" {
		os.Remove(l.path(pid))
	}
}

// living gives the start of each living process that has such a mark, and strikes those that have ended.
func (l Ledger) living(marked func(string) bool) map[int]int64 {
	starts := map[int]int64{}
	files, _ := os.ReadDir(string(l)) // no command may have run yet
	for _, file := range files {
		var e entry
		data, _ := os.ReadFile(filepath.Join(string(l), file.Name())) // it may have just been struck
		switch {
		case json.Unmarshal(data, &e) != nil: // It may be half written.
		case e.Start == 0 || e.Start != startOf(e.PID) || e.Boot != bootID():
			l.strike(e.PID)
		case marked(e.Mark):
			starts[e.PID] = e.Start
		}
	}
	return starts
}
