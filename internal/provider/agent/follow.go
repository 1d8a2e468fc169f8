package agent

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"
)

const followEvery = 100 * time.Millisecond

// follow reads the lines of a file that a program is writing, from when find first
// names it. The function that it returns reads what is left, and stops.
func follow(find func() (path string), handle func(line []byte)) (finish func()) {
	done := make(chan struct{})
	var reader sync.WaitGroup
	reader.Go(func() {
		lines := NewLines(handle)
		defer lines.Close()
		var file *os.File
		for last := false; !last; {
			select {
			case <-done:
				last = true
			case <-time.After(followEvery):
			}
			if file == nil {
				file, _ = os.Open(find()) // it may not be there yet
			}
			if file != nil {
				_, _ = io.Copy(lines, file) // the program's totals make up for what is missed
			}
		}
		_ = file.Close()
	})
	return func() {
		close(done)
		reader.Wait()
	}
}

// FindFile returns the last file under a folder that matches a pattern, or nothing.
func FindFile(folder, pattern string) string {
	names, _ := fs.Glob(os.DirFS(folder), pattern)
	if len(names) == 0 {
		return ""
	}
	return filepath.Join(folder, names[len(names)-1])
}
