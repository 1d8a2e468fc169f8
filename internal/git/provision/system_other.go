//go:build !darwin && !linux

package provision

func clone(_, _ string) bool { return false }

func created(string) int64 { return 0 }
