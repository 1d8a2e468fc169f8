package secret

import (
	"cmp"
	"io"
	"slices"
)

// Cut is a place where a secret was taken out of a text.
type Cut struct {
	At, Len int64 // of its marker, in the text that is left
	Secret
}

// Writer is a stream without its secrets. It holds back only an ending that may be the start of one.
type Writer struct {
	// OnCut, if it is set, is told of each secret that is taken out, in order.
	OnCut func(Cut) error

	index   *index
	to      io.Writer
	pending []byte
	scanned int    // how much of pending has been searched
	passed  int    // how much of pending has been written, or has a marker to stand for it
	found   []span // that begin in the part of pending which is held back
	written int64
	out     []byte
}

// Writer passes what it is given on to w, without its secrets. Close writes the rest, and leaves w open.
func (r *Redactor) Writer(w io.Writer) *Writer { return &Writer{index: r.current(), to: w} }

const chunkSize = 64 << 10

func (w *Writer) Write(p []byte) (n int, err error) {
	if w.index == nil {
		return w.to.Write(p)
	}
	for chunk := range slices.Chunk(p, chunkSize) {
		w.pending = append(w.pending, chunk...)
		if err := w.flush(false); err != nil {
			return n, err
		}
		n += len(chunk)
	}
	return n, nil
}

// Close writes what was held back.
func (w *Writer) Close() error {
	if w.index == nil {
		return nil
	}
	return w.flush(true)
}

// flush writes all that is decided. Secrets that overlap each get a marker, so that no part of either shows.
func (w *Writer) flush(last bool) error {
	s := search{text: w.pending, last: last, found: w.found}
	limit := w.index.scan(&s, w.scanned)
	// Of two that cover the same text, a variable's name says more than a shape's.
	slices.SortFunc(s.found, func(a, b span) int {
		return cmp.Or(a.start-b.start, b.end-a.end, cmp.Compare(b.variable, a.variable), cmp.Compare(a.name, b.name))
	})
	w.out = w.out[:0]
	for ; len(s.found) > 0 && s.found[0].start < limit; s.found = s.found[1:] {
		if err := w.cut(s.found[0]); err != nil {
			return err
		}
	}
	out := w.pending[w.passed:max(w.passed, limit)]
	w.passed += len(out)
	if len(w.out) > 0 {
		w.out = append(w.out, out...)
		out = w.out
	}
	var err error
	if len(out) > 0 {
		w.written += int64(len(out))
		_, err = w.to.Write(out)
	}
	dropped := max(limit-lookBehind, 0)
	w.pending, w.scanned, w.passed, w.found = append(w.pending[:0], w.pending[dropped:]...), limit-dropped, w.passed-dropped, s.found
	for i := range w.found {
		w.found[i].start -= dropped
		w.found[i].end -= dropped
	}
	return err
}

func (w *Writer) cut(s span) (err error) {
	if s.end <= w.passed {
		return nil
	}
	start, marker := max(w.passed, s.start), Marker(s.name)
	w.out = append(w.out, w.pending[w.passed:start]...)
	if w.OnCut != nil {
		secret := Secret{s.name, string(w.pending[start:s.end]), s.variable}
		err = w.OnCut(Cut{w.written + int64(len(w.out)), int64(len(marker)), secret})
	}
	w.out, w.passed = append(w.out, marker...), s.end
	return err
}
