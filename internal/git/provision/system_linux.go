package provision

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// folderPair is a folder and its copy, held open so that no call looks up their paths again.
type folderPair struct{ from, to int }

// openPair returns no error. If a folder cannot be opened, each later call of clone fails instead.
func openPair(from, to string) folderPair {
	const flags = unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC
	var p folderPair
	p.from, _ = unix.Open(from, flags, 0)
	p.to, _ = unix.Open(to, flags, 0)
	return p
}

func (p folderPair) close() {
	unix.Close(p.from)
	unix.Close(p.to)
}

// clone copies a file with its mode, and notes its stamp. copy_file_range makes
// a reflink where the file system has them. If clone fails, it leaves nothing behind.
func (p folderPair) clone(name string, e *Entry, modified time.Time) bool {
	original, err := unix.Openat(p.from, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(original)
	file, err := unix.Openat(p.to, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, uint32(e.Mode.Perm()))
	if err != nil {
		return false
	}
	// Asking for one byte more shows whether the file has grown.
	copied, err := unix.CopyFileRange(original, nil, file, nil, int(e.Source.Size)+1, 0)
	times := []unix.Timespec{{Nsec: unix.UTIME_OMIT}, unix.NsecToTimespec(modified.UnixNano())}
	err = errors.Join(err, unix.Close(file), unix.UtimesNanoAt(p.to, name, times, 0))
	if err == nil && int64(copied) == e.Source.Size {
		if mode, made, err := statAt(p.to, name); err == nil && mode == e.Mode {
			e.Made = made
			return true
		}
	}
	_ = unix.Unlinkat(p.to, name, 0)
	return false
}

// created returns when a file was made, in nanoseconds, or zero if that is not known.
func created(path string) int64 {
	var s unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_BTIME, &s) != nil || s.Mask&unix.STATX_BTIME == 0 {
		return 0
	}
	return time.Unix(s.Btime.Sec, int64(s.Btime.Nsec)).UnixNano()
}
