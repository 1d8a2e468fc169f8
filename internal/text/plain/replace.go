package plain

import (
	"bytes"
	"io"
)

// Replacer passes a stream on with one text replaced by another. It holds back only an
// ending that may be the start of that text, which Close writes.
type Replacer struct {
	to       io.Writer
	old, new []byte
	pending  []byte
}

// NewReplacer returns a Replacer that writes to w. With an empty old text it replaces nothing.
func NewReplacer(w io.Writer, old, replacement string) *Replacer {
	return &Replacer{to: w, old: []byte(old), new: []byte(replacement)}
}

func (r *Replacer) Write(p []byte) (int, error) {
	if len(r.old) == 0 {
		return r.to.Write(p)
	}
	r.pending = append(r.pending, p...)
	data := r.pending
	held := min(len(r.old)-1, len(data))
	for held > 0 && !bytes.HasPrefix(r.old, data[len(data)-held:]) {
		held--
	}
	if bytes.HasSuffix(data, r.old) {
		held = 0
	}
	_, err := r.to.Write(bytes.ReplaceAll(data[:len(data)-held], r.old, r.new))
	r.pending = append(r.pending[:0], data[len(data)-held:]...)
	return len(p), err
}

// Close writes what was held back, and leaves the underlying writer open.
func (r *Replacer) Close() error {
	_, err := r.to.Write(r.pending)
	r.pending = nil
	return err
}
