package provision

import "golang.org/x/sys/unix"

// clone makes a copy that shares its blocks with the original until either is written.
func clone(from, to string) bool { return unix.Clonefile(from, to, unix.CLONE_NOFOLLOW) == nil }

// created returns when a file was made, in nanoseconds, or zero if that is not known.
func created(path string) int64 {
	var s unix.Stat_t
	if unix.Stat(path, &s) != nil {
		return 0
	}
	return s.Btim.Nano()
}
