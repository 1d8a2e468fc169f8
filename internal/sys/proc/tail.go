package proc

import (
	"strings"
	"sync"
	"unicode"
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

// String returns the kept bytes, less any part of a character or a word that the cut left.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	kept := last(t.data, t.limit)
	if t.total > int64(t.limit) {
		for n := 1; n < utf8.UTFMax && len(kept) > 0 && !utf8.RuneStart(kept[0]); n++ {
			kept = kept[1:]
		}
		return AfterCut(string(kept))
	}
	return string(kept)
}

func last(data []byte, n int) []byte { return data[max(len(data)-n, 0):] }

// A cut through a secret would leave a part of it that nothing can recognise, and so hide. These
// two drop the word at a cut, unless most of the text would go with it.

// AfterCut is for a text whose start has been cut off.
func AfterCut(text string) string { return unlessMost(text, strings.TrimLeftFunc(text, inToken)) }

// BeforeCut is for a text whose end has been cut off.
func BeforeCut(text string) string { return unlessMost(text, strings.TrimRightFunc(text, inToken)) }

func inToken(r rune) bool {
	return r > ' ' && r < unicode.MaxASCII && !strings.ContainsRune(`"',;<>`, r)
}

func unlessMost(text, rest string) string {
	if 2*len(rest) < len(text) {
		return text
	}
	return rest
}
