package provision

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// folderPair is a folder and its copy.
type folderPair struct{ from, to string }

func openPair(from, to string) folderPair { return folderPair{from, to} }

func (folderPair) close() {}

// clone makes a copy that shares its blocks with the original until either is written,
// and notes its stamp. If clone fails, it leaves nothing behind.
func (p folderPair) clone(name string, e *Entry, modified time.Time) bool {
	to := p.to + "/" + name
	if unix.Clonefile(p.from+"/"+name, to, unix.CLONE_NOFOLLOW) != nil {
		return false
	}
	if mode, _, err := Lstat(to); err == nil && mode.IsRegular() && e.finish(to, modified) == nil {
		return true
	}
	os.RemoveAll(to)
	return false
}

// created returns when a file was made, in nanoseconds, or zero if that is not known.
func created(path string) int64 {
	var s unix.Stat_t
	if unix.Stat(path, &s) != nil {
		return 0
	}
	return s.Btim.Nano()
}
