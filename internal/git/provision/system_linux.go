package provision

import (
	"time"

	"golang.org/x/sys/unix"
)

// clone has nothing to add here: io.Copy calls copy_file_range, which makes a reflink where the file system has them.
func clone(_, _ string) bool { return false }

// created returns when a file was made, in nanoseconds, or zero if that is not known.
func created(path string) int64 {
	var s unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_BTIME, &s) != nil || s.Mask&unix.STATX_BTIME == 0 {
		return 0
	}
	return time.Unix(s.Btime.Sec, int64(s.Btime.Nsec)).UnixNano()
}
