//go:build !darwin

package provision

// clone has nothing to add here. On Linux, io.Copy calls copy_file_range, which makes
// a reflink where the file system has them.
func clone(_, _ string) bool { return false }
