package provision

import "golang.org/x/sys/unix"

// clone makes a copy that shares its blocks with the original until either is written.
func clone(from, to string) bool { return unix.Clonefile(from, to, unix.CLONE_NOFOLLOW) == nil }
