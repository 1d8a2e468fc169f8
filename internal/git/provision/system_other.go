//go:build !darwin && !linux

package provision

import "time"

// folderPair has no quick way to copy here.
type folderPair struct{}

func openPair(_, _ string) folderPair { return folderPair{} }

func (folderPair) close() {}

func (folderPair) clone(string, *Entry, time.Time) bool { return false }

func created(string) int64 { return 0 }
