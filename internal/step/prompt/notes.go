package prompt

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/text/plain"
	"rein/internal/text/secret"
)

// How much of a folder of notes goes into a prompt.
const (
	pinnedFile   = "pinned.jsonl"
	pinnedNotes  = 5
	otherNotes   = 3       // of each other file
	notesRoom    = 8000    // bytes in all
	notesTailMax = 1 << 20 // bytes read from the end of a file
)

// Notes lists the last entries of a folder's JSON Lines files, the pinned ones
// first. A folder that is missing has none. With a nil redactor the notes keep their secrets.
func Notes(root *os.Root, dir string, secrets *secret.Redactor) (string, error) {
	dir = path.Clean(filepath.ToSlash(dir))
	entries, err := fs.ReadDir(root.FS(), dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	var notes []string
	for _, entry := range entries {
		switch name := path.Join(dir, entry.Name()); {
		case !entry.Type().IsRegular() || !strings.EqualFold(path.Ext(name), ".jsonl"):
		case strings.EqualFold(entry.Name(), pinnedFile):
			notes = append(lastNotes(root, name, pinnedNotes), notes...)
		default:
			notes = append(notes, lastNotes(root, name, otherNotes)...)
		}
	}
	if len(notes) == 0 {
		return "", nil
	}
	text := "Notes from earlier work:\n- " + strings.Join(notes, "\n- ")
	text = secrets.String(text) // This comes before the cut, since half of a secret would not be found later.
	return strings.ToValidUTF8(text[:min(len(text), notesRoom)], ""), nil
}

// lastNotes passes over what it cannot read: other programs write these files.
func lastNotes(root *os.Root, name string, most int) (notes []string) {
	file, err := root.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	_, _ = file.Seek(-notesTailMax, io.SeekEnd) // a shorter file stays at its start
	tail, _ := io.ReadAll(file)
	for _, line := range slices.Backward(strings.Split(plain.WithoutBOM(string(tail)), "\n")) {
		if len(notes) == most {
			break
		}
		var entry struct{ Content, Text, Type string }
		if json.Unmarshal([]byte(line), &entry) != nil || entry.Content+entry.Text == "" {
			continue
		}
		note := cmp.Or(entry.Content, entry.Text)
		if entry.Type != "" {
			note = "[" + entry.Type + "] " + note
		}
		notes = slices.Insert(notes, 0, note)
	}
	return notes
}
