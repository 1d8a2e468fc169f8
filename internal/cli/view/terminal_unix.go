//go:build unix

package view

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const canAsk = true

// inForeground is also true of a terminal that does not control this process, and so has no background.
func inForeground(terminal *os.File) bool {
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0) // it cannot fail for the caller
	return err != nil || group == own
}

// hasInput uses select, since poll does not take terminals on macOS.
func hasInput(terminal *os.File, wait time.Duration) bool {
	var files unix.FdSet
	fd, timeout := int(terminal.Fd()), unix.NsecToTimeval(wait.Nanoseconds())
	files.Set(fd)
	n, err := unix.Select(fd+1, &files, nil, nil, &timeout)
	return err == nil && n > 0
}
