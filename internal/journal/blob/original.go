package blob

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/sys/atomicfile"
	"rein/internal/sys/paths"
	"rein/internal/text/textfile"
)

// LostError says that a text's secret cannot be put back, so that only its marker could be passed on.
type LostError struct {
	Name  string
	vault *Vault
}

func (e *LostError) Error() string {
	if e.vault.Salt != "" {
		return fmt.Sprintf("a text that it needs held the secret %[1]s, which does not travel between machines, and this one has no "+
			"variable %[1]s with that value; give every worker that variable, or make and use the text in one step", e.Name)
	}
	return fmt.Sprintf("a text that it needs held the secret %s, which is no longer in %s; "+
		"put that folder back, or make the text again with `rein resume --from`", e.Name, e.vault.Dir)
}

// Secret is what a cut stands for. It is hidden from then on, wherever it goes.
func (s *Store) Secret(cut Cut) (string, error) {
	kept, found, err := s.Vault.get(cut.ID, cut.Name, s.Secrets)
	if err != nil {
		return "", fmt.Errorf("reading the secret %s: %w", cut.Name, err)
	} else if !found {
		return "", &LostError{cut.Name, s.Vault}
	}
	s.Secrets.Learn(kept)
	return kept.Text, nil
}

// WriteOriginal streams a text to w as it was before its secrets were taken out. That is the text
// for a command, a condition, a path or a file, and never for a person or a vendor.
func (s *Store) WriteOriginal(w io.Writer, ref protocol.Ref) error {
	text, err := s.Open(ref)
	if err != nil {
		return err
	}
	defer text.Close()
	var at int64
	var last struct{ id, text string } // most texts repeat one secret
	for cut, err := range s.Cuts(ref) {
		if err == nil && cut.ID != last.id {
			last.id = cut.ID
			last.text, err = s.Secret(cut)
		}
		if err != nil {
			return err
		}
		if _, err := io.CopyN(w, text, cut.At-at); err != nil {
			return err
		}
		if _, err := io.WriteString(w, last.text); err != nil {
			return err
		}
		if _, err := io.CopyN(io.Discard, text, cut.Len); err != nil {
			return err
		}
		at = cut.At + cut.Len
	}
	_, err = io.Copy(w, text)
	return err
}

// Original returns all that WriteOriginal would write.
func (s *Store) Original(ref protocol.Ref) (string, error) {
	if ref.Cuts == "" {
		return s.Read(ref)
	}
	var text strings.Builder
	text.Grow(int(ref.Len()))
	err := s.WriteOriginal(&text, ref)
	return text.String(), err
}

// OriginalJSON is ReadJSON of the original.
func (s *Store) OriginalJSON(ref protocol.Ref, value any) error {
	text, err := s.Original(ref)
	if err != nil || text == "" {
		return err
	}
	return json.Unmarshal([]byte(text), value)
}

// OpenOriginal returns a reader of the original. A secret that is lost is an error now, and not
// once a command has read half of the text.
func (s *Store) OpenOriginal(ref protocol.Ref) (io.ReadCloser, error) {
	if ref.Cuts == "" {
		return s.Open(ref)
	}
	if err := s.WriteOriginal(io.Discard, ref); err != nil {
		return nil, err
	}
	r, w := io.Pipe()
	go func() { w.CloseWithError(s.WriteOriginal(w, ref)) }()
	return r, nil
}

// OriginalFile is File for the original, which lies in the vault if it has a secret.
func (s *Store) OriginalFile(ref protocol.Ref) (string, error) {
	if ref.Cuts == "" {
		return s.File(ref)
	}
	path := filepath.Join(s.Vault.Dir, "texts", textfile.Digest([]byte(ref.Cuts+ref.Hash+ref.Text)))
	if paths.Exists(path) {
		return path, nil
	}
	return path, atomicfile.Replace(path, atomicfile.Options{Private: true}, func(w io.Writer) error { return s.WriteOriginal(w, ref) })
}
