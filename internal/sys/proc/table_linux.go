package proc

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"
)

// Process ids are handed out in order, so a brief command's descendants are in a
// short range after its own. Past these limits the ids may have wrapped round, or
// listing every process is the cheaper way.
const (
	briefCommand = 500 * time.Millisecond
	shortRange   = 2048
)

// anyNewer asks match about at least every process that is newer than root, until it says yes.
func anyNewer(root int, began time.Time, match func(pid int) bool) bool {
	// The newest id is read again after each stretch, to catch up with a daemon that is forking.
	for seen := root; time.Since(began) < briefCommand; {
		newest := newestPID()
		if newest == seen {
			return false
		}
		if newest < seen || newest > root+shortRange {
			break
		}
		for seen < newest {
			if seen++; match(seen) {
				return true
			}
		}
	}
	listed, _ := allPIDs() // without /proc there is nothing to go by
	if slices.ContainsFunc(listed, match) {
		return true
	}
	again, _ := allPIDs()
	return slices.ContainsFunc(again, func(pid int) bool {
		_, asked := slices.BinarySearch(listed, pid)
		return !asked && match(pid)
	})
}

var loadavg = sync.OnceValues(func() (*os.File, error) { return os.Open("/proc/loadavg") })

// newestPID returns the id that was handed out last, or zero if that is not known.
func newestPID() int {
	file, err := loadavg()
	if err != nil {
		return 0
	}
	var buffer [128]byte
	n, _ := file.ReadAt(buffer[:], 0) // always short
	line := bytes.TrimSpace(buffer[:n])
	pid, _ := strconv.Atoi(string(line[bytes.LastIndexByte(line, ' ')+1:]))
	return pid
}

func allPIDs() ([]int, error) {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	var pids []int
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	slices.Sort(pids)
	return pids, err
}

func processes() ([]process, error) {
	pids, err := allPIDs()
	var all []process
	for _, pid := range pids {
		if stat := statOf(pid); stat.alive() {
			all = append(all, process{
				pid:     pid,
				parent:  int(stat.number(statParent)),
				session: int(stat.number(statSession)),
				start:   stat.number(statStart),
			})
		}
	}
	return all, err
}

// startOf is zero for a process that has ended.
func startOf(pid int) int64 {
	if stat := statOf(pid); stat.alive() {
		return stat.number(statStart)
	}
	return 0
}

var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // without it, the id and the start still name a process well
	return string(bytes.TrimSpace(id))
})

// stat holds the fields of /proc/PID/stat from the state on.
type stat [][]byte

// The fields, numbered as in proc(5).
const (
	statState   = 3
	statParent  = 4
	statSession = 6
	statFlags   = 9
	statThreads = 20
	statStart   = 22
	statEnvEnd  = 51

	flagExiting      = 0x4
	flagKernelThread = 0x200000
)

func statOf(pid int) stat {
	line, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat") // empty once it has gone
	return bytes.Fields(line[bytes.LastIndexByte(line, ')')+1:])
}

func (s stat) number(field int) int64 {
	if field-statState >= len(s) {
		return 0
	}
	n, _ := strconv.ParseInt(string(s[field-statState]), 10, 64)
	return n
}

// alive counts a zombie whose other threads still run.
func (s stat) alive() bool {
	return len(s) > 0 && s.number(statFlags)&flagKernelThread == 0 &&
		(s[0][0] != 'Z' && s[0][0] != 'X' || s.number(statThreads) > 1)
}

// environmentOf is empty for another user's process. One that is in the middle
// of an exec has no environment for a moment, and is waited for.
func environmentOf(pid int) []byte {
	path := "/proc/" + strconv.Itoa(pid) + "/environ"
	env, err := os.ReadFile(path)
	for tries := 0; err == nil && len(env) == 0 && tries < 100; tries++ {
		stat := statOf(pid)
		if !stat.alive() || stat.number(statFlags)&flagExiting != 0 {
			break
		}
		if env, err = os.ReadFile(path); len(env) > 0 || stat.number(statEnvEnd) != 0 && stat[0][0] != 'R' {
			break
		}
		time.Sleep(200 * time.Microsecond)
	}
	return env
}
