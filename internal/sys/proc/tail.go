package proc

import (
	"sync"
	"unicode/utf8"
)

// Tail is a writer that keeps only the end of what it is given. It is safe for concurrent use.
type Tail struct {
	mu    sync.Mutex
	limit int
	data  []byte // up to twice the limit, so that trimming is rare
	total int64
}

// NewTail returns a Tail that keeps n bytes.
func NewTail(n int) *Tail { return &Tail{limit: max(n, 0)} }

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.total += int64(len(p))
	t.data = append(t.data, last(p, t.limit)...)
	if len(t.data) > 2*t.limit {
		t.data = append(t.data[:0], last(t.data, t.limit)...)
	}
	return len(p), nil
}

// String returns the kept bytes, less any part of a character that the cut left.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	kept := last(t.data, t.limit)
	if t.total > int64(t.limit) {
		for n := 1; n < utf8.UTFMax && len(kept) > 0 && !utf8.RuneStart(kept[0]); n++ {
			kept = kept[1:]
		}
	}
	return string(kept)
}

func last(data []byte, n int) []byte { return data[max(len(data)-n, 0):] }
