package blob

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"rein/internal/engine/protocol"
	"rein/internal/text/secret"
)

// Cut is one of rein's own markers in a stored text. A text's cuts are the lines of the file that its
// reference names. Whatever else looks like a marker is only text.
type Cut struct {
	At   int64  `json:"at"`
	Len  int64  `json:"len"`
	Name string `json:"name"`
	ID   string `json:"id"` // of the secret, in the vault
}

// Cuts lists a text's cuts, in order.
func (s *Store) Cuts(ref protocol.Ref) iter.Seq2[Cut, error] {
	return func(yield func(Cut, error) bool) {
		if ref.Cuts == "" {
			return
		}
		file, err := s.Open(protocol.Ref{Hash: ref.Cuts})
		if err != nil {
			yield(Cut{}, err)
			return
		}
		defer file.Close()
		for lines := json.NewDecoder(file); ; {
			var cut Cut
			if err := lines.Decode(&cut); errors.Is(err, io.EOF) {
				return
			} else if err != nil {
				yield(cut, fmt.Errorf("reading the stored output %s: %w", ref.Cuts, err))
				return
			}
			if !yield(cut, nil) {
				return
			}
		}
	}
}

// cutList is the cuts of a text that is being written.
type cutList struct {
	file     *Writer
	buffer   *bufio.Writer
	unsynced bool // the vault has been given a secret for it
}

func (w *Writer) addCut(cut Cut) error {
	if w.cuts == nil {
		file := w.store.NewWriter()
		w.cuts = &cutList{file: file, buffer: bufio.NewWriter(file)}
	}
	return json.NewEncoder(w.cuts.buffer).Encode(cut)
}

// Cut notes that the text has a marker, and gives its secret to the vault.
func (w *Writer) Cut(cut secret.Cut) error {
	id, err := w.store.Vault.put(cut.Secret)
	if err != nil {
		return storing(err)
	}
	err = w.addCut(Cut{cut.At, cut.Len, cut.Name, id})
	w.cuts.unsynced = true
	return err
}

// CarryCuts comes before a stored text, less its first skipped bytes, is written to w. Its markers
// then stand for the same secrets there.
func (w *Writer) CarryCuts(ref protocol.Ref, skipped int64) error {
	shift := w.Len() - skipped
	for cut, err := range w.store.Cuts(ref) {
		if err == nil && cut.At >= skipped {
			cut.At += shift
			err = w.addCut(cut)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// commitCuts makes the secrets durable, and then the file that points to them.
func (w *Writer) commitCuts() (hash string, err error) {
	if w.cuts == nil {
		return "", nil
	}
	if w.cuts.unsynced {
		if err := w.store.Vault.sync(); err != nil {
			return "", storing(err)
		}
	}
	if err := errors.Join(w.cuts.buffer.Flush(), w.cuts.file.spill()); err != nil {
		return "", err
	}
	ref, err := w.cuts.file.Commit()
	return ref.Hash, err
}
