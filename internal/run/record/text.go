package record

import (
	"encoding/json"
	"io"

	"rein/internal/engine/protocol"
	"rein/internal/journal/blob"
)

// Text is a stored text of any size. It is read only when it is shown.
type Text struct {
	Blobs *blob.Store
	Ref   protocol.Ref
}

// Len is the length of the text in bytes.
func (t Text) Len() int64 { return t.Ref.Len() }

// Print streams the text to w.
func (t Text) Print(w io.Writer) error { return t.Blobs.WriteTo(w, t.Ref) }

// Head returns at most the first n bytes.
func (t Text) Head(n int64) (string, error) { return t.Blobs.Head(t.Ref, n) }

// MarshalJSON writes the whole text as a string.
func (t Text) MarshalJSON() ([]byte, error) {
	text, err := t.Blobs.Read(t.Ref)
	if err != nil {
		return nil, err
	}
	return json.Marshal(text)
}
