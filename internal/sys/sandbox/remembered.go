package sandbox

import (
	"os"
	"regexp"
	"sync"
)

// pattern is compiled when it is first needed, since most commands of rein start no agent.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// remembered keeps what was found in files of settings, which every agent step asks about. A file that has changed is
// read again, so a credential that is saved during a run is hidden from the next step.
type remembered[T any] struct {
	find  func(text []byte) T
	files sync.Map // a finding for each path
}

type finding[T any] struct {
	file  os.FileInfo
	found T
}

// in returns the zero value for a file that is missing or cannot be read. What rein cannot read, no command of its can.
func (r *remembered[T]) in(path string) (found T) {
	now, err := os.Stat(path)
	if err != nil || !now.Mode().IsRegular() || now.Size() == 0 {
		return found
	}
	stored, _ := r.files.Load(path)
	if then, ok := stored.(finding[T]); ok && os.SameFile(then.file, now) && then.file.Size() == now.Size() && then.file.ModTime().Equal(now.ModTime()) {
		return then.found
	}
	if text, err := os.ReadFile(path); err == nil {
		found = r.find(text)
		r.files.Store(path, finding[T]{now, found})
	}
	return found
}
