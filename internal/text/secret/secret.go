// Package secret keeps the values of secret variables out of what rein records and prints.
package secret

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"
)

// Redactor replaces known secrets with "[redacted NAME]". It is safe for
// concurrent use, and a nil one replaces nothing.
type Redactor struct{ patterns []pattern }

// pattern is one way in which a secret may be written.
type pattern struct {
	text, label []byte
	name        string
}

// NewRedactor finds the secrets in env, a list of NAME=value. The values in more
// are secret whatever they look like, unless they are too short to tell from ordinary text.
func NewRedactor(env []string, more ...string) *Redactor {
	r := &Redactor{}
	for _, setting := range env {
		name, value, _ := strings.Cut(setting, "=")
		if value = strings.TrimSpace(value); secretName(name) && distinctive(value) && !isPath(value) {
			r.add(name, value, label(name))
		}
		for _, password := range urlPasswords(value) {
			if distinctive(password) {
				r.add(name, password, label(name))
			} else {
				r.add(name, ":"+password+"@", ":"+label(name)+"@")
			}
		}
	}
	for _, value := range more {
		if value = strings.TrimSpace(value); distinctive(value) {
			r.add("secret", value, label("secret"))
		}
	}
	return r
}

func label(name string) string { return "[redacted " + name + "]" }

func (r *Redactor) add(name, value, label string) {
	for _, text := range spellings(value) {
		if !slices.ContainsFunc(r.patterns, func(p pattern) bool { return string(p.text) == text }) {
			r.patterns = append(r.patterns, pattern{[]byte(text), []byte(label), name})
		}
	}
}

// String returns s without its secrets.
func (r *Redactor) String(s string) string {
	if r == nil || !slices.ContainsFunc(r.patterns, func(p pattern) bool { return strings.Contains(s, string(p.text)) }) {
		return s
	}
	var out strings.Builder
	w := &Writer{patterns: r.patterns, to: &out, pending: []byte(s)}
	_ = w.Close() // a Builder does not fail
	return out.String()
}

// Writer passes what it is given on to w, without its secrets. It holds back only
// an ending that may be the start of one, which Close writes. Close leaves w open.
func (r *Redactor) Writer(w io.Writer) *Writer {
	if r == nil {
		return &Writer{to: w}
	}
	return &Writer{patterns: r.patterns, to: w}
}

const chunkSize = 64 << 10

// Writer is a stream without its secrets.
type Writer struct {
	patterns []pattern
	to       io.Writer
	pending  []byte
	covered  int // how much of pending a label already stands for
	out      []byte
	replaced []string
}

// Replaced names the secrets that have been left out so far.
func (w *Writer) Replaced() []string { return w.replaced }

func (w *Writer) Write(p []byte) (n int, err error) {
	if len(w.patterns) == 0 {
		return w.to.Write(p)
	}
	for chunk := range slices.Chunk(p, chunkSize) {
		w.pending = append(w.pending, chunk...)
		if err := w.flush(w.undecided()); err != nil {
			return n, err
		}
		n += len(chunk)
	}
	return n, nil
}

// Close writes what was held back.
func (w *Writer) Close() error { return w.flush(len(w.pending)) }

// undecided returns the first place in pending where a secret may be under way.
func (w *Writer) undecided() int {
	first := len(w.pending)
	for _, p := range w.patterns {
		for at := max(len(w.pending)-len(p.text)+1, 0); at < first; at++ {
			if w.pending[at] == p.text[0] && bytes.HasPrefix(p.text, w.pending[at:]) {
				first = at
			}
		}
	}
	return first
}

// flush writes pending up to limit. Secrets that overlap each get a label, so that no part of either shows.
func (w *Writer) flush(limit int) error {
	w.out = w.out[:0]
	at := w.covered
	for _, m := range w.matches(limit) {
		if m.end > at {
			w.out = append(append(w.out, w.pending[at:max(at, m.start)]...), m.label...)
			at = m.end
			if !slices.Contains(w.replaced, m.name) {
				w.replaced = append(w.replaced, m.name)
			}
		}
	}
	w.out = append(w.out, w.pending[at:max(at, limit)]...)
	w.pending, w.covered = append(w.pending[:0], w.pending[limit:]...), max(at-limit, 0)
	if len(w.out) == 0 {
		return nil
	}
	_, err := w.to.Write(w.out)
	return err
}

type match struct {
	start, end int
	*pattern
}

// matches lists the secrets that start before limit, in order, the longest first.
func (w *Writer) matches(limit int) []match {
	var found []match
	for i, p := range w.patterns {
		for at := 0; at < limit; at++ {
			skip := bytes.Index(w.pending[at:], p.text)
			if at += skip; skip < 0 || at >= limit {
				break
			}
			found = append(found, match{at, at + len(p.text), &w.patterns[i]})
		}
	}
	slices.SortFunc(found, func(a, b match) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	return found
}
