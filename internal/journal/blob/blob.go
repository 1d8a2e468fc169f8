// Package blob stores texts of any size, so that events can refer to them. A short text is held inline in its
// reference. A longer one is a file named by its hash, which is durable before the reference is returned.
//
// Texts are stored without their secrets, so whatever reads one may show it. Only the
// functions with Original in their names put the secrets back, from the run's Vault.
package blob

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/text/secret"
	"rein/internal/text/textfile"
)

// inlineLimit is the size in bytes of the longest inline text. It saves most steps a file and a sync, while keeping
// events small.
const inlineLimit = 1024

// Store is a folder of texts. It is safe for concurrent use.
type Store struct {
	Dir string
	// Only a store that takes secrets out, or puts them back, needs these.
	Secrets *secret.Redactor
	Vault   *Vault
}

// Put stores a text as it is.
func (s *Store) Put(text string) (protocol.Ref, error) { return s.After(protocol.Ref{Text: text}, 0) }

// After stores what is left of a text without its first bytes.
func (s *Store) After(ref protocol.Ref, skipped int64) (protocol.Ref, error) {
	r, err := s.Open(ref)
	if err != nil {
		return protocol.Ref{}, err
	}
	defer r.Close()
	w := s.NewWriter()
	defer w.Discard()
	if _, err := io.CopyN(io.Discard, r, skipped); err != nil {
		return protocol.Ref{}, err
	}
	if err := w.CarryCuts(ref, skipped); err != nil {
		return protocol.Ref{}, err
	}
	if _, err := io.Copy(w, r); err != nil {
		return protocol.Ref{}, err
	}
	return w.Commit()
}

// Open returns a reader of the text.
func (s *Store) Open(ref protocol.Ref) (io.ReadCloser, error) {
	if ref.Hash == "" {
		return io.NopCloser(strings.NewReader(ref.Text)), nil
	}
	f, err := os.Open(filepath.Join(s.Dir, ref.Hash))
	if err != nil {
		return nil, fmt.Errorf("reading a stored output: %w", err)
	}
	return f, nil
}

// WriteTo streams the text to w.
func (s *Store) WriteTo(w io.Writer, ref protocol.Ref) error {
	r, err := s.Open(ref)
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = io.Copy(w, r)
	return err
}

// Read returns the whole text.
func (s *Store) Read(ref protocol.Ref) (string, error) { return s.Head(ref, ref.Len()) }

// Head returns at most the first n bytes of the text.
func (s *Store) Head(ref protocol.Ref, n int64) (string, error) {
	n = min(n, ref.Len())
	if ref.Hash == "" {
		return ref.Text[:n], nil
	}
	r, err := s.Open(ref)
	if err != nil {
		return "", err
	}
	defer r.Close()
	var text strings.Builder
	text.Grow(int(n))
	if _, err := io.CopyN(&text, r, n); err != nil {
		return "", fmt.Errorf("reading the stored output %s: %w", ref.Hash, err)
	}
	return text.String(), nil
}

// ReadJSON decodes a value stored by KeepJSON. If ref is zero, value is left unchanged.
func (s *Store) ReadJSON(ref protocol.Ref, value any) error {
	text, err := s.Read(ref)
	if err != nil || text == "" {
		return err
	}
	return json.Unmarshal([]byte(text), value)
}

// File returns the path of a file that holds the text. The caller must not modify the file.
func (s *Store) File(ref protocol.Ref) (string, error) {
	if ref.Hash != "" {
		return filepath.Join(s.Dir, ref.Hash), nil
	}
	path := filepath.Join(s.Dir, textfile.Digest([]byte(ref.Text)))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	return path, textfile.Replace(path, []byte(ref.Text))
}
