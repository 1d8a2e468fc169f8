package blob

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"os"
	"path/filepath"
	"unicode/utf8"

	"rein/internal/engine/protocol"
	"rein/internal/sys/atomicfile"
)

// Writer stores a text that is written in pieces, using bounded memory. It does not use atomicfile,
// which needs the name first: a text's name is its hash, and is known only after its last piece.
type Writer struct {
	store *Store
	short []byte // the text, until it exceeds inlineLimit
	file  *os.File
	hash  hash.Hash
	size  int64
	cuts  *cutList // nil while it has none
}

// NewWriter starts a text. End it with Commit or Discard.
func (s *Store) NewWriter() *Writer { return &Writer{store: s} }

// Len is how many bytes have been written.
func (w *Writer) Len() int64 {
	if w.file == nil {
		return int64(len(w.short))
	}
	return w.size
}

func (w *Writer) Write(p []byte) (int, error) {
	if w.file == nil && len(w.short)+len(p) <= inlineLimit {
		w.short = append(w.short, p...)
		return len(p), nil
	}
	if err := w.spill(); err != nil {
		return 0, err
	}
	n, err := w.file.Write(p)
	w.hash.Write(p[:n])
	w.size += int64(n)
	return n, storing(err)
}

func (w *Writer) spill() (err error) {
	if w.file != nil {
		return nil
	}
	if err := os.MkdirAll(w.store.Dir, 0o700); err != nil {
		return storing(err)
	}
	if w.file, err = os.CreateTemp(w.store.Dir, ".writing-*"); err != nil {
		return storing(err)
	}
	w.hash = sha256.New()
	_, err = w.Write(w.short)
	return err
}

// Commit makes the text durable and returns its reference.
func (w *Writer) Commit() (protocol.Ref, error) {
	cuts, err := w.commitCuts()
	if err != nil {
		return protocol.Ref{}, err
	}
	// JSON would mangle bytes that are not UTF-8, so those go to a file.
	if w.file == nil && utf8.Valid(w.short) {
		return protocol.Ref{Text: string(w.short), Cuts: cuts}, nil
	}
	if err := w.spill(); err != nil {
		return protocol.Ref{}, err
	}
	ref := protocol.Ref{Hash: hex.EncodeToString(w.hash.Sum(nil)), Size: w.size, Cuts: cuts}
	if err := errors.Join(w.file.Chmod(0o400), w.file.Sync(), w.file.Close()); err != nil {
		return protocol.Ref{}, storing(err)
	}
	if err := os.Rename(w.file.Name(), filepath.Join(w.store.Dir, ref.Hash)); err != nil {
		return protocol.Ref{}, storing(err)
	}
	w.file = nil
	return ref, storing(atomicfile.SyncDir(w.store.Dir))
}

// CommitFile is Commit for a text that is to be a file, however short it is.
func (w *Writer) CommitFile() (protocol.Ref, error) {
	if err := w.spill(); err != nil {
		return protocol.Ref{}, err
	}
	return w.Commit()
}

// Discard drops a text that was not committed.
func (w *Writer) Discard() {
	if w.cuts != nil {
		w.cuts.file.Discard()
	}
	if w.file != nil {
		w.file.Close()
		os.Remove(w.file.Name())
	}
}

func storing(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("storing an output: %w", err)
}
