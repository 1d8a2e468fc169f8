// Package output stores what a step passes on: a text as it is produced, several texts as one, and the
// results of a step's items. No text has its secrets, and none may pass provider.LargestOutput.
package output

import (
	"cmp"
	"io"

	"rein/internal/engine/protocol"
	"rein/internal/journal/blob"
	"rein/internal/provider"
)

// limited is a text on its way to the store, of which nothing is kept if it passes the limit.
type limited struct {
	provider.Limited
	text *blob.Writer
}

// newLimited starts a text. End it with Commit or Discard.
func newLimited(blobs *blob.Store) *limited {
	text := blobs.NewWriter()
	return &limited{provider.Limited{To: text}, text}
}

func (l *limited) Discard() { l.text.Discard() }

func (l *limited) Commit() (protocol.Ref, error) {
	if l.Passed() {
		return protocol.Ref{}, provider.ErrTooLarge
	}
	return l.text.Commit()
}

// Capture stores what write produces, without its secrets, and copies that to
// also. What was written is kept even when write fails.
func Capture(blobs *blob.Store, also io.Writer, write func(io.Writer) error) (protocol.Ref, error) {
	w := newLimited(blobs)
	defer w.Discard()
	clean := w.text.Redacting(also)
	w.To = clean
	writeErr := cmp.Or(write(w), clean.Close())
	text, err := w.Commit()
	return text, cmp.Or(writeErr, err)
}
