package proc

import (
	"time"

	"golang.org/x/sys/unix"
)

const zombie = 5 // SZOMB in sys/proc.h

// anyNewer asks match about at least every process that is newer than root, until it says yes.
func anyNewer(_ int, began time.Time, match func(pid int) bool) bool {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // without the table there is nothing to go by
	since := began.Add(-time.Second).UnixNano()
	for i := range all {
		if p := &all[i].Proc; p.P_starttime.Nano() >= since && match(int(p.P_pid)) {
			return true
		}
	}
	return false
}

func processes() ([]process, error) {
	table, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	var all []process
	for i := range table {
		p := &table[i].Proc
		if session, err := unix.Getsid(int(p.P_pid)); err == nil && p.P_pid > 0 && p.P_stat != zombie {
			all = append(all, process{pid: int(p.P_pid), parent: int(table[i].Eproc.Ppid), session: session, start: p.P_starttime.Nano()})
		}
	}
	return all, err
}

// startOf is zero for a process that has ended.
func startOf(pid int) int64 {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || int(info.Proc.P_pid) != pid || info.Proc.P_stat == zombie {
		return 0
	}
	return info.Proc.P_starttime.Nano()
}

// bootID is empty, since a start is a time of day here.
func bootID() string { return "" }

// environmentOf returns a process's arguments and then its environment, each ended by a NUL. The system
// leaves the environment out for its own programs.
func environmentOf(pid int) []byte {
	data, _ := unix.SysctlRaw("kern.procargs2", pid) // empty for another user's process
	return data
}
