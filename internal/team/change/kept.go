package change

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"rein/internal/sys/atomicfile"
	"rein/internal/sys/paths"
)

const keptFolder = ".rein-removed"

// Kept is what one change removed or replaced.
type Kept struct {
	ID    string          `json:"id"`
	Title string          `json:"title"`
	At    time.Time       `json:"at"`
	Dir   string          `json:"dir"`
	Paths []string        `json:"paths"`
	Note  json.RawMessage `json:"-"`

	steps []recordedStep
}

func (s Step) keeps() bool { return s.Action == Remove || s.Action == Replace }

// commit finishes a change that has been applied. It returns the id under which the old content is kept, or "" if
// nothing is.
func (p Place) commit(set *Set) (id string, err error) {
	if set.Note == nil && !slices.ContainsFunc(set.steps, Step.keeps) {
		return "", p.discard()
	}
	shelf, stamp := filepath.Join(p.Dir, keptFolder), time.Now().UTC().Format("20060102-150405")
	id = stamp
	for n := 2; paths.Exists(filepath.Join(shelf, id)); n++ {
		id = fmt.Sprintf("%s-%d", stamp, n)
	}
	if err := os.MkdirAll(shelf, 0o700); err != nil {
		return "", err
	}
	if err := os.Rename(p.pending(), filepath.Join(shelf, id)); err != nil {
		return "", err
	}
	if err := errors.Join(atomicfile.SyncDir(shelf), atomicfile.SyncDir(p.Dir)); err != nil {
		return id, err
	}
	return id, dropEdited(filepath.Join(shelf, id), set.steps)
}

// dropEdited deletes the old content of edited files. It was needed only for rollback, and may contain secrets.
func dropEdited(dir string, steps []Step) (err error) {
	for i, step := range steps {
		if step.Action == Edit {
			err = errors.Join(err, os.Remove(slot(dir, i)))
		}
	}
	return err
}

// Kept lists the changes that can be restored, newest first.
func (p Place) Kept() ([]Kept, error) {
	entries, err := os.ReadDir(filepath.Join(p.Dir, keptFolder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	all := []Kept{}
	for _, entry := range entries {
		dir := filepath.Join(p.Dir, keptFolder, entry.Name())
		r, err := readRecord(dir)
		if err != nil {
			continue // not a change's folder, or one that has been restored
		}
		kept := Kept{ID: entry.Name(), Title: r.Title, At: r.At, Dir: dir, Note: r.Note, Paths: []string{}, steps: r.Steps}
		for _, step := range r.Steps {
			if step.keeps() {
				kept.Paths = append(kept.Paths, step.Path)
			}
		}
		all = append(all, kept)
	}
	slices.SortFunc(all, func(a, b Kept) int { return b.At.Compare(a.At) })
	return all, nil
}

// Restore puts back what was kept. Whatever has taken its place is kept in turn.
func (s *Set) Restore(kept Kept) {
	for i, step := range slices.Backward(kept.steps) {
		switch step.Action {
		case Remove:
			s.Remove(step.Path)
			s.Move(slot(kept.Dir, i), step.Path)
		case Replace:
			data, err := os.ReadFile(slot(kept.Dir, i))
			s.fail(err)
			s.Write(step.Path, data)
		default:
		}
	}
	s.Move(filepath.Join(kept.Dir, recordFile), filepath.Join(kept.Dir, "restored.json"))
}
