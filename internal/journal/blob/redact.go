package blob

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/text/secret"
)

// Redacting returns a writer that takes the secrets out of what it passes on to w, and to also. It
// must be all that writes to w, and be closed before w is committed.
func (w *Writer) Redacting(also io.Writer) *secret.Writer {
	clean := w.store.Secrets.Writer(io.MultiWriter(w, also))
	clean.OnCut = w.Cut
	return clean
}

// Keep stores a text without its secrets, which Original puts back.
func (s *Store) Keep(text string) (protocol.Ref, error) {
	w := s.NewWriter()
	defer w.Discard()
	clean := w.Redacting(io.Discard)
	_, err := io.WriteString(clean, text)
	if err := cmp.Or(err, clean.Close()); err != nil {
		return protocol.Ref{}, err
	}
	return w.Commit()
}

// KeepJSON is Keep for a value. What is stored is JSON both with the secrets and without.
func (s *Store) KeepJSON(value any) (protocol.Ref, error) {
	w := s.NewWriter()
	defer w.Discard()
	if err := w.WriteJSON(value); err != nil {
		return protocol.Ref{}, err
	}
	return w.Commit()
}

// WriteJSON adds a value to the text, as KeepJSON would store it.
func (w *Writer) WriteJSON(value any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	clean, cuts := w.store.Secrets.JSON(strings.TrimSuffix(text.String(), "\n"))
	for _, cut := range cuts {
		cut.At += w.Len()
		if err := w.Cut(cut); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, clean)
	return err
}
