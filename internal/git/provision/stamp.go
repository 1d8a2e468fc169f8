package provision

import (
	"os"
	"time"
)

// Stamp tells that a file has not changed without reading it. A program can set a
// file's modification time back, but not its change time.
type Stamp struct {
	Changed, Modified, Size int64
	Inode                   uint64
}

// resembles distrusts a time in whole seconds, since package managers give one fixed time to all that they unpack.
func (s Stamp) resembles(other Stamp) bool {
	return s.Size == other.Size && s.Modified == other.Modified && s.Modified%int64(time.Second) != 0
}

// Settle waits until the file system's clock, which is coarse, has passed the present.
// Any later write to a file in dir then changes that file's stamp.
func Settle(dir string) error {
	probe, err := os.CreateTemp(dir, ".clock")
	if err != nil {
		return err
	}
	defer os.Remove(probe.Name())
	defer probe.Close()
	const coarsestTick = 3 * time.Second
	for start := time.Now(); time.Since(start) < coarsestTick; time.Sleep(time.Millisecond) {
		if _, err := probe.WriteAt([]byte{0}, 0); err != nil {
			return err
		}
		if info, err := probe.Stat(); err != nil || info.ModTime().After(start) {
			return err
		}
	}
	return nil
}
