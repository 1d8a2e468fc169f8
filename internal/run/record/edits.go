package record

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"strings"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/text/textfile"
)

// HandEdit is an output that a person has changed in the run's folder.
type HandEdit struct {
	Unit engine.Unit
	File *textfile.File
}

// Edits finds the files in outputs/ that no longer say what their steps did.
func (f *Folder) Edits(run *engine.Run) (edits []HandEdit, err error) {
	written, missing := f.split(run.Passes())
	shown := map[string]bool{}
	for _, p := range written {
		shown[p.Path] = shown[p.Path] || p.Result.Output.Text.Len() > 0 && p.Result.Ending != protocol.EndWaiting
	}
	for _, p := range missing {
		delete(shown, p.Path) // its file is merely out of date
	}
	for _, u := range run.Units() {
		if !shown[u.Path] || u.Status == protocol.Pending || u.Status == protocol.Skipped {
			continue
		}
		file, err := f.editOf(u, lastOutput(written, u.Path))
		if err != nil {
			return nil, err
		}
		if file != nil {
			edits = append(edits, HandEdit{Unit: u, File: file})
		}
	}
	return edits, nil
}

// lastOutput finds, when it is asked, what rein itself last put in a step's file.
func lastOutput(history []engine.Pass, path string) func() protocol.Ref {
	return func() (text protocol.Ref) {
		for _, p := range history {
			if p.Path == path {
				if output := passOf(p).output; output != nil {
					text = *output
				}
			}
		}
		return text
	}
}

func (f *Folder) editOf(u engine.Unit, written func() protocol.Ref) (*textfile.File, error) {
	path := filepath.Join(f.dir, OutputFile(u.Path))
	// A file that is gone or empty is more likely an accident than an edit.
	if info, err := os.Stat(path); err != nil || info.Size() == 0 || holds(path, u.Output.Text) || holds(path, written()) {
		return nil, nil //nolint:nilerr // no file is no edit
	}
	file, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	was, err := f.blobs.Read(u.Output.Text)
	if err != nil || strings.TrimRight(file.Text, "\n") == strings.TrimRight(strings.ReplaceAll(was, "\r\n", "\n"), "\n") {
		return nil, err // an editor only saved it in its own way
	}
	return file, nil
}

func holds(path string, text protocol.Ref) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	if text.Hash == "" {
		content, err := io.ReadAll(io.LimitReader(file, text.Len()+1))
		return err == nil && string(content) == text.Text
	}
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return err == nil && hex.EncodeToString(hash.Sum(nil)) == text.Hash
}
